from opwright import FilterOperator


class Ask(FilterOperator):
    def keep(self, row):
        return self.llm_serving.generate(row["text"]) == "yes"
