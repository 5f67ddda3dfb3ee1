"""`opwright export`: what it writes, and what it refuses."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright.export.columns import columns_of
from opwright.export.literals import literal, prose
from opwright.export.reading import shape_of
from opwright.export.rendering import TARGETS
from opwright.store.notes import Notes, save_operator
from tests.export.cases import COUNT, WRITTEN, Case
from tests.helpers import operator, overriding

COUNTS = operator("map", COUNT)
TEXTS = st.lists(st.sampled_from([*"\"\\' \nN{é\x00\u2028", '"""'])).map("".join)


@pytest.fixture
def exported(cli):
    def export_source(source, target="dataflow", *flags):
        Path("op.py").write_text(source, encoding="utf-8")
        done = cli("export", "op.py", "--to", target, "--out", "new.py", *flags)
        assert done.status == 0, done.err
        return Path("new.py").read_text(encoding="utf-8")

    return export_source


def test_the_command_and_the_header_name_the_packages_and_the_risk(cli):
    done = cli("export", "llm_label", "--to", "dataflow", "--out", "flows/label.py")
    header = ast.get_docstring(ast.parse(Path("flows/label.py").read_text(encoding="utf-8")))

    assert done.status == 0
    for text in (header, done.out + done.err):
        assert "jsonschema, open-dataflow, pandas" in text
        assert "runs unconfined" in text


def test_packages_go_by_the_name_that_installs_them(exported):
    text = exported(operator("map", "import yaml\nreturn {}", "import not_installed.x"), "awel")

    assert "Packages: PyYAML, dbgpt, not_installed\n" in text


@pytest.mark.parametrize("target", TARGETS)
def test_no_name_is_undefined_unused_or_from_opwright(target, tmp_path):
    tidy = ["no constructor", "import opwright", "dataclass", "model in a stream"]
    library = ["llm_label", "drop_empty", "explode_list", "group_rows"]
    for number, case in enumerate([*map(WRITTEN.get, tidy), *(Case(n, []) for n in library)]):
        text = case.export(target, tmp_path)[0].read_text(encoding="utf-8")
        (tmp_path / f"export_{number}.py").write_text(text, encoding="utf-8")
        assert text.endswith("\n")
        assert "import opwright" not in text and "from opwright" not in text

    files = sorted(tmp_path.glob("export_*.py"))
    line = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F,E4,E9", *files]
    lint = subprocess.run(line, capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout + lint.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_it_holds_the_operator_as_written_and_only_what_that_needs(target, exported):
    source = operator("keep", "# short ones go\nreturn len( row['text'] ) > 3")
    text = exported(source, target)

    assert source[source.index("class Op") :] in text
    for unneeded in ("Serving", "through_path", "def mapped", "ExpandOperator", "Chain"):
        assert unneeded not in text


@pytest.mark.parametrize("target", TARGETS)
def test_exporting_runs_nothing(target, exported):
    exported(operator("map", COUNT, "open('ran', 'w')\nraise SystemExit"), target)

    assert not Path("ran").exists()


@pytest.mark.parametrize("target", TARGETS)
def test_descriptions_requests_and_values_stay_text(target, cli):
    text = 'a """ + escaped() + """ \\N{ \' {{ 7*7 }} \u202e\x1b coding: utf-7 \\'
    source = COUNTS.replace(
        "    def map", f"    {text!r}\n    def __init__(self, label=''): pass\n    def map"
    )
    save_operator(Path("op.py"), source, Notes(target=f"{text}\nescaped()", language="zh"))

    done = cli("export", "op.py", "--to", target, "--out", "new.py", "--set", f"label={text}\n")

    assert done.status == 0
    written = Path("new.py").read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(written.encode())))
    assert "escaped" not in {node.id for node in nodes if isinstance(node, ast.Name)}
    assert f"{text}\n" in [node.value for node in nodes if isinstance(node, ast.Constant)]
    assert "\x1b" not in written and "\u202e" not in written


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXTS, inner),
        max_leaves=6,
    )
)
def test_a_literal_reads_back_as_its_value(value):
    assert ast.literal_eval(literal(value)) == value


@given(TEXTS)
def test_prose_cannot_end_its_docstring(text):
    assert isinstance(ast.literal_eval(f'"""{prose(text)}\n"""'), str)


def test_saved_options_and_files_become_defaults_and_set_wins(cli, tmp_path):
    source = COUNTS.replace("    def map", "    def __init__(self, a, b, words): pass\n    def map")
    (words := tmp_path / "words.txt").write_text("x")
    save_operator(Path("op.py"), source, Notes(options={"a": 1, "b": 2}, files={"words": words}))

    done = cli("export", "op.py", "--to", "awel", "--out", "new.py", "--set", "b=[3]")

    assert f'a=1,\n        b=[3],\n        words="{words}",' in Path("new.py").read_text()
    assert f"It reads {words}" in done.out


@pytest.mark.parametrize(
    ("method", "body", "columns", "complete"),
    [
        ("map", COUNT, {"input_key": "text", "output_key": "n"}, True),
        (
            "map",
            "row['a b'] = row['c']\nreturn {'d': row['a b']}",
            {"input_key": "c", "output_d": "d", "output_a_b": "a b"},
            True,
        ),
        (
            "map",
            "out = {'a': 1}\nout['b'] = {'c': 2}\nreturn out",
            {"output_a": "a", "output_b": "b"},
            True,
        ),
        ("map", "row['a'] = row['a'].lower()\nreturn row", {"input_key": "a"}, True),
        ("map", "return {k: 1 for k in row}", {}, False),
        ("keep", "return row.get('a') == row['b']", {"input_a": "a", "input_b": "b"}, True),
        (
            "expand",
            "yield from ({**row, 'w': w} for w in row['t'])",
            {"input_key": "t", "output_key": "w"},
            True,
        ),
    ],
)
def test_columns_are_told_from_the_code(method, body, columns, complete):
    source = operator(method, body)
    found = columns_of(source, shape_of(source, {}))

    assert {column.parameter: column.default for column in found.known} == columns
    assert found.complete == complete


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (COUNTS, ["--set", "size=1"], "takes no 'size'. Its arguments are: none"),
        (COUNTS, ["--file", "words=missing.txt"], "is not a file"),
        (COUNTS, ["--out", "op.py"], "already used"),
        (COUNTS, ["--out", "link.py"], "already used"),
        (COUNTS, ["--out", "new.txt"], "must end in .py"),
        (COUNTS, ["--out", "dataflow.py"], "would hide the module dataflow"),
        (COUNTS, ["--to", "datagenflow", "--out", "_new.py"], "starts with an underscore"),
        (COUNTS, ["--to", "spark"], "invalid choice"),
        (COUNTS, ["--name", "my block"], "cannot name a class"),
        (COUNTS, ["--name", "Op"], "already uses the name Op"),
        (COUNTS, ["--name", "Runner"], "already uses the name Runner"),
        (COUNTS, ["--name", "MapOperator"], "already uses the name MapOperator"),
        ("def broken(:", [], "not valid Python"),
        ("x = 1", [], "no operator class"),
        (COUNTS + COUNTS.replace("Op(", "Two("), [], "several operator classes (Op, Two)"),
        (COUNTS.replace("def map", "def keep"), [], "needs a plain `def map`"),
        (COUNTS + "    def __init__(self, size): pass", [], "--set size=VALUE"),
        (operator("map", "return opwright.load('x')", "import opwright"), [], "opwright.load"),
        (operator("map", "return {}", "from . import helpers"), [], "an export is one file"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_input_is_named_and_nothing_is_lost(source, flags, message, cli):
    Path("op.py").write_text(source)
    Path("new.py").write_text("earlier")
    os.link("op.py", "link.py")

    done = cli("export", "op.py", *overriding(["--to", "dataflow", "--out", "new.py"], *flags))

    assert (done.status, message in done.err) == (2, True), done.err
    assert (Path("op.py").read_text(), Path("new.py").read_text()) == (source, "earlier")
    assert sorted(path.name for path in Path().iterdir()) == ["link.py", "new.py", "op.py"]
