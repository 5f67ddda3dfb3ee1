"""What an operator's source says that it needs of its rows."""

import pytest

from opwright.code.inputs import inputs_of
from opwright.library.builtin import built_in
from opwright.operators.inputs import InputWatch
from tests.helpers import operator

TEXT, BODY, NUMBER, NULL = {"text": "a b"}, {"body": "a b"}, {"text": 7}, {"text": None}
LIST = {"text": [{"content": "a"}]}


def problem(source, rows, **options):
    watch = InputWatch("op", inputs_of(source).needs(options))
    for row in rows:
        watch.see(row)
    return watch.problem()


def with_arguments(arguments, method, body):
    names = [argument.partition("=")[0] for argument in arguments.split(", ")]
    stores = "".join(f"        self.{name} = {name}\n" for name in names)
    return operator(method, body) + f"    def __init__(self, {arguments}):\n{stores}"


@pytest.mark.parametrize(
    "method, body, suits, refused",
    [
        ("map", 'return {"n": len(row.get("text") or "")}', [TEXT, LIST], [BODY, NULL]),
        ("map", 'return {"text": (row.get("text") or "").lower()}', [TEXT], [BODY, NUMBER, NULL, LIST, {"text": " "}]),
        ("map", 'v = row.get("text")\nreturn {"text": v.lower() if isinstance(v, str) else v}', [TEXT], [NUMBER]),
        ("map", 'v = row.get("text")\nreturn {"n": float(v) if isinstance(v, str) else v}', [TEXT, NUMBER], [BODY]),
        ("map", 'v = row.get("text")\nif not isinstance(v, str):\n    v = str(v)\nreturn {"u": v.upper()}', [NUMBER], [BODY]),
        ("map", 'v = row.get("text")\nif not isinstance(v, list):\n    return {}\nreturn {"n": len(v)}', [LIST], [TEXT]),
        ("keep", 'v = row.get("text")\nreturn isinstance(v, (int, float)) and v > 1', [NUMBER], [{"text": "7"}]),
        ("keep", 'return float(row.get("text") or 0) > 1', [NUMBER, {"text": "7"}], [TEXT]),
        ("keep", 'return row.get("text") is not None', [NULL], [BODY]),
        ("keep", 'return "text" in row', [NULL], [BODY]),
        ("map", 'row.pop("text", None)\nreturn {}', [NULL], [{"TEXT": "a"}]),
        ("map", 'return {"text": "***"} if row.get("text") else {}', [TEXT], [BODY]),
        ("map", 'if "spam" in row.get("text", ""):\n    return {"text": "gone"}\nreturn {}', [TEXT], [BODY]),
        # optional beside another
        ("map", 'return {"t": row.get("text") or row.get("body")}', [TEXT, BODY], [{"id": 1}]),
        ("map", 'return {"text": row.get("text") or row.get("body")}', [TEXT, BODY], [{"id": 1}]),
        ("keep", 'return any(row.get(k) for k in ("text", "body"))', [TEXT, BODY], [{"id": 1}]),
        ("keep", 'return bool(row.get("text") and row.get("zip_code"))', [TEXT], [TEXT | {"Zip Code": "1"}]),
        ("map", 'return {"t": row["text"] + row["body"]}', [TEXT | BODY], [TEXT]),
        ("map", 'return {"t": row["text"] if row.get("old") else row["body"]}', [BODY], [{"id": 1}]),
        ("map", 'if not row["text"]:\n    return {}\nreturn {"t": row["body"]}', [TEXT], [BODY]),
        ("map", 'row["body"] = len(row["text"])\nreturn {"t": row["body"]}', [TEXT], [{"id": 1}]),
        # only given a default
        ("map", 'return {"text": row.get("text") or "none"}', [BODY, NULL], []),
        ("map", 'return {"text": row.get("text", [])}', [BODY], []),
        ("map", 'v = row.get("text")\nreturn {"text": "none" if v in (None, "") else v}', [BODY], []),
        ("map", 'row.setdefault("text", "")\nreturn row', [BODY], []),
        ("map", 'if "text" not in row:\n    row["text"] = None\nreturn row', [BODY], []),
        ("map", 'v = row.get("text")\nif v is None or not v.strip():\n    return {"text": "none"}\nreturn {"text": v.strip()}', [BODY], []),
        ("map", 'v = row.get("text")\nif v:\n    return {"text": v.strip()}\nreturn {"text": "none"}', [BODY], []),
        ("map", 'v = row.get("text")\nreturn {"text": v.strip() if v else None}', [TEXT], [BODY]),
        # through copies, helpers and streams
        ("map", 'out = dict(row)\nout["n"] = out.get("text", "").split()\nreturn out', [TEXT], [BODY]),
        ("map", 'def words(r):\n    return r.get("text", "").split()\nreturn {"n": words(row)}', [TEXT], [BODY, NUMBER]),
        ("expand", 'for word in row.get("text", "").split():\n    yield {**row, "w": word}', [TEXT], [BODY]),
        ("transform", 'return sorted(rows, key=lambda r: r.get("text") or "")', [TEXT], [BODY]),
        ("transform", 'groups = {}\nfor i, r in enumerate(rows):\n    groups.setdefault(r.get("text"), []).append(r)\nyield {"n": len(groups)}', [TEXT], [BODY]),
        ("transform", 'held = list(rows)\nfor r in held:\n    yield {"n": len(r.get("text", ""))}', [TEXT], [BODY]),
        ("transform", 'held = [r for r in rows if not r.get("spam")]\nreturn [{"n": x["text"]} for x in held]', [TEXT], [BODY]),
        ("map", 'out = {**row}\nreturn {"n": row.get("title") or out.get("text")}', [TEXT], [BODY]),
        # it may read any field
        ("keep", 'def size(r):\n    return len(r.values())\nreturn row.get("text") or size(row) > 1', [BODY], []),
        ("map", 'return {k: str(v) for k, v in row.items() if k not in ("id",)}', [BODY], []),
        ("keep", 'return bool(row.get("text")) or len(str(row)) > 9', [BODY], []),
        ("keep", 'row = {k.lower(): v for k, v in row.items()}\nreturn bool(row["text"])', [{"TEXT": "a"}], []),
    ],
)  # fmt: skip
def test_written_operators(method, body, suits, refused):
    source = operator(method, body)

    assert [row for row in suits + refused if problem(source, [row])] == refused


def test_an_argument_is_optional_until_it_is_given_but_input_key_never_is():
    body = 'return {"t": f"{row.get(self.title)} {row.get(self.input_key)}"}'
    source = with_arguments('input_key="text", title="title"', "map", body)

    assert not problem(source, [TEXT])
    assert "'text'" in problem(source, [{"title": "a"}])
    assert "Correct the option title" in problem(source, [TEXT], title="headline")


def test_input_key_is_optional_where_another_field_stands_in_for_it():
    body = 'return bool(row.get(self.input_key) or row.get("body"))'

    assert not problem(with_arguments('input_key="text"', "keep", body), [BODY])


def test_each_name_in_a_list_argument_is_needed():
    source = with_arguments("by=()", "transform", "return sorted(rows, key=lambda r: [r.get(k) for k in self.by])")  # fmt: skip

    assert not problem(source, [TEXT | BODY], by=["text", "body"])
    assert "'bdy'" in problem(source, [TEXT | BODY], by=["text", "bdy"])


@pytest.mark.parametrize("name", built_in())
def test_a_library_operator_takes_its_examples_and_refuses_other_rows(name):
    reference = built_in()[name].ready_to_run()
    examples = [example["input"] for example in reference.examples if "options" not in example]
    rows = [row for given in examples for row in (given if isinstance(given, list) else [given])]

    assert not problem(reference.source, rows)
    needs_nothing = name in (
        *("assign_split", "convert_chat", "fill_missing", "sample_exactly", "sample_rows"),
        *("shuffle_rows", "union_rows", "validate_schema"),
    )
    assert bool(problem(reference.source, [{"unrelated": "x"}])) != needs_nothing


@pytest.mark.parametrize(
    "name, options, row, said",
    [
        ("mask_contacts", {}, {"id": "1", "body": "a long text"}, "can read is 'body'"),
        ("mask_contacts", {}, {"TEXT": "a", "body": "a long text"}, "can read is 'TEXT'"),
        ("lower_text", {}, LIST, "only lists. The nearest that it can read is 'text[].content'"),
        ("lower_text", {}, NUMBER, "needs text in the field 'text', which holds only numbers"),
        ("measure_text", {}, LIST, "holds only lists"),
        ("lower_text", {"input_key": "text[].contnt"}, LIST, "can read is 'text[].content'"),
        ("keep_in_range", {"input_key": "n[]"}, {"n": [1, 2]}, "holds only"),
        ("dedup_exact", {}, NULL, "holds only nulls"),
        ("dedup_exact", {"other_keys": ["bdy"]}, TEXT | BODY, "'bdy'"),
        ("dedup_exact", {"other_keys": ["a.b"]}, TEXT | {"a": {"b": 1}}, "Only input_key"),
        ("pick_fields", {"keys": ["text", "bdy"]}, TEXT | BODY, "Correct the option keys"),
        ("pick_fields", {"drop": ["ssn"]}, {"id": 1, "SSN": "1"}, "can read is 'SSN'"),
        ("pick_fields", {"rename": {"bdy": "text"}}, BODY, "'bdy'"),
        ("llm_prompt", {"template": "{text} {titel}"}, TEXT | {"title": "a"}, "is 'title'"),
        ("keep_correct_answers", {}, {"answer": "1", "gold": "1"}, "'reference'"),
        ("pick_fields", {"drop": ["body"]}, BODY, ""),
        ("keep_in_range", {}, {"value": "$3"}, ""),
        ("drop_empty", {}, NULL, ""),
        ("lower_text", {"input_key": "text[]"}, {"text": [1, "A"]}, ""),
    ],
)
def test_what_library_operators_say(name, options, row, said):
    found = problem(built_in()[name].source, [row], **options)

    assert said in found if said else not found
