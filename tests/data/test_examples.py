import pytest

from opwright import InputError
from opwright.data.examples import read_examples


def test_yaml_values_mean_what_they_would_in_json(tmp_path):
    (tmp_path / "e.YAML").write_text(
        "- input: {zip: 00420, at: 12:30, ok: no, day: 2024-01-02, n: 7, x: 1e3, none: }\n"
        "  output: true\n"
    )
    (example,) = read_examples("e.YAML")

    assert example.output is True
    assert example.input == {
        **{"zip": "00420", "at": "12:30", "ok": "no", "day": "2024-01-02"},
        **{"n": 7, "x": 1000.0, "none": None},
    }


@pytest.mark.parametrize(
    "example, message",
    [
        ({"in": {}, "output": True}, 'needs "input" and "output"'),
        ({"input": "text", "output": True}, "no row"),
        ({"input": {}, "output": 3}, "fields expected"),
        ({"input": {}, "output": {}}, "fields expected"),
        ({"input": [{}], "output": True}, "must be a list of rows"),
    ],
)
def test_an_example_that_cannot_be_used_is_named(example, message):
    with pytest.raises(InputError, match=f"Example 2 .*{message}"):
        read_examples([{"input": {}, "output": True}, example])


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "holds no examples"),
        ("- input: {a: 1\n", "not valid YAML"),
        ("- !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("- &a [*a]", "not valid YAML"),
        ("- input:\n    a:\xa01\n    b: 2\n", "line 3.*no-break spaces"),
        ("- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "over 4 MB"),
    ],
    ids=range(6),
)
def test_bad_yaml_is_refused(tmp_path, text, message):
    (tmp_path / "e.yml").write_text(text, encoding="utf-8")

    with pytest.raises(InputError, match=message):
        read_examples("e.yml")


def test_yaml_may_hold_several_documents_and_merge_keys(tmp_path):
    (tmp_path / "e.yaml").write_text(
        "input: {a: 1}\noutput: true\n---\n"
        "- {input: &row {a: 2, b: 3}, output: false}\n- {input: {<<: *row, a: 4}, output: true}\n"
    )

    assert [e.input for e in read_examples("e.yaml")] == [
        {"a": 1},
        {"a": 2, "b": 3},
        {"a": 4, "b": 3},
    ]


def test_a_forgotten_dash_does_not_lose_an_example(tmp_path):
    (tmp_path / "e.yaml").write_text(
        "- input: {a: 1}\n  output: true\n  input: {a: 2}\n  output: false\n"
    )

    with pytest.raises(InputError, match='line 3 repeats the key "input"'):
        read_examples("e.yaml")
