"""What a first prompt tells the model, and the options and assumptions that its reply gives."""

import re
import sys

import pytest

import opwright
from opwright.code.assumptions import assumptions_in
from opwright.code.copying import parameters
from tests.helpers import CRASHES, RIGHT, ROWS, jsonl, read_jsonl
from tests.scripted import fenced

ORDERS = [{"total": 20, "net": 90}, {"total": 100, "net": 5}, {"total": 250, "net": 60}]
AT_LEAST = 'Keep orders whose "total" is at least 100.'
KEEP = 'def keep(self, row):\n    return (row.get("total") or 0) >= 100'
WEIGHTS = [
    {"weight": text} for text in ["7.4 kg", "630 g", "1.25 kg", "2.0 kg", "15,9 kg", "3.5 kg"]
]


def write(model, *replies, target="count the words in text", data=ROWS, **options):
    model.replies = [fenced(reply) for reply in replies]
    return opwright.write(target, data, **options)


def task_shown(model, target, data, **options):
    write(model, RIGHT, target=target, data=data, need_debug=False, **options)
    return model.requests[0]["messages"][-1]["content"]


class TestPrompt:
    def test_it_states_the_python_the_imports_and_bad_input(self, model):
        write(model, RIGHT)

        for part in (f"Python 3.{sys.version_info.minor},", "standard library", "unreadable"):
            assert part in model.prompt(0)

    def test_shapes_are_counted_over_all_the_rows(self, model):
        shown = task_shown(model, "weight in kg", WEIGHTS * 10)

        assert 'written like "7.4 kg" (40), "630 g" (10), "15,9 kg" (10)\n' in shown

    @pytest.mark.parametrize(
        "data",
        [
            [{"weight": f"{n} kg"} for n in range(30)],
            [{"weight": f"{'as heavy as a horse, ' * 3}{'!' * n}"} for n in range(30)],
            [{"weight": 1, "note": row["weight"]} for row in WEIGHTS * 5],
            WEIGHTS[:3],
        ],
        ids=["one shape", "free text", "not asked about", "too few"],
    )
    def test_shapes_that_say_nothing_are_left_out(self, model, data):
        assert "written like" not in task_shown(model, "weight in kg", data)

    @pytest.mark.parametrize(
        "target, data, types",
        [
            ("count the words in text", ROWS, "int"),
            ("count the words in text, or null if it has none", ROWS, "int | None"),
            ("count the words in text", [*ROWS, {"text": None}], "int | None"),
            ("count the words in text, never null", [*ROWS, {"text": None}], "int"),
        ],
    )
    def test_a_return_type_admits_none_where_it_may_be(self, model, target, data, types):
        examples = [{"input": {"text": "a"}, "output": {"n": 1}}]

        assert task_shown(model, target, data, examples=examples).endswith(f'{{"n": {types}}}.')

    def test_a_long_chat_shows_its_turns(self, model):
        turns = [{"role": role, "content": "word " * 200} for role in ["user", "assistant"] * 6]
        row = {"id": 1, "source": "web", "lang": "en", "split": "a", "chat": {"messages": turns}}
        shown = task_shown(model, "count the turns", [row])

        assert '"messages": [{"role": "user", "content": "word' in shown
        assert '{"role": "assistant", "content": "word' in shown

    def test_an_offer_shows_the_form_of_a_call(self, model):
        assert "as in MeasureText(option=value)" in task_shown(model, "count the words", ROWS)


class TestWideRows:
    TARGET = "Put price as a number in amount"
    SURVEY = {f"survey_question_{n}": f"the answer to question {n}" for n in range(80)}
    AMOUNT = 'def map(self, row):\n    return {"amount": float(row["price"])}'

    def rows(self, *prices):
        return [self.SURVEY | {"price": price} for price in prices]

    @pytest.mark.parametrize("target", [TARGET, "Sum the survey's prices", "把price转成数字"])
    def test_the_named_field_is_in_every_row_within_the_budget(self, model, target):
        data = self.rows(*(f"{n}.25" for n in range(30)))
        examples = [{"input": row, "output": {"amount": float(row["price"])}} for row in data[:8]]
        shown = task_shown(model, target, data, examples=examples)

        rows = [line for line in shown.splitlines() if line.startswith("{")]
        assert len(rows) >= 3 and all(row.startswith('{"price": "') for row in rows)
        assert '- "price": numeric text' in shown and len(model.prompt(0)) <= 6000

    def test_so_is_a_nested_one_and_what_a_streams_example_adds(self, model):
        data = [{"form": row} for row in self.rows("1.5", "2.5", "3.5")]
        made = [self.SURVEY | {"so_far": total} for total in (1.5, 4.0)]
        examples = [{"input": data[:2], "output": made}]
        shown = task_shown(model, "a running total of price", data, examples=examples)

        for part in ('"price": "1.5"', '"price": "2.5"', '"price": "3.5"', '"so_far": 4.0'):
            assert part in shown

    def test_a_repair_is_shown_the_field_that_the_code_reads(self, model):
        example = {"input": self.rows("7")[0], "output": {"amount": 700}}
        data = self.rows("1", "$3")
        write(
            model,
            *[self.AMOUNT] * 2,
            target="the cost in cents",
            data=data,
            examples=[example],
            max_debug_rounds=1,
        )

        for part in ('The failing row: {"price": "$3"', 'Its input: {"price": "7"', '- "price": '):
            assert part in model.prompt(1)

    def test_so_is_a_private_repair(self, model):
        data = self.rows("1", "$3")
        write(
            model,
            *[self.AMOUNT] * 2,
            target=self.TARGET,
            data=data,
            private=True,
            max_debug_rounds=1,
        )

        assert re.search(r'The failing row[^:]*: \{"price": "\$', model.prompt(1))

    def test_narrow_rows_keep_their_order(self, model):
        row = {"id": 1, "note": "word " * 300, "price": "2.5"}

        assert '\n{"id": 1, "note": "word' in task_shown(model, self.TARGET, [row])


class TestOptions:
    def test_set_changes_a_threshold_and_a_field_with_no_model(self, model, cli, tmp_path):
        write(model, KEEP, target=AT_LEAST, data=ORDERS, out="op.py")
        data = jsonl(tmp_path / "in.jsonl", ORDERS)
        changes = "--set", "total_threshold=50", "--set", "total_field=net"

        assert cli("apply", "op.py", "--data", data, "--out", "out.jsonl", *changes).status == 0
        assert read_jsonl(tmp_path / "out.jsonl") == [ORDERS[0], ORDERS[2]]
        assert len(model.requests) == 1

    def test_a_repair_sees_plain_values_and_keeps_the_options_names(self, model):
        first = 'def keep(self, row):\n    return row["total"].real() >= 100'
        result = write(model, first, KEEP, target=AT_LEAST, data=ORDERS)

        assert 'row["total"].real() >= 100' in model.prompt(1)
        assert "total_field" not in model.prompt(1)
        assert result.success
        assert list(parameters(result.operator_code)) == ["total_field", "threshold"]

    def test_the_models_own_constructor_is_left_alone(self, model):
        own = "def __init__(self, least=100):\n    self.least = least\n\n"
        result = write(model, own + KEEP.replace("100", "self.least"), target=AT_LEAST, data=ORDERS)

        assert result.success
        assert list(parameters(result.operator_code)) == ["least"]

    def test_they_join_the_users_own(self, model):
        code = KEEP.replace("100", "self.least")
        result = write(model, code, target=AT_LEAST, data=ORDERS, options={"least": 100})

        assert result.success
        assert list(parameters(result.operator_code)) == ["least", "total_field"]

    def test_casts_follow_a_renamed_field(self, model):
        code = 'def map(self, row):\n    return {"next": row["age"] + 1}'
        examples = [{"input": {"age": "7"}, "output": {"next": "8"}}]
        write(model, code, target="next is age plus one", data=None, examples=examples, out="op.py")
        renamed = opwright.load("op.py", age_field="a", next_field="b")

        assert list(renamed([{"a": "1"}])) == [{"a": "1", "b": "2"}]


class TestAssumptions:
    SAID = "\n# assumes: words are split at spaces"

    def test_they_are_saved_in_the_source_and_come_back_from_the_cache(self, model, tmp_path):
        write(model, RIGHT + self.SAID)
        write(model, out="op.py")

        assert f"{self.SAID}\nclass " in (tmp_path / "op.py").read_text()

    @pytest.mark.parametrize(
        "said, kept",
        [
            ("", []),
            (SAID, ["words are split at spaces"]),
            ("\n    # Assumes: tabs split too", ["tabs split too"]),
            ("\n# assumes: None.", []),
        ],
    )
    def test_a_repair_keeps_only_those_that_it_states(self, model, said, kept):
        result = write(model, CRASHES + self.SAID, RIGHT + said)

        assert self.SAID in model.prompt(1)
        assert (result.success, assumptions_in(result.operator_code)) == (True, kept)

    def test_feedback_asks_which_still_hold_and_leaves_none_that_it_overruled(self, model):
        write(model, RIGHT + self.SAID, out="op.py")
        model.replies = [fenced(RIGHT.replace("split()", 'split("e")'))]
        result = opwright.fix("op.py", ROWS, feedback="words are split at each e")

        code, _, rest = model.requests[1]["messages"][-1]["content"].rpartition("```")
        assert self.SAID not in code and self.SAID in rest and "still holds" in rest
        assert (result.success, result.assumptions) == (True, [])
        assert opwright.check("op.py", ROWS).assumptions == []

    def test_a_reused_operator_has_them_too(self, model):
        result = write(model, "MeasureText()" + self.SAID)

        assert assumptions_in(result.operator_code) == ["words are split at spaces"]

    def test_they_are_bounded_printable_and_never_from_a_string(self):
        many = "".join(f"# assumes: {n} \x1b[2J{'x' * 900}\n" for n in range(9))
        found = assumptions_in(f'PROMPT = """\n# assumes: text\n"""\n{many}')

        assert [text[0] for text in found] == list("01234")
        assert all(len(text) < 230 and text.isprintable() for text in found)
