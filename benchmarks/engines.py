"""The local engine beside Ray, on one machine: .ci/isolated PYTHON -m benchmarks.engines"""

import hashlib
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.apply import apply, make_rows
from benchmarks.timing import seconds_for
from tests.cluster.isolation import why_not_ray

SIZES, ROUNDS = (1, 3_000_000), 3


def checksum(files: list[Path]) -> str:
    found = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                found.update(block)
    return found.hexdigest()


def measure(folder: Path, rows: int) -> tuple[float, float]:
    """Median seconds, of the local engine and of Ray, timed in turns."""
    data, whole, parts = (
        make_rows(folder / "rows.jsonl", rows),
        folder / "out.jsonl",
        folder / "ray",
    )
    local, ray = apply("map", data), apply("map", data, "--engine", "ray", "--out", str(parts))
    pairs = []
    for _ in range(ROUNDS):
        whole.unlink(missing_ok=True)
        shutil.rmtree(parts, ignore_errors=True)
        pairs.append((seconds_for(local), seconds_for(ray)))
    if checksum([whole]) != checksum(sorted(parts.glob("part-*.jsonl"))):
        raise SystemExit("the two engines wrote different bytes")
    here, there = (statistics.median(times) for times in zip(*pairs, strict=True))
    each = ", ".join(f"{a:.1f}/{b:.1f}" for a, b in pairs)
    megabytes = data.stat().st_size / 1e6
    print(f"{rows:>9,} rows {megabytes:5.0f} MB: local {here:.1f} s, Ray {there:.1f} s ({each})")
    return here, there


def main() -> None:
    if problem := why_not_ray():
        sys.exit(f"{problem}\n{__doc__}")
    with tempfile.TemporaryDirectory() as name:
        os.environ["OPWRIGHT_HOME"] = name
        (local_start, ray_start), (local, ray) = (measure(Path(name), rows) for rows in SIZES)
    local, ray, rows = local - local_start, ray - ray_start, SIZES[-1]
    print(f"once started: local {rows / local:,.0f} rows a second, Ray {rows / ray:,.0f}")
    # reckoned, not measured: it supposes that each machine adds its whole rate
    for machines in (2, 4, 16):
        if (saved := local - ray / machines) <= 0:
            print(f"{machines} such machines: Ray never pays")
            continue
        share = (ray_start - local_start) / saved
        print(
            f"{machines} such machines: Ray would pay from {share * rows:,.0f} rows, "
            f"or {share * local:.0f} s of local work"
        )


if __name__ == "__main__":
    main()
