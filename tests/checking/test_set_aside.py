"""Rows that gave no result vouch for nothing."""

import json
from pathlib import Path

import opwright
from tests.checking.cases import checked, ex, m

ROWS = [{"n": n} for n in range(20)]
EXAMPLES = [ex({"n": 0}, {"d": 0})]


def doubles_below(limit):
    return m(f'if row["n"] >= {limit}:\n    raise RejectRow("big")\nreturn {{"d": row["n"] * 2}}')


def test_setting_aside_most_of_the_sample_shows_too_little():
    result = checked(doubles_below(1), ROWS, examples=EXAMPLES)

    assert result.verdict == "inconclusive"
    assert "19 of 20" in result.error and "19 of 20" in result.proof
    assert checked(doubles_below(9), ROWS).verdict == "inconclusive"
    assert checked(doubles_below(10), ROWS).verdict == "ran"


def test_saved_regression_cases_may_all_be_set_aside():
    Path("op.py").write_text(doubles_below(3))
    Path("op.opwright.json").write_text(json.dumps({"regressions": ROWS[3:]}))

    assert opwright.check("op.py", ROWS[:3], examples=EXAMPLES).verdict == "verified"


def test_odd_rows_count_for_their_share_of_the_data():
    odd = [None, "", "NA", "abc", "x-1", "1 2", " é ", "你", "я", "a\nb", [], {}, True, "7", "α"]
    rows = [{"n": value} for value in [*range(1000), *odd]]
    body = 'if type(row["n"]) is {}:\n    raise RejectRow("no")\nreturn {{"d": repr(row["n"])}}'

    rejects_the_odd = checked(m(body.format("not int")), rows)
    rejects_the_rest = checked(m(body.format("int")), rows)

    assert rejects_the_odd.verdict == "ran"
    assert "15 rows set aside" in rejects_the_odd.warnings[0]
    assert rejects_the_rest.verdict == "inconclusive"
    assert "about 99% of the data" in rejects_the_rest.error


def test_unanswered_rows_neither_pass_nor_water_down_those_set_aside(model):
    body = """
        answer = self.llm_serving.generate(str(row["n"]))
        if answer == "no":
            raise RejectRow("no")
        return {"d": answer}
    """
    model.fallback = lambda prompt: prompt if prompt in ("0", "1") else ""
    silent = checked(m(body), ROWS[:6])
    model.fallback = lambda prompt: {"0": "a", "1": "no", "2": "no"}.get(prompt, "")
    mixed = checked(m(body), ROWS[:5])

    assert (silent.verdict, mixed.verdict) == ("inconclusive", "inconclusive")
    assert "no answer for 4 of 6" in silent.proof
    assert "set aside 2 of 3" in mixed.error
