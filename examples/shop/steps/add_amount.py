from opwright import MapOperator


class AddAmount(MapOperator):
    """Add amount: the price as a number."""

    def map(self, row):
        return {"amount": float(row["price"].lstrip("$").replace(",", ""))}
