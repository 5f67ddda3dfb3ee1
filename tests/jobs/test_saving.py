"""A command that changes a job changes nothing else in its file, or in its folder."""

from dataclasses import replace
from pathlib import Path

import pytest

from opwright.pipelines.assembling import step_using, with_arguments
from opwright.pipelines.editing import with_step_at
from opwright.pipelines.job_file import read_job
from opwright.pipelines.saving import editable, save_job
from opwright.store.notes import Notes, save_operator
from tests.jobs.shop import PAID, edit, job_file

pytestmark = pytest.mark.usefixtures("shop")

HEAD = """# monthly
version: 1
data: ./latest.csv
ordered: false
steps:  # in order
"""
AMOUNT = """  # prices first
  - use: ./steps/amount.py
"""
UNIQUE = """
  # the shop sends some twice
  - use: dedup_exact
    name: dedup_exact
    set:
      # not the customer
      input_key: order  # their id
"""
KEEP = """  # refunds come later
  - use: steps/paid.py  # ours
"""
TAIL = """
# ask before changing
target: Totals
"""


@pytest.fixture
def job(shop):
    Path("latest.csv").symlink_to("orders.csv")
    Path("job.yaml").write_text(HEAD + AMOUNT + UNIQUE + KEEP + TAIL)
    return read_job("job.yaml")


def saved(job):
    save_job(job)
    return Path("job.yaml").read_text()


def test_only_the_value_that_changed_is_written(job):
    changed = with_arguments(job, {"input_key": "price", "wanted": "open"}, {})
    unique, wanted = UNIQUE.replace("order", "price"), "    set:\n      wanted: open\n"
    assert saved(changed) == HEAD + AMOUNT + unique + KEEP + wanted + TAIL


@pytest.mark.parametrize(("newline", "written"), [("\r\n", "\r\n"), ("\r", "\n")])
def test_other_line_ends(job, newline, written):
    text = Path("job.yaml").read_text()
    Path("job.yaml").write_text(text, newline=newline)
    save_job(job)
    assert Path("job.yaml").read_bytes().decode() == text.replace("\n", written)


def test_text_that_looks_like_a_date_stays_text(job):
    edit("job.yaml", "Totals", "2024-13-45")
    assert save_job(read_job("job.yaml")).target == "2024-13-45"


@pytest.mark.parametrize("order", [(2, 0, 1), (1, 2), (0, 1), (0, 2)])
def test_a_comment_goes_with_the_step_below_it(job, order):
    steps = "".join((AMOUNT, UNIQUE, KEEP)[at] for at in order)
    assert saved(replace(job, steps=[job.steps[at] for at in order])) == HEAD + steps + TAIL


@pytest.mark.parametrize("position", [0, 1, 3])
@pytest.mark.parametrize("indent", ["", "  ", "    "])
def test_a_new_step_comes_between_the_others_and_their_comments(job, position, indent):
    def text(steps):
        lines = "".join(steps).splitlines(keepends=True)
        return HEAD + "".join(indent + line[2:] if line.strip() else line for line in lines) + TAIL

    steps = [AMOUNT, UNIQUE.replace("      # not the customer\n", "").replace("  # their id", "")]
    steps.append(KEEP.replace("  # ours", ""))
    Path("job.yaml").write_text(text(steps))
    steps.insert(position, "  - use: lower_text\n")
    assert saved(with_step_at(job, position, step_using("lower_text", job))) == text(steps)


def test_options_that_two_steps_share_change_for_only_one():
    step = "  - {use: steps/paid.py, set: %s}\n"
    Path("job.yaml").write_text("version: 1\nsteps:\n" + step % "&a {wanted: x}" + step % "*a")
    job = save_job(with_arguments(read_job("job.yaml"), {"1.wanted": "y"}, {}))
    assert [step.options["wanted"] for step in job.steps] == ["y", "x"]


def test_a_new_step_counts_in_every_branch():
    branch = {"use": "steps/paid.py", "name": "other", "from": "amount"}
    job = read_job(job_file("steps/amount.py", "steps/paid.py", branch))
    job = save_job(with_step_at(job, 1, step_using("lower_text", job)))
    assert [job.input_of(step) for step in job.steps[2:]] == ["lower_text", "lower_text"]


def test_a_link_is_saved_as_the_link(cli, job):
    cli("apply", "steps/paid.py", "--data", "latest.csv", "--save-job", "new.yaml")
    assert read_job("new.yaml").data == (Path("latest.csv"),)


def test_saving_on_other_data_keeps_the_jobs_own_and_its_expected_file(cli):
    edit("job.yaml", "steps:", "expect: e.csv\nsteps:")
    before = Path("job.yaml").read_text()
    for data in ("customers.csv", "-"):
        assert cli("apply", "job.yaml", "--data", data, "--save-job", "job.yaml").status == 0
        assert Path("job.yaml").read_text() == before


def test_no_job_is_saved_that_cannot_be_read(cli):
    Path(".cache").mkdir()
    Path(".cache/c.csv").write_text("customer,name\n")
    before = Path("job.yaml").read_text()
    done = cli("apply", "job.yaml", "--file", "customers=.cache/c.csv", "--save-job", "job.yaml")
    assert done.status == 2 and Path("job.yaml").read_text() == before
    assert not cli("apply", "dedup_exact", "--data", ".cache/c.csv", "--save-job", "n.yaml").status


def test_looking_at_a_library_step_leaves_another_jobs_copy_alone(cli, tmp_path):
    own = tmp_path / "opwright-home" / "library"
    save_operator(own / "mine.py", PAID, Notes(target="Keep paid"))
    cli("apply", "mine", "--save-job", "other.yaml")
    before, job = set(Path("steps").iterdir()), read_job(job_file("mine"))
    with editable(job, job.steps[0]):
        pass
    assert set(Path("steps").iterdir()) == before and Path("steps/mine.py") in before


def test_a_file_that_two_steps_use_is_changed_for_only_one():
    job = read_job(job_file("steps/paid.py", {"use": "steps/paid.py", "set": {"wanted": "open"}}))
    with editable(job, job.steps[1]) as path:
        edit(path, "==", "!=")
    first, second = read_job("job.yaml").steps
    assert first.saved.source == PAID and "!=" in second.saved.source
    assert (second.name, second.options) == ("paid_2", {"wanted": "open"})


def test_a_jobs_data_may_be_several_files(cli):
    header, *lines = Path("orders.csv").read_text().splitlines(keepends=True)
    Path("a.csv").write_text("".join([header, *lines[:2]]))
    Path("b.csv").write_text("".join([header, *lines[2:]]))
    both = ("--data", "a.csv", "--data", "b.csv")
    cli("apply", "steps/paid.py", *both, "--save-job", "new.yaml", "--out", "paid.csv")
    assert read_job("new.yaml").data == (Path("a.csv"), Path("b.csv"))

    edit("new.yaml", "steps:", "expect: paid.csv\nsteps:")
    for flags in ((), both):
        assert cli("check", "new.yaml", *flags, "--json").json["verdict"] == "verified"
    assert cli("apply", "new.yaml", "--data", "orders.csv", "--out", "b.csv").status == 2
