from opwright import FilterOperator


class KeepStatus(FilterOperator):
    """Keep the orders that have one status."""

    def __init__(self, status="paid"):
        self.status = status

    def keep(self, row):
        return row.get("status") == self.status
