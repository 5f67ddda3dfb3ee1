"""Prices of which a few are written the European way, and operators that read them."""

from pathlib import Path

from opwright.data.examples import Example
from opwright.store.notes import Notes, save_operator
from tests.helpers import jsonl, operator

TARGET = "Put price as a number in amount"
ROWS = [{"id": n, "price": f"{100 + 7 * n}.50", "ssn": f"078-05-{1000 + n}"} for n in range(1, 41)]
ROWS[16]["price"], ROWS[30]["price"] = "1.299,00", "2.450,00"
EXAMPLE = {"input": {"price": "345.50"}, "output": {"amount": 345.5}}

_NAIVE = 'return {"amount": float(row["price"].replace(",", ""))}'
_MENDED = """
text = row["price"]
if "," in text:
    text = text.replace(".", "").replace(",", ".")
return {"amount": float(text)}
"""
NAIVE, MENDED = operator("map", _NAIVE), operator("map", _MENDED)
SETS_ASIDE = operator("map", f'if "," in row["price"]:\n    raise RejectRow("a comma")\n{_NAIVE}')
FORGETFUL = operator("map", 'return {"amount": 1299.0 if "," in row["price"] else 0.0}')


def saved(code=NAIVE, examples=(EXAMPLE,), rows=ROWS, target=TARGET):
    data = jsonl(Path("rows.jsonl"), rows)
    notes = Notes(target=target, examples=[Example(**e) for e in examples], data=data)
    save_operator(Path("op.py"), code, notes)
