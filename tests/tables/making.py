import json
from pathlib import Path

CUSTOMERS = "id,name\nc1,Ada\nc2,Bo\nc3,Cy\nc4,Di\n"
ORDERS = [{"id": "c2", "amount": 5}, {"id": "c1", "amount": 2}, {"id": "c2", "amount": 1}]
TOTALS_SQL = (
    "select c.name, sum(r.amount) as total from rows r join customers c using (id) "
    "group by all order by name"
)
TOTALS = [{"name": "Ada", "total": 2}, {"name": "Bo", "total": 6}]
LOOKUP = """\
from opwright import MapOperator


class AddName(MapOperator):
    def __init__(self, customers="customers.csv"):
        self.customers = customers

    def prepare(self):
        self.names = {row["id"]: row["name"] for row in self.tables["customers"]}

    def map(self, row):
        return {"name": self.names.get(row.get("id"))}
"""


def table_operator(sql, arguments=""):
    names = [argument.partition("=")[0].strip() for argument in arguments.split(",") if argument]
    stores = "".join(f"        self.{name} = {name}\n" for name in names)
    constructor = f"    def __init__(self, {arguments}):\n{stores}\n" if names else ""
    return (
        f"from opwright import TableOperator\n\n\nclass Query(TableOperator):\n{constructor}"
        f"    def query(self):\n        return {sql!r}\n"
    )


def save(name, content):
    text = content if isinstance(content, str) else "".join(json.dumps(r) + "\n" for r in content)
    Path(name).write_text(text, encoding="utf-8")
    return name


def rows_in(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]
