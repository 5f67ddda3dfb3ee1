from opwright import MapOperator


class Domain(MapOperator):
    """Add the part of the email after the @."""

    def __init__(self, input_key="address"):
        self.input_key = input_key

    def map(self, row):
        return {"domain": (row[self.input_key] or "").partition("@")[2]}
