"""Times sorts, groups, joins and dedups under --memory 512MB, against bare DuckDB.

    python -m benchmarks.tables [--rows N] [--formats parquet csv jsonl] [--work sort group ...]

Both sides run the same SQL on the same file, write the same format, and must give the same rows.
Bare DuckDB has 512 MB for its own use and every core. The library's operators do the same work.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import duckdb

import opwright

TARGETS = {"parquet": 1.5, "csv": 1.5, "jsonl": 2.0}
CUSTOMERS = 100_000
# two texts in 15 repeat an earlier one. A row is about 200 bytes as JSON
ROWS = """
    select range as id, 'g' || hash(range) % 1000 as "group",
        'c' || hash(range, 1) % {customers} as customer, (hash(range, 2) % 1000000)::int as value,
        repeat(md5(if(range % 5 = 4, range // 3, range)::varchar) || ' ', 4) as text
    from range({rows})
"""
BARE = """
import sys, duckdb
sql, rows, other, out, spill = sys.argv[1:]
connection = duckdb.connect(config={"memory_limit": "512MB", "temp_directory": spill})
connection.execute(f"create view rows as from '{rows}'; create view other as from '{other}'")
connection.execute(f"copy ({sql}) to '{out}'")
"""
OPERATOR = """
from opwright import TableOperator
class Query(TableOperator):
    def __init__(self, other="other.csv"):
        self.other = other
    def query(self):
        return {!r}
"""


class Work(NamedTuple):
    sql: str
    # the library's operator, with its options
    library: list[str]


WORK = {
    "sort": Work("select * from rows order by value::bigint, id::bigint", ["sort_rows"]),
    "group": Work(
        'select "group", count(*) as count, sum(value::bigint)::bigint as value_sum from rows'
        " group by all order by 1",
        ["aggregate_rows", "--set", "sum_of=value"],
    ),
    "join": Work(
        "select r.*, o.name from rows r join other o using (customer)",
        ["join_tables", "--set", "on=customer"],
    ),
    "dedup": Work(
        "select * from rows where id::bigint in (select min(id::bigint) from rows group by text)",
        ["dedup_exact"],
    ),
}


class FailedError(Exception):
    """With the end of what the command printed."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    # of the largest process
    megabytes: float


def cost_of(command: list[str]) -> Cost:
    started = time.perf_counter()
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            said.seek(0)
            raise FailedError(said.read().decode()[-2000:])
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def in_duckdb(sql: str) -> str:
    """In a process of its own, whose memory the timed ones do not inherit."""
    code = "import duckdb, sys; print(duckdb.connect().execute(sys.argv[1]).fetchall())"
    # a slow query would print its progress before its rows
    sql = f"set enable_progress_bar = false; {sql}"
    return subprocess.check_output([sys.executable, "-c", code, sql], text=True)


def digest(path: Path) -> str:
    """Of the rows, in any order."""
    return in_duckdb(f"select count(*), sum(hash(*columns(*))) from '{path}'")


def compare(name: str, data: Path, other: Path, rounds: int) -> bool:
    work, folder, target = WORK[name], data.parent, TARGETS[data.suffix[1:]]
    (folder / "query.py").write_text(OPERATOR.format(work.sql))
    side = ["--file", f"other={other}"] if name == "join" else []
    ours = {"table operator": [str(folder / "query.py")], work.library[0]: work.library}
    outs = {who: folder / f"{who}{data.suffix}" for who in ("bare DuckDB", *ours)}
    bare = [work.sql, data, other, outs["bare DuckDB"], folder / "spill"]
    commands = {"bare DuckDB": ["-c", BARE, *map(str, bare)]}
    for who, operator in ours.items():
        flags = ["--data", str(data), "--out", str(outs[who]), "--memory", "512MB", *side]
        commands[who] = ["-m", "opwright", "apply", *operator, *flags]
    costs: dict[str, list[Cost]] = {who: [] for who in commands}
    label = f"{data.suffix[1:]:<8}{name:<6}"
    for _ in range(rounds):
        for who in [*costs]:
            try:
                costs[who].append(cost_of([sys.executable, *commands[who]]))
            except FailedError as error:
                if who in ours or "OutOfMemory" not in str(error):
                    raise
                print(f"{label}{who:<15}ran out of memory")
                del costs[who]
    medians = {
        who: Cost(*map(statistics.median, zip(*own, strict=True))) for who, own in costs.items()
    }
    digests = {who: digest(outs[who]) for who in costs}
    base, met = medians.get("bare DuckDB"), len(set(digests.values())) == 1
    for who, cost in medians.items():
        line = f"{label}{who:<15}{cost.seconds:7.1f} s{cost.cpu_seconds:7.1f} CPU s"
        line += f"{cost.megabytes:6.0f} MB"
        if base and who in ours:
            ratio = cost.seconds / base.seconds
            line += f"{ratio:6.1f} times, {cost.cpu_seconds / base.cpu_seconds:.1f} in CPU"
            line += f"  target {target}: {'met' if ratio <= target else 'MISSED'}"
            met &= ratio <= target
        print(line if digests[who] == next(iter(digests.values())) else f"{line}  OTHER ROWS")
        outs[who].unlink()
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--formats", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--rounds", type=int, default=1)
    arguments, met = parser.parse_args(), True
    compileall.compile_dir(Path(opwright.__file__).parent, quiet=1)
    print(f"{arguments.rows:,} rows, DuckDB {duckdb.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        other = Path(folder, "other.csv")
        names = f"select 'c' || range as customer, 'n' || range as name from range({CUSTOMERS})"
        in_duckdb(f"copy ({names}) to '{other}'")
        for format in arguments.formats:
            data = Path(folder, f"rows.{format}")
            in_duckdb(f"copy ({ROWS.format(rows=arguments.rows, customers=CUSTOMERS)}) to '{data}'")
            for name in arguments.work:
                met &= compare(name, data, other, arguments.rounds)
            data.unlink()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
