from opwright import MapOperator, Row


class AddTotal(MapOperator):
    """Add total: quantity times price, to 2 decimals, or null if either is not a number."""

    def map(self, row: Row) -> Row:
        try:
            return {"total": round(int(row["quantity"]) * float(row["price"]), 2)}
        except (TypeError, ValueError):
            return {"total": None}
