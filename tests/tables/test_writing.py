"""Writing, checking and reviewing with tables."""

import pytest

import opwright
from opwright.authoring.steps.worked_answers import fixed_answers
from opwright.code.wrapping import complete
from tests.scripted import fenced
from tests.tables.making import (
    CUSTOMERS,
    LOOKUP,
    ORDERS,
    TOTALS,
    TOTALS_SQL,
    save,
    table_operator,
)

FILES = {"customers": "customers.csv"}
JOIN = "select r.*, c.name from rows r join customers c on r.who = c.id order by r.rowid"
PEOPLE = [{"who": who, "n": "1"} for who in ["c1", "c2", "c3", "c1", "c2", "C1 ", "zz", "c4"]]


def method(sql):
    return fenced(f"def query(self):\n    return {sql!r}\n")


def test_the_writer_sees_the_table_and_is_repaired_on_duckdbs_error(model):
    save("customers.csv", CUSTOMERS)
    model.replies = [method(TOTALS_SQL.replace("c.name", "c.nam")), method(TOTALS_SQL)]
    examples = [{"input": ORDERS, "output": TOTALS}]
    result = opwright.write(
        "total amount by name", ORDERS, examples=examples, files=FILES, out="op.py"
    )

    assert (result.verdict, result.usage.calls) == ("verified", 2)
    assert "(TableOperator)" in result.operator_code
    assert 'The table customers has 4 rows, such as {"id": "c1"' in model.prompt(0)
    assert "Write query." in model.prompt(0) and len(model.prompt(0)) <= 6000
    assert 'column named "nam"' in model.prompt(1)
    assert opwright.apply("op.py", ORDERS) == TOTALS


def test_a_row_operator_is_told_to_prepare_its_lookup(model):
    save("customers.csv", CUSTOMERS)
    model.replies = [fenced(LOOKUP[LOOKUP.index("    def prepare") :])]
    examples = [{"input": {"id": "c1"}, "output": {"name": "Ada"}}]
    result = opwright.write("add the customer's name", ORDERS, examples=examples, files=FILES)

    assert (result.verdict, result.warnings) == ("verified", [])
    assert 'self.tables["customers"] is a list of 4 rows' in model.prompt(0)


@pytest.mark.parametrize("answer", fixed_answers("TableOperator"), ids=lambda a: a.request[:20])
def test_what_the_model_is_shown_is_right(check, answer):
    files = {"vans": save("vans.csv", "plate,depot\nAB1,North\n")}
    examples = [example.model_dump() for example in answer.examples]
    source = complete(answer.code, answer.request, {"vans": ""})

    assert check(source, None, examples=examples, files=files).verdict == "verified"


def test_the_check_reports_what_a_join_loses_and_repeats(check):
    save("customers.csv", CUSTOMERS + "c4,Dee\n")
    warnings = "\n".join(check(table_operator(JOIN, "customers=''"), PEOPLE, files=FILES).warnings)

    assert 'no partner in "customers", as with "zz". The join loses such a row.' in warnings
    assert 'only in case or spaces, as with "C1 ". Such a row finds no partner.' in warnings
    assert 'In 1 of 8 rows, "who" has several partners in "customers", as with "c4"' in warnings


def test_a_join_that_handles_its_keys_gets_no_warning(check):
    save("customers.csv", CUSTOMERS)
    sql = JOIN.replace(" join", " left join").replace("r.who =", "lower(trim(r.who)) =")

    assert check(table_operator(sql, "customers=''"), PEOPLE, files=FILES).warnings == []


def test_a_lookup_by_a_key_of_another_type_is_reported(check):
    save("customers.csv", "id,name\n1,Ada\n2,Bo\n")
    result = check(LOOKUP, [{"id": "1"}, {"id": "2"}, {"id": 2}], files=FILES)

    assert any("but as another type, as with 2" in warning for warning in result.warnings)


def test_a_value_that_a_cast_made_null_is_named(check):
    source = table_operator("select sum(try_cast(n as double)) as total from rows")

    (warning,) = check(source, [{"n": "1"}, {"n": ""}, {"n": "1,200"}]).warnings
    assert "A cast makes null" in warning and "1,200" in warning
    assert check(source, [{"n": "1"}, {"n": ""}, {"n": "2"}]).warnings == []


def test_the_questions_are_about_the_odd_keys():
    save("customers.csv", CUSTOMERS + "c4,Dee\n")
    save("op.py", table_operator(JOIN, "customers=''"))
    example = {"input": PEOPLE[:1], "output": [PEOPLE[0] | {"name": "Ada"}]}
    found = opwright.review("op.py", save("people.jsonl", PEOPLE), examples=[example], files=FILES)

    assert sorted(question.line for question in found.questions) == [6, 7, 8]
    assert all("customers" in question.why for question in found.questions)
