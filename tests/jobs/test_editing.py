from pathlib import Path

import pytest

from opwright import InputError
from opwright.checking.changes import kind_of
from opwright.commands.setup import Setup
from opwright.pipelines.editing import with_step_moved, without_step
from opwright.pipelines.inspection import inspecting
from opwright.pipelines.job_file import read_job
from opwright.pipelines.saving import save_job
from opwright.pipelines.step_rows import placed, runs_in
from tests.jobs.shop import job_file


def job_with(*steps, **fields):
    """Each step is a name, or a name with its other fields."""
    given = [{"name": step} if isinstance(step, str) else step for step in steps]
    return read_job(job_file(*({"use": "lower_text"} | step for step in given), **fields))


def flow(job):
    """As it reads back once it is saved."""
    job = save_job(job)
    return " ".join(f"{job.input_of(step)}>{step.name}" for step in job.steps), job.outputs


def test_what_read_a_removed_step_reads_its_source():
    job = job_with("a", "b", "c", {"name": "d", "from": "b"}, outputs={"x": "b", "y": "d"})

    assert flow(without_step(job, "b")) == ("data>a a>c a>d", {"x": "a", "y": "d"})


def test_the_step_after_a_removed_branch_stays_on_that_branch():
    job = job_with("a", {"name": "b", "from": "data"}, "c")

    assert flow(without_step(job, "b")) == ("data>a data>c", {})


def test_what_read_a_moved_pair_still_does():
    job = job_with("a", "b", "c", {"name": "d", "from": "b"}, outputs={"x": "b", "y": "d"})

    assert flow(with_step_moved(job, "b", up=True)) == ("data>b b>a a>c a>d", {"x": "a", "y": "d"})


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda job: without_step(job, "a"), "gives an output"),
        (lambda job: without_step(job.up_to("a"), "a"), "needs a step"),
        (lambda job: without_step(job.up_to("c"), "c"), "gives an output"),
        (lambda job: with_step_moved(job, "a", up=True), "first step already"),
        (lambda job: with_step_moved(job, "a", up=False), "branches at a"),
        (lambda job: with_step_moved(job, "c", up=True), "branches at b"),
    ],
)
def test_an_edit_that_would_change_what_an_output_is_made_of_is_refused(edit, message):
    job = job_with("a", "b", {"name": "c", "from": "a"}, outputs={"x": "a", "y": "c"})

    with pytest.raises(InputError, match=message):
        edit(job)


async def test_each_steps_rows_have_their_outcomes_and_the_files_lines(shop):
    job = read_job(Path("job.yaml"))
    with inspecting(job, Setup()) as inspection:
        found = [
            [(run.line, kind_of(run)) for run in placed(one, list(runs_in(one)), "orders.csv")]
            for one in (await inspection.results(job)).values()
        ]

    assert found[0][3:] == [(5, "changed"), (6, "set aside"), (7, "changed")]
    assert found[1] == [(2, "kept"), (3, "dropped"), (4, "kept"), (5, "kept"), (7, "kept")]
    assert found[2] == [(2, "kept"), (4, "kept"), (5, "dropped"), (7, "kept")]
    assert found[3] == [(None, "made"), (None, "made")]
