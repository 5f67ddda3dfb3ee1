"""What a kill or a full disk leaves in the system's temporary folder."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from opwright.data import xlsx_writer
from opwright.data.writers import convert
from opwright.temporary import temporary_folder
from tests.tables.making import save

APPLY = [sys.executable, "-m", "opwright", "apply", "lower_text", "--data"]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_sheet_is_built_in_no_file_that_a_kill_could_leave(temporary, monkeypatch):
    seen, stored = set(), xlsx_writer._stored
    monkeypatch.setattr(
        xlsx_writer, "_stored", lambda value: seen.update(Path().rglob("*")) or stored(value)
    )
    temporary.rmdir()
    with Path("o.xlsx").open("wb") as target:
        spool, before = Path(save("rows.jsonl", [{"a": "x"}])), set(Path().rglob("*"))
        convert(spool, target, Path("o.xlsx"), [])

    assert seen == before


@pytest.mark.parametrize("lxml", ["True", "False"])
def test_no_room_for_a_sheet_is_said_plainly(temporary, lxml):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    # the rows fit, and their XML does not
    command = [*APPLY, save("in.jsonl", [{"text": "x"}] * 30_000), "--out", "o.xlsx"]
    variables = os.environ | {"OPENPYXL_LXML": lxml}
    done = subprocess.run(command, env=variables, preexec_fn=limit, capture_output=True, text=True)

    assert f"Cannot write in {Path.cwd()}: File too large" in done.stderr
    assert "Traceback" not in done.stderr and "ignored" not in done.stderr
    assert not Path("o.xlsx").exists() and not list(temporary.iterdir())


def test_the_next_run_to_standard_output_removes_a_killed_ones_folder(temporary):
    command = [*APPLY, save("in.jsonl", [{"text": "X" * 100}] * 20_000), "--out", "-"]
    # it cannot end, since nothing reads its rows
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as killed:
        while killed.poll() is None and not list(temporary.glob("*/rows")):
            time.sleep(0.01)
        killed.kill()
    assert list(temporary.glob("*/rows"))
    subprocess.run(command, capture_output=True, check=True)

    assert not [path for path in temporary.rglob("*") if path.is_file()]


def test_a_folder_in_use_and_those_of_others_stay(temporary):
    (theirs := temporary / "opwright-notes").mkdir()
    (theirs / "rows").touch()
    with temporary_folder() as first:
        (first / "rows").touch()
        (link := first.with_name(f"{first.name}-link")).symlink_to(theirs)
        with temporary_folder():
            assert (first / "rows").exists()

    assert set(temporary.iterdir()) == {theirs, link} and (theirs / "rows").exists()
