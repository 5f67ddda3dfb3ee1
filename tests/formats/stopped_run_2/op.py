from opwright import MapOperator


class Ask(MapOperator):
    def map(self, row):
        # the last row asks late, so that a limit of two calls stops exactly there
        if row["n"] == 3:
            __import__("time").sleep(0.5)
        return {"a": self.llm_serving.generate(str(row["n"]))}
