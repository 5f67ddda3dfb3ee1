"""All that is said to Ray. It runs in the process that `process.py` starts."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import pyarrow as pa
import ray
import ray.data
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from opwright.errors import CostLimitError, InputError, OpwrightError
from opwright.models.config import ModelConfig
from opwright.models.prices import Price
from opwright.models.spending import Bounds, Claim, Spending
from opwright.runner.cluster.parts import Part, Span, divide, lines_in, part_bytes
from opwright.runner.cluster.process import Connected, DriverRequest, Event, Spent, unreachable
from opwright.runner.cluster.stages import run_stages
from opwright.runner.cluster.task import NodeJob, node_problem, version_problem
from opwright.runner.summary import ApplyError
from opwright.text import count, cut

T = TypeVar("T")
R = TypeVar("R")
# Ray's default is to try without end, even a part that kills every worker
_RETRIES = 5
# rows pass through it only in a shuffle, and spill to disk from there
_OBJECT_STORE_BYTES = 200 << 20


def main() -> None:
    parent = Connection(int(sys.argv[1]))
    request = parent.recv()

    def stop_when_left() -> None:
        with suppress(EOFError, OSError):
            parent.recv()
        # Ray turns this into an exit once it has started, and before that it ends the process
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_when_left, daemon=True).start()
    last: OpwrightError | None = None
    try:
        for event in _run(request):
            parent.send(event)
    except OpwrightError as error:
        last = error
    except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
        last = ApplyError(f"Ray gave up: {cut(str(error), 800)}")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        ray.shutdown()
    parent.send(last)


def _run(request: DriverRequest) -> Iterator[Connected | Event]:
    _connect(request)
    yield Connected()
    node_job = request.node_job
    _check_nodes(node_job)
    if not ray.available_resources().get("CPU"):
        yield "The cluster has no free CPU. Waiting for one."
    workers = request.workers or max(1, int(ray.cluster_resources().get("CPU", 0)))
    if request.model:
        workers = min(workers, node_job.concurrency)
    if not (parts := request.parts):
        yield (parts := _divide(node_job, workers, bool(request.model)))
    todo = [(index, part) for index, part in enumerate(parts) if index not in request.finished]
    workers = min(workers, len(todo))
    yield f"Running {count(len(todo), 'part')} on up to {count(workers, 'Ray worker')}."
    node_job = node_job.shared_among(workers)
    if request.max_cost is not None:
        node_job = replace(node_job, spending=_SharedSpending(request.max_cost, request.spent))
    yield from run_stages(_RayData(request, workers), node_job, todo)
    if node_job.spending:
        yield Spent(node_job.spending.most_spent())


def _connect(request: DriverRequest) -> None:
    try:
        if request.address:
            ray.init(request.address, log_to_driver=False)
        else:
            ray.init(
                "local",
                num_cpus=request.workers,
                num_gpus=0,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
                log_to_driver=False,
            )
    except Exception as error:
        raise unreachable(request.address, cut(str(error.__cause__ or error), 600)) from None


def _check_nodes(node_job: NodeJob) -> None:
    # a local function travels as its code, so that it runs where Opwright is missing
    def version() -> str:
        try:
            return str(__import__("opwright").__version__)
        except ImportError:
            return ""

    for node, found in _on_each_node(version):
        if problem := version_problem(found, node_job.version):
            raise InputError(f"{node} {problem}")
    for node, problem in _on_each_node(node_problem, node_job.sizes, node_job.staging):
        if problem:
            raise InputError(f"{node} {problem}")


def _on_each_node(function: Callable[..., str], *arguments: Any) -> Iterator[tuple[str, str]]:
    task = ray.remote(function)
    asked = [
        (
            f"Node {node['NodeManagerHostname']} ({node['NodeManagerAddress']})",
            task.options(
                num_cpus=0,
                scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
            ).remote(*arguments),
        )
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    ]
    for name, answer in asked:
        # a node that has just left gets no parts either
        with suppress(ray.exceptions.TaskUnschedulableError):
            yield name, ray.get(answer)


def _divide(node_job: NodeJob, workers: int, uses_model: bool) -> list[Part]:
    def count_on_nodes(spans: list[Span]) -> list[int]:
        task = ray.remote(lines_in)
        return list(ray.get([task.remote(node_job.files[span.file], span) for span in spans]))

    total = sum(node_job.sizes[file.path] for file in node_job.files)
    return divide(node_job.files, part_bytes(total, workers, uses_model), count_on_nodes)


class _SharedSpending(Spending):
    """Stands in, on every worker, for one `Spending` that lives in an actor beside the driver."""

    def __init__(self, limit: float, spent: float) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        actor: Any = ray.remote(Spending)
        self._actor = actor.options(num_cpus=0, scheduling_strategy=here).remote(limit, spent)

    def claim(self, bounds: Bounds, price: Price) -> Claim | None:
        try:
            claim: Claim | None = ray.get(self._actor.claim.remote(bounds, price))
        # Ray has put its own traceback in the message
        except CostLimitError:
            raise self.reached() from None
        return claim

    def settle(self, claim: Claim, cost: float) -> None:
        ray.get(self._actor.settle.remote(claim, cost))

    def note(self, added_tokens: int, reply_tokens: int) -> None:
        self._actor.note.remote(added_tokens, reply_tokens)

    def most_spent(self) -> float:
        return float(ray.get(self._actor.most_spent.remote()))

    def reached(self) -> CostLimitError:
        error: CostLimitError = ray.get(self._actor.reached.remote())
        return error


class _RayData:
    """Ray's readers change values and fill in missing fields, so it only ever sees bytes."""

    def __init__(self, request: DriverRequest, workers: int) -> None:
        # Ray puts what a task's function holds in its stores, which may spill to disk; but a task's
        # small result stays in the memory of this process, and workers fetch it from there
        model = request.model and ray.remote(lambda same: same).remote(request.model)
        home = None if request.address else request.home

        def model_on_node() -> ModelConfig | None:
            if home:
                # a provider's credentials may lie there
                os.environ["HOME"] = home
            return ray.get(model) if model else None

        self._model_on_node = model_on_node
        pool = ray.data.TaskPoolStrategy(size=workers)
        self._options = {"compute": pool, "max_retries": _RETRIES}
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        # a slow model may well keep a part for longer than Ray's half an hour
        context.execution_no_progress_timeout_s = -1
        # this one runs as plain tasks, which need no CPU set aside, and are tried again
        context.shuffle_strategy = ray.data.context.ShuffleStrategy.SORT_SHUFFLE_PULL_BASED

    def each(self, work: Callable[[ModelConfig | None, T], R], items: list[T]) -> Iterator[R]:
        model_on_node = self._model_on_node

        def opwright_part(row: dict[str, bytes]) -> dict[str, bytes]:
            return {"result": pickle.dumps(work(model_on_node(), pickle.loads(row["item"])))}

        return _results(_dataset(items).map(opwright_part, **self._options))

    def shuffle(
        self,
        split: Callable[[T], dict[int, bytes]],
        items: list[T],
        gather: Callable[[ModelConfig | None, int, list[bytes]], R],
    ) -> Iterator[R]:
        model_on_node = self._model_on_node

        def opwright_split(batch: pa.Table) -> Iterator[pa.Table]:
            for item in batch["item"].to_pylist():
                shares = split(pickle.loads(item))
                contents = pa.array([*shares.values()], pa.large_binary())
                yield pa.table({"key": pa.array([*shares], pa.int64()), "content": contents})

        def opwright_gather(group: pa.Table) -> pa.Table:
            result = gather(model_on_node(), group["key"][0].as_py(), group["content"].to_pylist())
            return pa.table({"result": [pickle.dumps(result)]})

        options = self._options | {"batch_format": "pyarrow"}
        shares = _dataset(items).map_batches(opwright_split, batch_size=None, **options)
        return _results(shares.groupby("key").map_groups(opwright_gather, **options))


def _dataset(items: list[Any]) -> Any:
    rows = [{"item": pickle.dumps(item)} for item in items]
    return ray.data.from_items(rows, override_num_blocks=len(rows))


def _results(dataset: Any) -> Iterator[Any]:
    for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from map(pickle.loads, batch["result"].to_pylist())
