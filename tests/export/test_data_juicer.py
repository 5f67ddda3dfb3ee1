"""Exports in the real Data-Juicer give the rows that Opwright gives. See .ci/data-juicer."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

import opwright
from opwright.export.rendering import export

PYTHON = os.environ.get("DATA_JUICER_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON,
    reason="DATA_JUICER_PYTHON names no Python with Data-Juicer; .ci/data-juicer makes one",
)
ROWS = [
    {"text": "No price. Same end.", "price": "n/a", "n": "1"},
    {"text": "Dr. Li paid. Same end.", "price": "$1,200", "n": "2"},
    {"text": "Too many.", "price": "3", "n": "9,000"},
    {"text": "Unreadable.", "price": "4", "n": "some"},
]


@pytest.mark.filterwarnings("ignore:row .* was set aside")
def test_every_base_runs_in_one_recipe(model, tmp_path):
    model.fallback = lambda prompt: "Short."
    # in batches of one, the first of which holds only a null
    steps = {
        "parse_number": {"batch_size": 1},
        "keep_in_range": {"input_key": "n"},
        "split_sentences": {"output_key": "text"},
        "dedup_exact": {},
        "llm_summarise": {
            "api_model": "m",
            "model_params": {"base_url": model.url, "api_key": "x"},
        },
    }
    for name in steps:
        export(name, "data-juicer", tmp_path / f"{name}.py", {}, {})
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    config = {
        "dataset_path": "in.jsonl",
        "export_path": "out/rows.jsonl",
        "np": 1,
        "open_monitor": False,
        "custom_operator_paths": [f"{name}.py" for name in steps],
        "process": [{f"exported_{name}": options} for name, options in steps.items()],
    }
    Path("recipe.yaml").write_text(yaml.safe_dump(config))
    # it installs whatever it misses, unless it is offline
    offline = dict.fromkeys(("UV_OFFLINE", "PIP_NO_INDEX", "HF_HUB_OFFLINE"), "1")
    environment = os.environ | offline | {"HOME": str(tmp_path), "PYTHONPATH": ""}
    command = [Path(PYTHON).with_name("dj-process"), "--config", "recipe.yaml"]

    done = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr[-3000:]
    expected = ROWS
    for name, options in steps.items():
        own = {key: value for key, value in options.items() if key.endswith("_key")}
        expected = list(opwright.load(name, **own)(expected))
    assert list(map(json.loads, Path("out/rows.jsonl").read_bytes().splitlines())) == expected
    assert len(expected) == 3
    [rejects] = Path("out").rglob("exported_keep_in_range.rejects.jsonl")
    assert json.loads(rejects.read_bytes())["reason"] == "'some' is not a number"
