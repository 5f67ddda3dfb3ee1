"""How soon the page shows a large file: python -m benchmarks.ui [ROWS]"""

import csv
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pyarrow.json
import pyarrow.parquet
from playwright.sync_api import Page, sync_playwright

from benchmarks.review import make_row
from tests.web.serving import Server

SECONDS, TIMES_SMALL = 3.0, 2.0


def write_files(stem: Path, rows: int) -> None:
    chance, lines = random.Random(0), stem.with_suffix(".jsonl")
    with lines.open("w") as as_lines, stem.with_suffix(".csv").open("w", newline="") as as_csv:
        table = csv.DictWriter(as_csv, list(make_row(0, "map", chance)))
        table.writeheader()
        for number in range(rows):
            row = make_row(number, "map", chance)
            as_lines.write(json.dumps(row) + "\n")
            table.writerow(row)
    pyarrow.parquet.write_table(pyarrow.json.read_json(lines), stem.with_suffix(".parquet"))


def seconds_to_rows(page: Page, address: str) -> float:
    started = time.perf_counter()
    page.goto(address, wait_until="commit", timeout=0)
    page.locator("#rows tbody tr").last.wait_for()
    return time.perf_counter() - started


def measure(page: Page, folder: Path, ending: str, rows: int) -> bool:
    """Each round has a new server, which knows nothing of the files."""
    small, large = [], []
    for is_last in (False, False, True):
        server = Server(folder)
        page.goto(server.address)
        # the first file of a format pays for importing its reader
        large.append(seconds_to_rows(page, f"{server.origin}/data?file=large{ending}"))
        if is_last:
            started = time.perf_counter()
            page.get_by_role("heading", name=f"{rows:,} rows, 4 fields").wait_for(timeout=0)
            profiled = time.perf_counter() - started
            end = seconds_to_rows(page, f"{server.origin}/data?file=large{ending}&row={rows}")
            megabytes = psutil.Process(server.pid).memory_info().rss >> 20
        server.stop()
        server = Server(folder)
        page.goto(server.address)
        small.append(seconds_to_rows(page, f"{server.origin}/data?file=small{ending}"))
        server.stop()
    first = statistics.median(large)
    ratio = statistics.median(a / b for a, b in zip(large, small, strict=True))
    met = first < SECONDS and ratio <= TIMES_SMALL
    print(
        f"{ending:<9} first rows {first:.2f} s, {ratio:.2f} times a file of 100: "
        f"{'met' if met else 'MISSED'}. Profile {profiled:.1f} s, last row {end:.1f} s, "
        f"server {megabytes} MB"
    )
    return met


def main() -> int:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        folder = Path(name)
        write_files(folder / "small", 100)
        write_files(folder / "large", rows)
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        met = [measure(page, folder, ending, rows) for ending in (".jsonl", ".csv", ".parquet")]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
