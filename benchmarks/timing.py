"""Times whole processes side by side, in turns, since single timings vary by half."""

import compileall
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import opwright


def seconds_for(command: Sequence[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def compare(
    baseline: tuple[str, Sequence[str]],
    others: Mapping[str, tuple[Sequence[str], float | None]],
    rounds: int,
) -> bool:
    """Print each command's median ratio to the baseline. True when all meet their targets."""
    # as in an installed package; a checkout lacks them where PYTHONDONTWRITEBYTECODE is set
    compileall.compile_dir(Path(opwright.__file__).parent, quiet=1)
    name, command = baseline
    base: list[float] = []
    times: dict[str, list[float]] = {other: [] for other in others}
    for _ in range(rounds):
        base.append(seconds_for(command))
        for other, (other_command, _target) in others.items():
            times[other].append(seconds_for(other_command))
    print(f"{name:<28}{statistics.median(base):7.2f} s")
    met = True
    for other, (_, target) in others.items():
        ratio = statistics.median(t / b for t, b in zip(times[other], base, strict=True))
        verdict = (
            "" if target is None else f"target {target}: {'met' if ratio <= target else 'MISSED'}"
        )
        print(f"{other:<28}{statistics.median(times[other]):7.2f} s {ratio:6.2f} times   {verdict}")
        met &= target is None or ratio <= target
    return met
