"""The page of `opwright ui`: one more front end of a session. Start with `app.py`."""
