"""The reference operators on what real files hold: nulls, wrong types, long and odd text."""

import json
import math
import random
import sys

import pytest

import opwright
from opwright.code import syntax
from opwright.operators.loading import build
from opwright.serving import Serving
from opwright.store.catalog import references

pytestmark = pytest.mark.slow

DIRTY = [None, "", " \n", 0, -1.5, True, [], ["a", None], {"a": 1}, "NaN", "1e999", "9" * 400]
DIRTY += ["नमस्ते สวัสดี مَرْحَبًا 你好 👍🏽", "\x00<[({\\"]
PLAIN = {name: r for name, r in references().items() if not syntax.calls_model(r.source)}

# a stream cannot set a row aside, so these stop at a value that is no number
NEED_NUMBERS = ("keep_percentile", "summarise_numbers", "top_rows")
READ_STRICTLY = ("keep_in_range", "parse_url", "split_address", "standardise_dates")


def main_field(reference):
    cls = syntax.operator_class(syntax.parse(reference.source))
    return syntax.defaults(cls).get("input_key", "question")


def table_files(reference, folder):
    """The side tables of its first example."""
    files = {}
    for name, rows in reference.examples[0].get("tables", {}).items():
        files[name] = str(folder / f"{name}.jsonl")
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return files


@pytest.mark.parametrize("reference", references().values(), ids=references())
def test_it_passes_a_sandboxed_check_with_dirty_rows(reference, request, tmp_path):
    tables = reference.examples[0].get("tables")
    examples = [e for e in reference.ready_to_run().examples if "options" not in e]
    examples = [e for e in examples if e.get("tables") == tables]
    if reference.name not in PLAIN:
        # a check may ask again, so the model always gives the first example's answer
        answers = examples[0]["answers"]
        request.getfixturevalue("model").fallback = lambda prompt: answers[0]
        examples = [e for e in examples if e.get("answers", answers) == answers]
    first = examples[0]["input"]
    rows = first if isinstance(first, list) else [first]
    values = [None, "", "NA", 0, -1.5] if reference.name in NEED_NUMBERS else DIRTY
    dirty = [{**rows[0], main_field(reference): value} for value in values]
    examples = [{"input": e["input"], "output": e["output"]} for e in examples]

    # these set most of those aside, and a check wants to see more than that
    rows = rows * 10 if reference.name in READ_STRICTLY else rows
    data, files = [*rows, *dirty, {"other": 1}], table_files(reference, tmp_path)

    options = reference.sample_options
    result = opwright.check(reference.name, data, examples=examples, files=files, options=options)

    assert (result.verdict, result.error or "") == ("verified", "")
    assert not [w for w in result.warnings if "fails on probes" in w or "differ between" in w]


@pytest.mark.filterwarnings("ignore:row .* was set aside")
@pytest.mark.parametrize("name", [name for name in PLAIN if name not in NEED_NUMBERS])
def test_long_repetitive_text_gives_valid_rows(name, tmp_path):
    units = [" ", "\n", ".", "a", "1", "<a", "<!--", "[1,", "a@", "www.", "\\boxed{", "市", "&#1"]
    units += [" #### ", '<a b="']
    reference = PLAIN[name]
    # a query needs its columns, and DuckDB holds no half of a UTF-16 pair
    rest, end = (reference.examples[0]["input"][0], "") if reference.is_table else ({}, "\ud800")
    rows = [{**rest, main_field(reference): unit * 2500 + end} for unit in units]
    options = reference.sample_options | table_files(reference, tmp_path)
    operator = opwright.load(name, allow_missing_fields=True, **options)

    for row in operator(rows):
        assert json.loads(json.dumps(row, allow_nan=False)) == row


def test_a_query_names_the_remedy_for_half_of_a_utf_16_pair():
    with pytest.raises(TypeError, match="Row 1 .* repair_unicode"):
        list(opwright.load("aggregate_rows")([{"group": "\ud800"}]))


def test_a_pivot_takes_a_repeated_cell_and_refuses_a_conflicting_one():
    cell = {"id": 1, "name": "a", "value": 5}

    assert list(opwright.load("pivot_rows")([cell, cell, {**cell, "value": None}])) == [
        {"id": 1, "a": 5}
    ]
    with pytest.raises(ValueError, match="two values for a"):
        list(opwright.load("pivot_rows")([cell, {**cell, "value": 6}]))


@pytest.mark.filterwarnings("ignore:row .* was set aside")
@pytest.mark.parametrize("name", [n for n, r in PLAIN.items() if r.base != "StreamOperator"])
def test_nan_is_as_missing_as_null(name):
    first = PLAIN[name].examples[0]["input"]
    # rows that hold nothing else would be refused before the operator saw them
    operator = opwright.load(name, allow_missing_fields=True, **PLAIN[name].sample_options)

    def made(missing):
        rows = [{**first, key: missing} for key in first] + [dict.fromkeys(first, missing)]
        return json.dumps(list(operator(rows))).replace("NaN", "null")

    assert made(math.nan) == made(None)


def test_long_numbers_keep_their_order():
    rows = [{"value": 2**60 + 1}, {"value": str(2**60 + 2)}, {"value": 2**60}]

    assert list(opwright.load("sort_rows")(rows)) == [rows[2], rows[0], rows[1]]
    assert list(opwright.load("top_rows", input_key="value", count=1)(rows)) == [rows[1]]


def test_a_lookup_table_from_python_may_have_numbers_as_keys():
    assert list(opwright.load("map_values", table={7: "x"})([{"label": 7}])) == [{"label": "x"}]


def test_a_prompt_takes_a_column_with_spaces_in_its_name():
    class Echo(Serving):
        def ask(self, prompts, system_prompt):
            return prompts

    options = {"template": 'Is {Mass (g)} much? Say {"much": true}'}
    operator = build(references()["llm_prompt"].source, "op.py", options, Echo())

    assert next(operator([{"Mass (g)": 0}]))["reply"] == 'Is 0 much? Say {"much": true}'


class Unasked(Serving):
    def ask(self, prompts, system_prompt):
        raise AssertionError(f"asked {prompts}")


@pytest.mark.parametrize("name", sorted(references().keys() - PLAIN.keys()))
def test_a_model_is_not_asked_about_nothing(name):
    reference = references()[name]
    rows = [{main_field(reference): empty} for empty in (None, math.nan, "", " \n", [])] + [{}]

    made = list(build(reference.source, "op.py", {}, Unasked())(rows))

    assert len(made) == (len(rows) if reference.base == "MapOperator" else 0)


@pytest.mark.parametrize(
    "name, argument, items, row, made",
    [
        ("drop_listed_words", "words", ["c++", "坏"], {"text": "I use C++."}, []),
        ("strip_stopwords", "words", ["um", "呃"], {"text": "Um 呃好"}, [{"text": "好"}]),
        ("keep_with_stopwords", "words", ["le"], {"text": "the cat and the dog"}, []),
        ("drop_boilerplate", "phrases", ["Sign In"], {"text": "please sign in"}, []),
        ("strip_junk_lines", "phrases", ["Menu"], {"text": "MENU\nhi"}, [{"text": "hi"}]),
        ("keep_by_value", "values", ["fr"], {"language": "fr"}, [{"language": "fr"}]),
        ("drop_by_domain", "domains", ["A.test"], {"url": "http://b.a.test:80/"}, []),
        ("drop_test_overlap", "references", ["b c d e"], {"text": "a b c d e f"}, []),
    ],
)
def test_a_list_and_a_file_give_the_same(tmp_path, name, argument, items, row, made):
    path = tmp_path / "list.txt"
    path.write_bytes(("\r\n".join(items) + "\r\n\r\n").encode("utf-8-sig"))

    for value in (items, str(path)):
        assert list(opwright.load(name, **{argument: value})([row])) == made
    with pytest.raises(ValueError, match=f"{argument} must be a list or a file"):
        opwright.load(name, **{argument: items[0]})


@pytest.mark.parametrize(
    "name, argument, file, content, pairs",
    [
        ("map_values", "table", "t.csv", 'a,"b, c"\n', [({"label": "a"}, {"label": "b, c"})]),
        (
            "drop_test_overlap",
            "references",
            "t.jsonl",
            '{"q": "a b c d"}\n',
            [({"text": "a b c d"}, False), ({"text": "e f g h"}, True)],
        ),
    ],
)
def test_the_sandbox_reads_a_given_file(tmp_path, name, argument, file, content, pairs):
    (tmp_path / file).write_text(content, encoding="utf-8")
    examples = [{"input": given, "output": made} for given, made in pairs]

    assert opwright.check(name, examples=examples, files={argument: file}).verdict == "verified"


def articles(count):
    """Different texts with one footer, which makes their sketches collide."""
    chance = random.Random(0)
    footer = " Subscribe to our newsletter for more stories like this one, every week."
    words = (" ".join(f"{chance.getrandbits(24):x}" for _ in range(20)) for _ in range(count))
    return [{"text": text + footer} for text in words]


def test_near_duplicates_go_and_different_texts_stay():
    originals = articles(300)
    copies = [{"text": "Re: " + row["text"].upper().replace("WEEK", "day")} for row in originals]

    kept = list(opwright.load("dedup_similar")(originals + copies))

    assert kept[:300] == originals
    assert len(kept) <= 303


def test_the_work_of_finding_near_duplicates_grows_with_the_rows_not_their_square():
    def calls(rows):
        operator, count = opwright.load("dedup_similar"), 0

        def tally(frame, event, argument):
            nonlocal count
            count += 1

        sys.setprofile(tally)
        try:
            list(operator(rows))
        finally:
            sys.setprofile(None)
        return count

    assert calls(articles(800)) < 5 * calls(articles(200))
