"""The real DataGenFlow and the stand-in, behind the same few calls."""

import asyncio
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx

from lib import workflow
from lib.errors import PipelineError
from opwright.datagenflow.host_python import find_python
from opwright.datagenflow.installing import install, pack_files
from opwright.datagenflow.templates import read_seeds, read_template
from opwright.sandbox.preflight import confinement_problem
from tests.helpers import ROOT

BLOCKS = [block.model_dump() for block in read_template("operator_write").blocks]
PACK = [*dict.fromkeys(block["type"] for block in BLOCKS), "OperatorReviewer", "RowReviewer"]
KEY = "sk-scripted-0123456789"


class RefusedError(Exception):
    """The host did not finish an execution."""


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(max(0.05, seconds / 1000))
    return value


def shipped(name):
    [seed] = read_seeds(ROOT / f"lib/templates/seeds/seed_{name}.json")
    return seed.metadata, [block.model_dump() for block in read_template(name).blocks]


def configured(position, **config):
    return [b | {"config": config} if n == position else b for n, b in enumerate(BLOCKS)]


class StandIn:
    def __init__(self, data):
        self.data = data

    def schemas(self):
        return {name: block.get_schema() for name, block in workflow.block_types().items()}

    def execute(self, seed, blocks=BLOCKS):
        try:
            return asyncio.run(workflow.Pipeline("test", blocks).execute(seed)).model_dump()
        except PipelineError as error:
            raise RefusedError(error.message) from None
        except Exception as error:
            raise RefusedError(str(error)) from None


class RealHost:
    """A copy of the checkout with the pack installed, on loopback. The checkout is not touched."""

    def __init__(self, checkout: Path, folder: Path):
        self.python = find_python(checkout)
        assert self.python, f"{checkout} has no .venv"
        self.home, self.data, self._engine = folder / "host", folder / "data", folder / "engine"
        self.log = folder / "host.log"
        self.data.mkdir()
        private = shutil.ignore_patterns(".*", "venv", "node_modules", "data", "user_blocks")
        shutil.copytree(checkout, self.home, ignore=private)
        # this source tree is under test, whichever Opwright the host's environment has
        shutil.copytree(ROOT / "opwright", self._engine / "opwright")
        for name in pack_files(3):
            (self.home / name).unlink(missing_ok=True)
        install(self.home)
        (self.home / "user_blocks").mkdir()
        shutil.copy(Path(__file__).with_name("probes.py"), self.home / "user_blocks")

    def start(self, outer):
        inherited = {
            name: value
            for name, value in outer.items()
            if not name.startswith(("OPWRIGHT_", "LANGFUSE_", "LLM_", "DATABASE_"))
            or name == "OPWRIGHT_HOME"
        }
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        environment = inherited | {
            "PYTHONPATH": str(self._engine),
            "OPWRIGHT_DATA_DIR": str(self.data),
            "OPWRIGHT_TIMEOUT": "4",
            "OPWRIGHT_ALLOW_UNCONFINED": "1" if confinement_problem() else "",
            # no model but those that the tests add
            "LLM_MODEL": "",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "RAGAS_DO_NOT_TRACK": "true",
        }
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [self.python, "-m", "uvicorn", "app:app", "--host=127.0.0.1", f"--port={port}"],
                cwd=self.home,
                env=environment,
                stdout=log,
                stderr=log,
            )
        # the server closes idle connections, so none is kept
        self.http = httpx.Client(
            base_url=self.url, timeout=300, trust_env=False, headers={"Connection": "close"}
        )

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return "Uvicorn running" in self.log.read_text()

        until(ready, 300)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def api(self, method, path, **request):
        return self.http.request(method, f"/api{path}", **request).raise_for_status().json()

    def use_model(self, model_name, endpoint, name="scripted"):
        fields = {"provider": "openai", "endpoint": endpoint, "api_key": KEY}
        self.api("POST", "/llm-models", json={"name": name, "model_name": model_name, **fields})
        self.api("PUT", f"/llm-models/{name}/default")

    def schemas(self):
        return {schema["type"]: schema for schema in self.api("GET", "/blocks")}

    def pipeline(self, blocks=BLOCKS):
        return self.api("POST", "/pipelines", json={"name": "test", "blocks": blocks})["id"]

    def execute(self, seed, blocks=BLOCKS):
        reply = self.http.post(f"/api/pipelines/{self.pipeline(blocks)}/execute", json=seed)
        if reply.is_error:
            raise RefusedError(reply.json()["error"])
        return reply.json()

    def start_job(self, *seeds, blocks=BLOCKS, pipeline=None):
        file = json.dumps([{"repetitions": 1, "metadata": seed} for seed in seeds])
        form = {
            "files": {"file": ("s.json", file)},
            "data": {"pipeline_id": pipeline or self.pipeline(blocks)},
        }
        return self.api("POST", "/generate", **form)["job_id"]

    def job(self, *seeds, blocks=BLOCKS, seconds=120):
        path = f"/jobs/{self.start_job(*seeds, blocks=blocks)}"
        until(lambda: self.api("GET", path)["status"] != "running", seconds)
        return self.api("GET", path)

    def records(self, job_id):
        return self.api("GET", "/records", params={"job_id": job_id, "limit": 1000})
