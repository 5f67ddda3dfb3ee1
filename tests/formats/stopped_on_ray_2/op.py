from opwright import MapOperator


class Halve(MapOperator):
    def map(self, row):
        return {"half": row["n"] // 2}
