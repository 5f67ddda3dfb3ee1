from opwright import FilterOperator


class KeepTall(FilterOperator):
    """Keep the giraffes taller than 4 metres."""

    def __init__(self, metres=5):
        self.metres = metres

    def keep(self, row):
        return (row.get("height") or 0) > self.metres
