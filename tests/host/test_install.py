import json
import shlex
import shutil
import venv

import pytest
import yaml

from opwright.datagenflow import installing
from opwright.datagenflow.installing import MANIFEST
from tests.helpers import ROOT

WRITER = "lib/blocks/builtin/operator_writer.py"
TEMPLATE = "lib/templates/operator_write.yaml"
SEED = "lib/templates/seeds/seed_operator_write.json"


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "data gen flow"
    (folder / "lib/blocks/builtin").mkdir(parents=True)
    (folder / "app.py").write_text("theirs")
    (folder / "lib/blocks/builtin/validator.py").write_text("theirs")
    return folder


@pytest.fixture
def pack(tmp_path, monkeypatch):
    """A copy of the pack, to change as a new release would."""
    shutil.copytree(ROOT / "lib", tmp_path / "release/lib")
    monkeypatch.setattr(installing, "pack_folder", lambda: tmp_path / "release/lib")
    return tmp_path / "release"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_twice_is_once_and_uninstalling_leaves_no_trace(cli, checkout):
    before = contents(checkout)
    first, after = cli("install", checkout), contents(checkout)
    second = cli("install", checkout)

    assert (first.status, first.out.count("added "), "Restart" in first.out) == (0, 23, True)
    assert (checkout / WRITER).read_bytes() == (ROOT / WRITER).read_bytes()
    assert (second.out.count("unchanged "), contents(checkout)) == (23, after)
    assert cli("install", checkout, "--uninstall").status == 0
    assert contents(checkout) == before
    assert "no files there" in cli("install", checkout, "--uninstall").out


def test_an_upgrade_replaces_and_retires_its_own_files(cli, checkout, pack):
    cli("install", checkout)
    (pack / WRITER).write_text("new")
    (pack / SEED).unlink()

    assert cli("install", checkout).status == 0
    assert ((checkout / WRITER).read_text(), (checkout / SEED).exists()) == ("new", False)


def test_an_edited_file_outlives_upgrade_and_uninstall(cli, checkout, pack):
    cli("install", checkout)
    (checkout / WRITER).write_text("mine")
    assert cli("install", checkout).status == 0
    (pack / WRITER).write_text("new")

    for flags in ([], ["--uninstall"]):
        done = cli("install", checkout, *flags)
        assert (done.status, f"{WRITER} (you edited it" in done.out) == (1, True)
    assert (checkout / WRITER).read_text() == "mine"
    assert not (checkout / TEMPLATE).exists()


@pytest.mark.parametrize("make", ["file", "link"])
def test_a_foreign_file_stops_the_install_before_it_starts(cli, checkout, make):
    if make == "file":
        (checkout / WRITER).write_text("theirs")
    else:
        (checkout / WRITER).symlink_to("nowhere")
    before = contents(checkout)
    done = cli("install", checkout)

    assert (done.status, WRITER in done.err, contents(checkout)) == (2, True, before)


def test_a_copy_made_by_hand_is_not_uninstalled(cli, checkout):
    shutil.copy(ROOT / WRITER, checkout / WRITER)
    cli("install", checkout)
    cli("install", checkout, "--uninstall")

    assert (checkout / WRITER).exists()


def test_an_interrupted_install_can_be_undone(cli, checkout, monkeypatch):
    before, write = contents(checkout), installing.write_atomically

    def interrupted(path, text):
        if path == checkout / SEED:
            raise KeyboardInterrupt
        write(path, text)

    monkeypatch.setattr(installing, "write_atomically", interrupted)

    assert cli("install", checkout).status == 130
    cli("install", checkout, "--uninstall")
    assert contents(checkout) == before


@pytest.mark.parametrize("rounds", [0, 3, 5])
def test_rounds_shape_the_template_and_its_seed_and_are_remembered(cli, checkout, rounds):
    cli("install", checkout, "--rounds", rounds)
    cli("install", checkout)
    template = yaml.safe_load((checkout / TEMPLATE).read_text())
    seeds = json.loads((checkout / SEED).read_text())

    assert [block["type"] for block in template["blocks"]][3:] == [
        "OperatorExecutor",
        *["DebugRewriter", "OperatorExecutor"] * rounds,
    ]
    assert template["description"]
    assert template["example_seed"] == seeds
    assert seeds[0]["metadata"].get("max_debug_rounds", 3) == rounds
    second = yaml.safe_load((checkout / TEMPLATE.replace("write", "review")).read_text())
    gate = [("OperatorExecutor", {"save": False}), ("OperatorReviewer", {})]
    assert [tuple(block.values()) for block in second["blocks"]][3:] == [
        *gate,
        *[("DebugRewriter", {}), *gate] * rounds,
    ]
    assert second["example_seed"] == seeds
    third = yaml.safe_load((checkout / TEMPLATE.replace("write", "questions")).read_text())
    assert third["blocks"] == [*template["blocks"], {"type": "RowReviewer", "config": {}}]


@pytest.mark.parametrize(
    "manifest, message",
    [
        ('{"version": 2}', "newer Opwright"),
        ("[", "damaged"),
        ('{"version": 1, "files": {"lib/../app.py": ""}}', "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(cli, checkout, manifest, message):
    (checkout / MANIFEST).write_text(manifest)
    done = cli("install", checkout, "--uninstall")

    assert (done.status, message in done.err) == (2, True)


def test_a_version_1_manifest_is_read(cli, checkout):
    (checkout / "lib/old.py").write_text("")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    stored = {"version": 1, "rounds": 2, "files": {"lib/old.py": empty}, "folders": []}
    (checkout / MANIFEST).write_text(json.dumps(stored))

    assert "For 2 repair rounds" in cli("install", checkout).out
    assert not (checkout / "lib/old.py").exists()


def test_bad_arguments_are_explained(cli, checkout, tmp_path):
    assert "not a DataGenFlow checkout" in cli("install", tmp_path).err
    assert "from 0 to 20" in cli("install", checkout, "--rounds", 21).err


def test_a_python_without_the_engine_gets_the_command_that_fixes_it(cli, checkout, monkeypatch):
    venv.create(checkout / ".venv", symlinks=True)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = cli("install", checkout)

    assert (done.status, "No module named 'opwright'" in done.out) == (1, True)
    assert (
        f"uv pip install --python '{checkout}/.venv/bin/python' {shlex.quote(str(ROOT))}"
        in done.out
    )
