"""Runs exports in the real DataFlow and AWEL. This is a script for their environment, not ours."""

import asyncio
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path

import pandas as pd
from dataflow.core import LLMServingABC
from dataflow.pipeline import PipelineABC
from dataflow.utils.registry import OPERATOR_REGISTRY
from dataflow.utils.storage import FileStorage
from dbgpt.core import LLMClient, ModelOutput
from dbgpt.core.awel import DAG, MapOperator, TransformStreamAbsOperator


class Serving(LLMServingABC):
    """Knows only the prompts it is given, and fails on others as DataFlow's client does."""

    def __init__(self, answers):
        self.answers, self.batches = answers, []

    def generate_from_input(self, user_inputs, system_prompt):
        self.batches.append(len(user_inputs))
        return [self.answers.get(f"{system_prompt}\n{prompt}".strip()) for prompt in user_inputs]

    def start_serving(self):
        pass

    def cleanup(self):
        pass


class Client(LLMClient):
    def __init__(self, answers):
        self.answers, self.waiting, self.most_at_once = answers, 0, 0

    async def generate(self, request, message_converter=None):
        self.waiting += 1
        self.most_at_once = max(self.most_at_once, self.waiting)
        await asyncio.sleep(0.01)
        self.waiting -= 1
        answer = self.answers.get("\n".join(m.content for m in request.messages).strip())
        return ModelOutput(error_code=int(answer is None), text=answer or "Connection error.")

    generate_stream = models = count_token = None


def load(step):
    spec = importlib.util.spec_from_file_location(step["name"], step["file"])
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def dataflow(job):
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in job["rows"]))
    storage = FileStorage("in.jsonl", cache_path="cache", file_name_prefix="out")
    serving, returned = Serving(job["answers"]), []
    classes = [getattr(load(step), step["name"]) for step in job["steps"]]

    class Pipeline(PipelineABC):
        def __init__(self):
            super().__init__()
            for cls, step in zip(classes, job["steps"], strict=True):
                assert OPERATOR_REGISTRY.get(step["name"]) is cls
                served = {"llm_serving": serving} if step["model"] else {}
                setattr(self, step["name"], cls(**served, **step.get("init", {})))

        def forward(self):
            for step in job["steps"]:
                run = getattr(self, step["name"]).run
                returned.append(run(storage=storage.step(), **step.get("run", {})))

    pipeline = Pipeline()
    if job.get("compile"):
        pipeline.compile()
    pipeline.forward()
    text = Path(f"cache/out_step{len(classes)}.jsonl").read_text(encoding="utf-8")
    delivered = FileStorage("in.jsonl").step().read("dict")
    return {
        "rows": [json.loads(line) for line in text.split("\n") if line],
        "delivered": [
            {k: None if pd.isna(v) is True else v for k, v in row.items()} for row in delivered
        ],
        "returned": returned,
        "batches": serving.batches,
        "descriptions": [[cls.get_desc("en"), cls.get_desc("zh")] for cls in classes],
    }


async def awel(job):
    client, kinds = Client(job["answers"]), []
    with DAG("test"):
        last = None
        for step in job["steps"]:
            module, name = load(step), step["name"]
            cls = getattr(module, name)
            kinds += [
                b.__name__ for b in (MapOperator, TransformStreamAbsOperator) if issubclass(cls, b)
            ]
            if not job.get("single"):
                last = last or getattr(module, f"{name}Source")()
                cls = cls if job.get("plain") else getattr(module, f"{name}Stream", cls)
            node = cls(*[client, "scripted"] * step["model"], **step.get("init", {}))
            last = last >> node if last else node
    before, runs = json.dumps(job["rows"]), []
    # a DAG can be called again, and keeps nothing from the first time
    for _ in range(2):
        if job.get("single"):
            runs.append([await last.call(row) for row in job["rows"]])
        else:
            runs.append([row async for row in await last.call_stream(job["rows"])])
    assert json.dumps(job["rows"]) == before, "the caller's rows changed"
    return {"rows": runs[0], "again": runs[1], "kinds": kinds, "at_once": client.most_at_once}


assert importlib.util.find_spec("opwright") is None, "this environment must not hold Opwright"
with os.fdopen(int(sys.argv[1]), "w") as replies:
    for line in sys.stdin:
        job = json.loads(line)
        try:
            result = dataflow(job) if job["target"] == "dataflow" else asyncio.run(awel(job))
        except Exception:
            result = {"error": traceback.format_exc()}
        print(json.dumps(result, default=str), file=replies, flush=True)
