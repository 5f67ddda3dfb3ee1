from opwright import MapOperator, RejectRow


class Op(MapOperator):
    def map(self, row):
        if "," in row["price"]:
            raise RejectRow("a comma")
        return {"amount": float(row["price"].replace(",", ""))}
