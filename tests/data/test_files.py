import os
import threading
from pathlib import Path

import pytest

import opwright
from opwright import InputError
from opwright.data.readers import DataFile, list_files, open_raw_lines, read_file, read_rows


def create(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text('{"a": 1}\n')


def listed(data):
    return [file.path.as_posix() for file in list_files(data)]


def test_folders_and_globs_give_the_data_files_in_order():
    wanted = ["d/a.JSONL", "d/b.csv.gz", "d/sub/c.json"]
    create(*reversed(wanted), "d/README.md", "d/.h.jsonl", "d/.git/x.json", "d/~$b.xlsx")
    create("d/out.rejects.jsonl", "d/op.opwright.json", "d/x.log")
    Path("d/latest.jsonl").symlink_to("a.JSONL")

    assert listed("d") == listed("d/*") == listed("d/**/*") == wanted
    assert listed("d/*.log") == ["d/x.log"]
    assert listed("d/out.rejects.jsonl") == ["d/out.rejects.jsonl"]
    assert list_files(DataFile("d", "cp1252", ";"))[1] == DataFile(wanted[1], "cp1252", ";")


def test_a_real_name_beats_a_glob():
    create("a[1].jsonl", "a1.jsonl")

    assert listed("a[1].jsonl") == ["a[1].jsonl"]


@pytest.mark.parametrize(
    "data, message",
    [
        ("x.csv", "No such file"),
        ("*.csv", "no data file"),
        ("d", "no data file"),
        ("", "not a path"),
    ],
)
def test_no_files_is_an_error(data, message):
    create("d/README.md")

    with pytest.raises(InputError, match=message):
        list_files(data)


def test_a_fault_names_its_own_file():
    create("d/a.jsonl")
    Path("d/b.csv").write_text("a,b\n1,2\n3\n")

    with pytest.raises(InputError, match="b.csv, line 3, has 1 cell where"):
        list(read_rows("d"))


def test_a_named_pipe_survives_a_look_at_its_start():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=("a,b\n1,2\n",), daemon=True).start()
    (file,) = list_files("pipe")
    with open_raw_lines(file) as stream:
        assert stream is None

    assert list(read_file(file)) == [(2, {"a": "1", "b": "2"})]


def test_what_a_folder_leaves_out_is_named():
    create("d/a.jsonl", "d/notes.txt", "d/b.jsonl.zst", "elsewhere/c.jsonl")
    Path("d/more").symlink_to("../elsewhere")
    notices = []

    assert list_files("d", notices.append) == [DataFile("d/a.jsonl")]
    assert all(name in notices[0] for name in ("d/notes.txt", "d/b.jsonl.zst", "d/more"))


def test_several_paths_are_read_in_the_order_given(cli):
    Path("b.csv").write_text("text\nB\n")
    Path("a.jsonl").write_text('{"text": "A"}\n')
    data = ("--data", "b.csv", "--data", "a.jsonl", "--data", "./b.csv")

    assert cli("apply", "lower_text", *data, "--out", "-").out == '{"text":"b"}\n{"text":"a"}\n'
    assert "2 of 2 rows" in cli("check", "lower_text", *data).out
    assert cli("apply", "lower_text", *data, "--out", "a.jsonl").status == 2
    assert opwright.apply("lower_text", ["b.csv", Path("a.jsonl")]) == [
        {"text": "b"},
        {"text": "a"},
    ]
    with pytest.raises(InputError, match="Each row must be an object"):
        opwright.apply("lower_text", ["a sentence"])


def test_what_describes_a_dataset_is_not_read_as_rows():
    wanted = ["d/other/state.json", "d/train.jsonl"]
    create(*wanted, "d/dataset_info.json", "d/state.json", "d/_temporary/0/part-0.json")
    notices = []
    list_files("d", notices.append)

    assert listed("d") == listed("d/**/*.json*") == wanted
    assert "dataset_info.json" in notices[0]
    assert listed("d/_temporary") == ["d/_temporary/0/part-0.json"]
    assert listed("d/dataset_info.json") == ["d/dataset_info.json"]


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/a", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("data", ["d", "d/t", "d/t/year=1", "d/t/*/*.parquet"])
def test_a_table_with_stale_files_is_refused(log, data):
    create(f"d/t/{log}", "d/t/year=1/a.parquet")

    with pytest.raises(InputError, match="deleted or replaced. Export the table"):
        list_files(data)
    assert listed("d/t/year=1/a.parquet") == ["d/t/year=1/a.parquet"]
