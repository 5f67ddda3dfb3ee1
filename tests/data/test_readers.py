import json

import pandas as pd
import pytest

from opwright import InputError
from opwright.data.readers import MAX_ROW_CHARACTERS, read_rows

ROWS = [{"city": "Łódź", "n": 18446744073709551617}, {"city": "a\u2028b\u2029c\x85", "n": None}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FORMS = {
    "lines": LINES.encode(),
    "no final newline": LINES.rstrip("\n").encode(),
    "byte-order mark and CRLF": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": LINES.encode("utf-16"),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "array": json.dumps(ROWS).encode(),
    "indented array": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.JSON"])
@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_rows(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    assert [record.row for record in read_rows(name)] == ROWS


@pytest.mark.parametrize(
    "content, message",
    [
        (b'{"a": 1}\n\n{"a": }\n', "line 3, is not valid JSON"),
        (b'\n[\n{"a": 1},\n{"a" 2}]', "line 4, is not valid JSON"),
        (b'{"a": 1}\n7\n', "line 2, is 7. Each row must be an object"),
        (b'[{"a": 1}, "b"]', 'item 2, is "b"'),
        ('{"a": "é"}'.encode("cp1252"), "not UTF-8"),
        (b'{"a":' + b"[" * 200 + b"]" * 200 + b"}", "nested over 100"),
        (b'{"a":' + b"[" * 200_000, "nested over 100"),
        (b'{"a":"' + b"x" * MAX_ROW_CHARACTERS + b'"}', "over 16 MB"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "rows.jsonl").write_bytes(content)

    with pytest.raises(InputError, match=message):
        list(read_rows("rows.jsonl"))


def test_a_dataframe_gives_plain_rows():
    frame = pd.DataFrame({"n": [1, 2], "at": pd.to_datetime(["2024-01-02", None])})

    assert [record.row for record in read_rows(frame)] == [
        {"n": 1, "at": "2024-01-02T00:00:00"},
        {"n": 2, "at": None},
    ]
