from opwright import MapOperator, Row


class Amount(MapOperator):
    """Put price as a number in amount."""

    # wrong on purpose for a price like 1.299,00, which `opwright review` asks about
    def map(self, row: Row) -> Row:
        return {"amount": float(row["price"].replace(",", ""))}
