import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright.data import sampling
from opwright.data.readers import read_rows
from opwright.data.sampling import MAX_SAMPLE_ROWS, choose_sample
from opwright.data.summary import describe_fields


def usual(number):
    return {
        "id": number + 1,
        "text": "plain words",
        "mass": "3750",
        "meta": {"src": "web", "tags": ["a"]},
    }


def sample_of(rows):
    return choose_sample(read_rows(rows))


ODD = {
    "null": {"text": None},
    "empty": {"text": ""},
    "other type": {"text": 7},
    "NA among numbers": {"mass": "NA"},
    "word among numbers": {"mass": "heavy"},
    "other script": {"text": "Привет"},
    "longest": {"text": "plain words " * 50},
    "nested null": {"meta": {"src": None, "tags": ["a"]}},
    "nested key missing": {"meta": {"tags": ["a"]}},
    "nested key added": {"meta": {"src": "web", "tags": ["a"], "lang": "en"}},
    "null in a list": {"meta": {"src": "web", "tags": [None]}},
    "empty list": {"meta": {"src": "web", "tags": []}},
    "new field": {"note": "x"},
    "negative": {"id": -4},
    "zero": {"id": 0},
    "huge": {"id": 2**60},
    "padded": {"text": "plain word "},
    "several lines": {"text": "plain\nwords"},
    "other layout": {"mass": "3.75"},
    "lone surrogate": {"text": "plain \ud800"},
}


@pytest.mark.parametrize("change", ODD.values(), ids=ODD)
def test_one_odd_row_in_two_thousand_is_found(change):
    rows = [usual(number) for number in range(2000)]
    rows[1777] |= change

    assert 1778 in [record.number for record in sample_of(rows).records]


def test_a_missing_key_is_found():
    rows = [usual(number) for number in range(2000)]
    del rows[1500]["mass"]

    assert rows[1500] in sample_of(rows).rows


def test_a_null_in_row_100_000_is_found_in_one_pass_among_endless_keys():
    rows = ({"v": None if n == 99_999 else n, "by": {f"k{n}": n}} for n in range(100_500))
    sample = sample_of(rows)

    assert 100_000 in [record.number for record in sample.records]
    assert len(sample.records) == MAX_SAMPLE_ROWS
    assert "some went unchecked" in sample.note


def test_a_large_file_gives_twenty_rows_in_order_and_the_same_each_time():
    rows = [usual(number) for number in range(500)]
    numbers = [record.number for record in sample_of(rows).records]

    assert len(numbers) == 20
    assert numbers == sorted(numbers) == [record.number for record in sample_of(rows).records]
    assert numbers[-1] > 100


def test_each_field_is_summed_up_in_a_line():
    rows = [
        {"mass": "3750", "m": [{"c": "你好"}]},
        {"mass": "4000"},
        {"mass": "NA"},
        {"mass": None},
    ]

    assert describe_fields(sample_of(rows), "") == [
        '"mass": numeric text like "3750" (2), placeholder text like "NA" (1), null (1)',
        '"m": list (1), missing (3)',
        '"m[]": object',
        '"m[].c": text, some in Chinese script',
    ]


def test_of_many_fields_those_in_the_request_are_described():
    row = {f"column_{n}": n for n in range(500)} | {"price": 1.5}
    lines = describe_fields(sample_of([row]), "round the price")

    assert '"price": float' in lines
    assert len("".join(lines)) < 1600


def test_a_rare_script_is_found_among_thousands_of_known_letters():
    rows = [{"text": "".join(chr(0x4E00 + (n + k) % 3000) for k in range(50))} for n in range(3000)]
    rows[2500]["text"] = rows[2500]["text"][:-1] + "한"
    sample = sample_of(rows)

    assert 2501 in [record.number for record in sample.records]
    assert sample.fields[0].scripts == {"Chinese", "Hangul"}


TEXTS = ["", " " * 50, "7", "1e5", " NA", "a\0b", "é\n", "Ж", "x" * 41, "1-2", "٣", "a b"]
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, -1, 2**60, 1.5, float("nan"), -float("inf"), *TEXTS]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@settings(max_examples=40)
@given(st.lists(st.dictionaries(st.sampled_from("xy"), VALUES), min_size=12, max_size=15))
def test_rows_surveyed_together_show_what_they_show_one_by_one(monkeypatch, rows):
    def surveyed(batch):
        monkeypatch.setattr(sampling, "_BATCH_ROWS", batch)
        sample = sample_of(rows)
        fields = {f.path: (f.kinds, f.missing, f.scripts, f.longest) for f in sample.fields}
        return fields, [record.number for record in sample.records]

    # no ordinary rows, so that only those that show a shape are chosen
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 0)

    assert surveyed(500) == surveyed(1)
