import json
from pathlib import Path

import pytest
import yaml

import opwright
from lib.blocks.builtin.job_planner import JobPlanner
from opwright import InputError
from tests.helpers import RIGHT, ROOT, ROWS, command, jsonl
from tests.jobs.shop import outline
from tests.scripted import fenced

LOWER = outline({"name": "lower", "does": "Put text in lower case", "use": "lower_text"})
COUNT = outline({"name": "count", "does": "Add n, the words in text", "method": "map"})


@pytest.fixture
def data(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


def says_in_turn(llm, *replies):
    answers = []
    for reply in replies:
        llm.says(reply)
        answers.append(llm.acompletion.return_value)
    llm.acompletion.side_effect = answers


async def test_it_plans_through_the_hosts_model_and_the_record_holds_the_job(context, llm):
    says_in_turn(llm, COUNT, fenced(RIGHT))
    seed = context()
    output = await JobPlanner(model="big", temperature="0.5").execute(seed)
    again = await JobPlanner(model="big", temperature="0.5").execute(seed)

    assert output["assistant"].startswith("RAN: count the words\n")
    assert "1. count: ran, 3 in, 3 out" in output["assistant"] and output["job_path"] is None
    assert set(output) == {*JobPlanner.outputs, "_usage"} and output["questions"]
    assert (output["_usage"]["input_tokens"], again["_usage"]["input_tokens"]) == (20, 0)
    assert llm.acompletion.call_args.kwargs["temperature"] == 0.5
    llm.manager.get_llm_model.assert_awaited_with("big")
    Path("steps").mkdir()
    for name, text in output["job_files"].items():
        Path(name).write_text(text)
    assert [row["n"] for row in await opwright.aapply("job.yaml", ROWS)] == [2, 1, 4]


async def test_it_is_saved_under_the_data_folder_and_replaces_nothing(context, llm, data):
    llm.says(LOWER)
    jsonl(data / "rows.jsonl", ROWS)
    (data / "job.yaml").write_text("someone else's")
    seed = context(samples=None, json_file="rows.jsonl", output_path="job.yaml")
    output = await JobPlanner().execute(seed)

    assert output["job_path"] == "job_2.yaml" and "saved as job_2.yaml" in output["assistant"]
    assert (data / "job.yaml").read_text() == "someone else's"
    assert yaml.safe_load((data / "job_2.yaml").read_text())["data"] == "rows.jsonl"


async def test_a_model_that_fails_midway_leaves_a_record_with_its_tokens(context, llm):
    says_in_turn(llm, COUNT, "", "")
    output = await JobPlanner().execute(context())

    assert output["assistant"].startswith("STOPPED EARLY") and "empty reply" in output["error"]
    assert (output["success"], output["_usage"]["input_tokens"]) == (False, 30)


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"output_path": "../job.yaml"}, "must lie under"),
        ({"output_path": "linked/job.yaml"}, "steps beside output_path must lie under"),
        ({"output_path": "job.yaml", "tables": {"t": "../outside.jsonl"}}, "must lie under"),
        ({"expect": "../outside.jsonl"}, "must lie under"),
        ({"output_path": "job.py"}, "must end in .yaml"),
        ({"tables": {"t": "t.csv"}}, "Give output_path"),
        ({"samples": None}, "real rows"),
        ({"target": 7}, "needs a target"),
        ({"verdict": "good"}, "Rename verdict"),
    ],
)
async def test_a_bad_seed_costs_no_token(context, llm, data, fields, message):
    jsonl(data.parent / "outside.jsonl", ROWS)
    (data / "linked").mkdir()
    (data / "linked/steps").symlink_to(data.parent)

    with pytest.raises(InputError, match=message):
        await JobPlanner().execute(context(**fields))
    llm.acompletion.assert_not_called()


@pytest.mark.parametrize("name", ["job_plan", "job_run"])
def test_a_template_holds_the_same_seed_as_its_file(name):
    template = yaml.safe_load((ROOT / f"lib/templates/{name}.yaml").read_text())
    seeds = json.loads((ROOT / f"lib/templates/seeds/seed_{name}.json").read_text())

    assert template["description"] and template["example_seed"] == seeds


def test_at_a_terminal_the_commands_for_jobs_are_named():
    done = command("run", "job_run", "--seeds", ROOT / "lib/templates/seeds/seed_job_run.json")

    assert done.returncode == 2 and "`opwright apply`" in done.stderr
