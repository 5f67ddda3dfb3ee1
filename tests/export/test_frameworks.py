"""Exports in the real DataFlow and AWEL give the rows that Opwright gives. See .ci/frameworks."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

import opwright
from opwright.code.syntax import calls_model
from opwright.library.builtin import built_in
from opwright.store.saved import open_operator
from opwright.text import canonical
from tests.export.cases import COUNT, ROWS, SWALLOWS, WRITTEN, Case, library_cases
from tests.helpers import operator

PYTHON = os.environ.get("FRAMEWORKS_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON,
    reason="FRAMEWORKS_PYTHON names no Python with DataFlow and AWEL; .ci/frameworks makes one",
)
CASES = library_cases() | WRITTEN
TARGETS = ["dataflow", "awel"]
# DataFlow keeps the first class of each name
numbers = itertools.count()


@pytest.fixture(scope="module")
def frameworks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frameworks")
    ours, theirs = os.pipe()
    line = [PYTHON, "-I", Path(__file__).with_name("in_frameworks.py"), str(theirs)]
    with (folder / "log").open("w") as log, os.fdopen(ours) as replies:
        streams = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log, "pass_fds": [theirs]}
        process = subprocess.Popen(line, cwd=folder, text=True, **streams)
        os.close(theirs)

        def ask(job):
            print(json.dumps(job), file=process.stdin, flush=True)
            reply = replies.readline()
            assert reply, (folder / "log").read_text()[-3000:]
            return json.loads(reply)

        yield ask
        process.kill()
        process.communicate()


@pytest.fixture
def run(frameworks, tmp_path):
    def run_steps(target, cases, rows, answers=None, calls=(), fails=False, **how):
        steps = []
        for case, call in itertools.zip_longest(cases, calls, fillvalue={}):
            folder = tmp_path / (name := f"Step{next(numbers)}")
            folder.mkdir()
            model = calls_model(open_operator(case.source_in(folder)).source)
            file = str(case.export(target, folder, name)[0])
            steps.append({"file": file, "name": name, "model": model, **call})
        job = {"target": target, "steps": steps, "rows": rows, "answers": answers or {}, **how}
        result = frameworks(job)
        assert ("error" in result) == fails, result.get("error")
        return result

    return run_steps


def applied(case, rows, folder, model):
    """Opwright's rows, and each prompt that it sent with its answer."""
    model.replies, model.requests = list(case.answers), []
    # one at a time, so that the answers meet their prompts in order
    rows = opwright.apply(
        case.source_in(folder),
        rows,
        options=case.options,
        files=case.files_in(folder),
        concurrency=1,
        allow_missing_fields=True,
    )
    prompts = [model.prompt(index).strip() for index in range(len(model.requests))]
    return rows, dict(zip(prompts, case.answers, strict=False))


def as_dataflow_writes(rows):
    """Its documented changes: a missing field is null, and a column with nulls holds floats."""
    columns = list(dict.fromkeys(key for row in rows for key in row))

    def rounded(value):
        if isinstance(value, dict):
            return {key: rounded(item) for key, item in value.items()}
        if isinstance(value, list):
            return [rounded(item) for item in value]
        return round(float(value), 9) if type(value) in (int, float) else value

    return canonical([{key: rounded(row.get(key)) for key in columns} for row in rows])


@pytest.mark.filterwarnings("ignore:.*of the rows were rejected")
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_both_give_the_rows_that_opwright_gives(case, run, model, tmp_path):
    expected, answers = applied(case, case.rows, tmp_path, model)
    assert case.expected in (None, expected)

    awel = run("awel", [case], case.rows, answers)
    assert json.dumps(awel["rows"]) == json.dumps(awel["again"]) == json.dumps(expected)

    dataflow = run("dataflow", [case], case.rows, answers)
    if canonical(dataflow["delivered"]) != canonical(case.rows):
        # its storage retyped the input before any operator saw it
        expected, _ = applied(case, dataflow["delivered"], tmp_path, model)
    assert as_dataflow_writes(dataflow["rows"]) == as_dataflow_writes(expected)

    if reference := built_in().get(case.operator):
        assert dataflow["descriptions"] == [[reference.description, reference.description_zh]]
        is_map = reference.base == "MapOperator"
        assert awel["kinds"] == ["MapOperator" if is_map else "TransformStreamAbsOperator"]


CHAIN = [
    Case("explode_list", [], options={"input_key": "lines", "output_key": "text"}),
    Case("lower_text", []),
    Case("dedup_exact", []),
    Case(operator("map", COUNT), []),
    Case("keep_in_range", [], options={"input_key": "n", "minimum": 2}),
    Case(operator("map", 'return {"mood": self.llm_serving.generate(row["text"])}'), []),
]


@pytest.mark.parametrize("target", TARGETS)
def test_all_bases_join_in_a_compiled_pipeline_and_in_a_dag(target, run):
    rows = [{"lines": ["One Two", "one two", "Three"]}, {"lines": ["a b c"]}]
    answers = {"one two": "calm", "a b c": "glad"}

    result = run(target, CHAIN, rows, answers, compile=True, plain=True)

    assert [(row["text"], row["n"], row["mood"]) for row in result["rows"]] == [
        ("one two", 2, "calm"),
        ("a b c", 3, "glad"),
    ]


def test_compiling_finds_a_column_that_nobody_supplies(run):
    result = run("dataflow", CHAIN[3:4], [{"body": "x"}], compile=True, fails=True)

    assert "Input key 'text'" in result["error"]


def test_columns_that_the_code_does_not_show_can_be_declared(run):
    steps = [Case("split_field", [], options={"output_keys": ["a", "text"]}), CHAIN[1]]
    rows, calls = [{"place": "X,Y"}], [{"run": {"output_text": "text"}}]

    assert run("dataflow", steps, rows, calls=calls, compile=True)["rows"][0]["text"] == "y"


def test_a_path_compiles(run):
    case = WRITTEN["edits a path"]

    assert run("dataflow", [case], case.rows, compile=True)["rows"] == case.expected


def test_run_takes_other_columns_and_returns_those_it_wrote(run):
    rows = [{"body": "A b c", "text": "Stays", "n": "too"}]
    calls = [
        {"run": {"input_key": "body"}},
        {"run": {"input_key": "body", "output_key": "words"}},
        {"run": {"input_key": "words"}, "init": {"minimum": 3, "maximum": 3}},
    ]

    result = run("dataflow", [CHAIN[1], CHAIN[3], CHAIN[4]], rows, calls=calls)

    assert result["rows"] == [{"body": "a b c", "text": "Stays", "n": "too", "words": 3}]
    assert result["returned"] == [["body"], ["words"], []]


def test_dataflow_goes_on_after_a_step_that_kept_nothing(run):
    steps = [WRITTEN["keeps nothing"], CHAIN[3]]

    assert run("dataflow", steps, ROWS, compile=True)["rows"] == []


def test_row_logic_never_sees_pandas(run):
    kinds = Case(operator("map", 'return {"kinds": [type(v).__name__ for v in row.values()]}'), [])
    rows = [{"n": 1.5, "created_at": "2024-01-02"}, {"n": None}]

    result = run("dataflow", [kinds], rows)

    assert [row["kinds"] for row in result["rows"]] == [["float", "str"], ["NoneType"] * 2]


def test_awel_maps_are_called_on_one_row(run):
    result = run("awel", [CHAIN[1], CHAIN[5]], [{"text": "A"}], {"a": "calm"}, single=True)

    assert result["rows"] == [{"text": "a", "mood": "calm"}]


@pytest.mark.parametrize("target", TARGETS)
def test_many_rows_ask_the_model_together_and_keep_their_order(target, run):
    rows = [{"text": f"t{number}"} for number in range(300)]

    result = run(target, CHAIN[5:], rows, {row["text"]: row["text"].upper() for row in rows})

    assert [row["mood"] for row in result["rows"]] == [row["text"].upper() for row in rows]
    assert max(result["batches"]) > 1 if target == "dataflow" else 1 < result["at_once"] <= 8


@pytest.mark.parametrize("source", SWALLOWS, ids=["except Exception", "bare except"])
@pytest.mark.parametrize("target", TARGETS)
def test_a_failed_call_never_becomes_a_value(target, source, run):
    steps = [Case(source, [])]

    assert run(target, steps, ROWS, {"Three": "calm"})["rows"] == [{**ROWS[1], "mood": "calm"}]
    assert "The model is not answering" in run(target, steps, ROWS, fails=True)["error"]
    if target == "awel":
        error = run(target, steps, ROWS, {"Three": "calm"}, plain=True, fails=True)["error"]
        assert "the model call failed: Connection error." in error


@pytest.mark.parametrize("target", TARGETS)
def test_a_failed_call_stops_a_stream_operator(target, run):
    result = run(target, [WRITTEN["model in a stream"]], ROWS, {"Three": "ok"}, fails=True)

    assert "the model call failed" in result["error"]
