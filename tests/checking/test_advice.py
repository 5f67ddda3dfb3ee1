"""An inconclusive verdict advises on its cause, and not on an effect of it."""

import pytest

import opwright
from tests.helpers import operator
from tests.scripted import fenced


@pytest.mark.parametrize(
    ("method", "body", "advice"),
    [
        ("keep", 'return row.get("score", 0) > 3', "Use the data's own names"),
        ("map", 'return {"double": row.get("score")}', "Use the data's own names"),
        ("transform", "yield from rows", "a list of rows that it should change, drop or reorder"),
        (
            "map",
            'if row["id"] == 1:\n    raise RejectRow("odd")\nreturn {}',
            "come through as it is",
        ),
    ],
    ids=["no row out", "only nulls", "stream", "validator"],
)
def test_advice_fits_the_cause(check, method, body, advice):
    result = check(operator(method, body, "from opwright import RejectRow"))
    assert result.verdict == "inconclusive" and advice in result.proof


def test_with_no_data_the_advice_is_to_give_some(model):
    model.replies = [fenced(operator("keep", 'return row.get("score", 0) > 3'))]
    result = opwright.write("keep the scores above 3", need_debug=False)
    assert result.verdict == "inconclusive" and "with --data" in result.proof
