"""Plans PrepBench's jobs from their requests and tables, and scores them with its own judge.

    python -m benchmarks.prepbench CHECKOUT OUT CASE...

CHECKOUT is a copy of TsinghuaDatabaseGroup/prepbench. The model is the configured one, and it sees
no expected table. A case that has a result in OUT is not run again.
"""

import argparse
import asyncio
import importlib
import json
import sys
from pathlib import Path
from typing import Any

import opwright


async def run_case(checkout: Path, folder: Path, turns: asyncio.Semaphore) -> dict[str, Any]:
    saved, case = folder / "result.json", checkout / "data" / folder.name
    if saved.exists():
        return dict(json.loads(saved.read_text()))
    data, *others = sorted((case / "inputs").iterdir())
    request, job = (case / "query_full.md").read_text(encoding="utf-8"), folder / "job.yaml"
    async with turns:
        files: dict[str, Any] = {path.stem: path for path in others}
        result = await opwright.aplan(request, data, out=job, files=files)
    is_right, problem = False, result.error
    if job.exists():
        await opwright.aapply(job, data, folder / "solution" / "output_01.csv")
        judge = importlib.import_module("evaluate.core").evaluate
        is_right, problem = judge(
            str(checkout / "src/evaluate/gt" / folder.name), str(folder / "solution")
        )
    outcome = {
        "case": folder.name,
        "right": is_right,
        "verdict": result.verdict,
        "steps": len(result.job_steps),
        "calls": result.usage.calls,
        "problem": problem,
    }
    saved.write_text(json.dumps(outcome, default=str))
    return outcome


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("cases", nargs="+", metavar="CASE", help="a number, like 001")
    parser.add_argument("--at-once", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.checkout / "src"))
    turns = asyncio.Semaphore(arguments.at_once)
    folders = [arguments.out / f"case_{number}" for number in arguments.cases]
    runs = (run_case(arguments.checkout, folder, turns) for folder in folders)
    outcomes = await asyncio.gather(*runs, return_exceptions=True)
    for folder, outcome in zip(folders, outcomes, strict=True):
        print(folder.name, repr(outcome)[:400])
    finished = [outcome for outcome in outcomes if isinstance(outcome, dict)]
    right, calls = (sum(outcome[name] for outcome in finished) for name in ("right", "calls"))
    print(f"{right} of {len(folders)} right, in {calls / max(len(finished), 1):.1f} calls each")


if __name__ == "__main__":
    asyncio.run(main())
