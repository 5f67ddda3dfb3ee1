"""Jobs on the page. `opwright/pipelines` decides what is done to one; start with `desk.py`."""
