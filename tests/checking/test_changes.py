import json

from hypothesis import given, settings
from hypothesis import strategies as st

from opwright.checking.changes import compare, kind_of, marked, runs_of, telling
from opwright.checking.evidence import Evidence, Run
from opwright.text import printable

A, B, C = ({"n": n} for n in (1, 2, 3))
TEXT = st.lists(st.sampled_from('ab 1"\\\n\x1bé字😀'), max_size=20).map("".join)


def marks(pieces):
    return [piece.text for piece in pieces if piece.marked]


def streamed(before, after):
    runs = runs_of(Evidence("StreamOperator", sample=[Run("the sample", before, after)]))
    return [f"{run.label}: {kind_of(run)}" for run in runs]


@settings(max_examples=60)
@given(TEXT, TEXT)
def test_pieces_add_up_to_each_value_and_what_is_unmarked_is_shared(old, new):
    sides = marked(old, new)
    for value, pieces in zip((old, new), sides, strict=True):
        assert "".join(p.text for p in pieces) == printable(json.dumps(value, ensure_ascii=False))
    assert len({"".join(p.text for p in pieces if not p.marked) for pieces in sides}) == 1


def test_a_change_deep_in_a_long_text_is_not_cut():
    filler = "word " * 20_000
    old, new = marked(f"{filler}cat {filler}", f"{filler}dog {filler}")
    assert (marks(old), marks(new)) == (["cat"], ["dog"])
    assert sum(len(piece.text) for piece in new) < 500


def test_a_change_of_type_is_a_change_and_a_wide_row_keeps_it():
    wide = {f"f{n}": n for n in range(100)}
    found = compare(
        wide | {"a": 1, "b": 7, "c": 0}, wide | {"a": True, "b": "7", "d": None}, ["f90"], 2
    )
    changed = [(f.name, f.kind, marks(f.after)) for f in found.fields if f.kind != "same"]
    assert changed == [
        *(("a", "changed", ["true"]), ("b", "changed", ['"7"'])),
        *(("c", "removed", []), ("d", "added", ["null"])),
    ]
    assert [f.name for f in found.fields if f.kind == "same"] == ["f0", "f90"]
    assert found.fields_left_out == 98


def test_a_streams_rows_are_followed():
    assert streamed([A, A, B], [A, B]) == [
        *("input 1, output 1: kept", "input 2: dropped", "input 3, output 2: kept")
    ]
    assert streamed([A, B], [B, A]) == ["input 2, output 1: moved", "input 1, output 2: moved"]
    assert streamed([A, B], [C]) == ["output 1: made"]


def test_a_rare_outcome_is_among_the_first_rows_shown():
    assert telling([Run("", [A], [B])] * 30 + [Run("", [A])], 3) == [0, 1, 30]
