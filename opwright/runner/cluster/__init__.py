"""The Ray engine. Only `driver.py` imports Ray, in a process of its own."""
