"""`apply` beside a bare loop: python -m benchmarks.apply speed|scale|model"""

import argparse
import filecmp
import json
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.timing import compare
from tests.scripted import ScriptedModel

HERE = Path(__file__).parent
ONE_LINE = "from opwright import {0}\nclass Op({0}):\n    def {1}(self, row):\n        return {2}\n"
ASK_IN_BATCHES = """
from itertools import islice
from opwright import StreamOperator
class Op(StreamOperator):
    def transform(self, rows):
        rows = iter(rows)
        while batch := list(islice(rows, 1000)):
            answers = self.llm_serving.generate_from_input([row["text"] for row in batch])
            yield from ({**row, "a": answer} for row, answer in zip(batch, answers))
"""
OPERATORS = {
    "map": ONE_LINE.format("MapOperator", "map", "{'n': len(row['text'])}"),
    "filter": ONE_LINE.format("FilterOperator", "keep", "len(row['text']) >= 200"),
    "ask": ONE_LINE.format("MapOperator", "map", "{'a': self.llm_serving.generate(row['text'])}"),
    "ask_in_batches": ASK_IN_BATCHES,
}


def make_rows(path: Path, rows: int) -> Path:
    """About 300 bytes a row."""
    chance = random.Random(0)
    words = [
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(5000)
    ]
    texts = [" ".join(chance.choices(words, k=chance.randint(15, 50))) for _ in range(10_000)]
    with path.open("w") as file:
        for n in range(rows):
            meta = f'"url":"https://example.org/page/{n}","lang":"en","score":{n % 997 / 997:.3}'
            file.write(f'{{"id":{n},"text":"{texts[n % 10_000]}",{meta}}}\n')
    return path


def apply(kind: str, data: Path, *more: str) -> list[str]:
    operator = data.with_name(f"{kind}.py")
    operator.write_text(OPERATORS[kind])
    files = ["--data", str(data), "--out", str(data.with_name("out.jsonl"))]
    return [sys.executable, "-m", "opwright", "apply", str(operator), *files, *more]


def speed(folder: Path, peers_python: str | None) -> bool:
    data, bare_out, met = make_rows(folder / "rows.jsonl", 1_000_000), folder / "bare.jsonl", True
    print(f"1,000,000 rows, {data.stat().st_size / 1e6:.0f} MB")
    for kind in ("map", "filter"):
        bare = [sys.executable, str(HERE / "bare_loop.py"), kind, str(data), str(bare_out)]
        others: dict[str, tuple[list[str], float | None]] = {
            f"apply, {kind}": (apply(kind, data), 1.0)
        }
        met &= compare((f"bare loop, {kind}", bare), others, rounds=5)
        if not filecmp.cmp(bare_out, folder / "out.jsonl", shallow=False):
            raise SystemExit("apply and the bare loop wrote different bytes")
        if peers_python and kind == "map":
            peer = [peers_python, str(HERE / "peers.py")]
            tools = {
                t: ([*peer, t, str(data), f"{folder}/{t}"], None) for t in ("dataflow", "datatrove")
            }
            compare(("bare loop, map", bare), tools, rounds=1)
    return met


def watched(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak of the resident megabytes of all its processes together."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (run, *run.children(True))))
            time.sleep(0.05)
    if run.returncode:
        raise SystemExit("apply failed")
    return time.perf_counter() - started, peak / 1e6


def scale(folder: Path) -> bool:
    small, large = (make_rows(folder / f"{n}.jsonl", n) for n in (1_000_000, 10_000_000))
    met = True
    for kind in ("map", "filter"):
        runs = []
        for data in (small, large, small, small):
            (folder / "out.jsonl").unlink(missing_ok=True)
            runs.append(watched(apply(kind, data)))
        seconds, megabytes = runs.pop(1)
        base, peak = statistics.median(s for s, _ in runs), max(m for _, m in runs)
        print(
            f"{kind}: 1M rows {base:.1f} s, {peak:.0f} MB; 10M rows {seconds:.1f} s, "
            f"{megabytes:.0f} MB; {seconds / base:.1f} times (targets: 250 MB, 11 times)"
        )
        met &= max(peak, megabytes) < 250 and seconds / base <= 11
    return met


def model(folder: Path) -> bool:
    met = [calls(folder, kind) for kind in ("ask", "ask_in_batches")]
    return all(met)


def calls(folder: Path, kind: str, rows: int = 6000) -> bool:
    server, arrivals = ScriptedModel(keep_alive=True), list[float]()

    def answer(_: str) -> str:
        arrivals.append(time.perf_counter())
        time.sleep(0.2)
        return "fine"

    server.fallback = answer
    flags = ["--concurrency", "16", "--model", "scripted", "--api-base", server.url, "--json"]
    started = time.perf_counter()
    summary = json.loads(
        subprocess.check_output(apply(kind, make_rows(folder / "in.jsonl", rows), *flags))
    )
    whole = summary["rows_out"] / (time.perf_counter() - started)
    running = rows / (arrivals[-1] + 0.2 - arrivals[0])
    print(
        f"{kind}, {rows} rows: {whole:.1f} a second ({whole / 80:.0%} of 80) for the whole "
        f"process, {running:.1f} ({running / 80:.0%}) from the first call (target: 95%)"
    )
    return bool(running >= 0.95 * 80)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "scale", "model"])
    parser.add_argument("--peers-python", help="a Python that has open-dataflow and datatrove")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["OPWRIGHT_HOME"] = name
        if arguments.what == "speed":
            return int(not speed(Path(name), arguments.peers_python))
        return int(not {"scale": scale, "model": model}[arguments.what](Path(name)))


if __name__ == "__main__":
    sys.exit(main())
