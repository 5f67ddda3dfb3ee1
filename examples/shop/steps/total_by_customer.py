from opwright import TableOperator


class TotalByCustomer(TableOperator):
    """One row a customer, with their name and the total of their amounts."""

    def __init__(self, customers="customers.csv"):
        self.customers = customers

    def query(self):
        return """
            select name, round(sum(amount), 2) as total
            from rows join customers using (customer)
            group by name order by name
        """
