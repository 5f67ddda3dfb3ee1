import json
from pathlib import Path

from tests.helpers import operator
from tests.scripted import fenced

ORDERS = """order,customer,price,status
a1,c1,$10,paid
a2,c2,$5,open
a3,c1,$7,paid
a1,c1,$10,paid
a4,c2,free,paid
a5,c2,$4,paid
"""
CUSTOMERS = "customer,name\nc1,Ada\nc2,Bo\n"
TOTALS = [{"name": "Ada", "total": 17}, {"name": "Bo", "total": 4}]
AMOUNT = operator(
    "map",
    """
    if not row["price"].startswith("$"):
        raise RejectRow("no price")
    return {"amount": int(row["price"][1:])}
    """,
)
PAID = """from opwright import FilterOperator


class Paid(FilterOperator):
    def __init__(self, wanted="paid"):
        self.wanted = wanted

    def keep(self, row):
        return row.get("status") == self.wanted
"""
QUERY = (
    "select name, sum(amount)::int as total from rows join customers using (customer) "
    "group by all order by name"
)
TOTAL = f"""from opwright import TableOperator


class Total(TableOperator):
    def __init__(self, customers="customers.csv"):
        self.customers = customers

    def query(self):
        return "{QUERY}"
"""
JOB = """# the monthly totals
version: 1
data: orders.csv
steps:
  - use: steps/amount.py
  - use: steps/paid.py  # refunds come later
  - use: dedup_exact
    set: {input_key: order}
  - use: steps/total.py
    files: {customers: customers.csv}
"""
SALES = [{"id": n, "shop": "ABC"[n % 3], "amount": n + 1} for n in (*range(12), 4)]
SHARE = """from opwright import MapOperator, RejectRow


class Share(MapOperator):
    def __init__(self, totals=""):
        pass

    def prepare(self):
        self.of = {row["shop"]: row["total"] for row in self.tables["totals"]}

    def map(self, row):
        if row["id"] == 9:
            raise RejectRow("unlucky")
        return {"share": row["amount"] / self.of[row["shop"]]}
"""


def branching_job(outputs=None, length=None):
    """For SALES. It has every kind of branch."""
    Path("share.py").write_text(SHARE)
    totals = "select shop, sum(amount)::int as total from rows group by all order by shop"
    Path("totals.py").write_text(TOTAL.replace(QUERY, totals))
    Path("staff.csv").write_text("name,shop\nAda,B\nBo,C\n")
    steps = [
        step_file("same.py", "map", 'return {"amount": int(row["amount"])}'),
        {"use": "dedup_exact", "set": {"input_key": "id"}},
        "totals.py",
        {"use": "share.py", "from": "dedup_exact", "tables": {"totals": "totals"}},
        step_file("large.py", "keep", 'return row["share"] > 0.18'),
        {
            "use": "join_tables",
            "data": "staff.csv",
            "tables": {"other": "totals"},
            "set": {"on": "shop"},
        },
    ]
    if outputs is None:
        outputs = {"large": "large", "shops": "totals", "staff": "join_tables"}
    return job_file(*steps[:length], **({"outputs": outputs} if outputs else {}))


def job_file(*steps, name="job.yaml", **fields):
    """JSON is YAML too."""
    entries = [{"use": step} if isinstance(step, str) else step for step in steps]
    Path(name).write_text(json.dumps({"version": 1, "steps": entries, **fields}))
    return name


def step_file(name, method, body, top=""):
    Path(name).write_text(operator(method, body, top))
    return name


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def outline(*steps):
    return "```json\n" + json.dumps({"steps": steps}) + "\n```"


def method(signature, *body):
    return fenced("\n    ".join([f"def {signature}:", *body]))
