"""Which files DuckDB may read itself: those in which it is sure to find the rows that we would."""

import glob
import os
from dataclasses import replace

from opwright.data.files import DataFile
from opwright.data.formats import BY_EXTENSION
from opwright.data.proofs import Claim, Prover, StoppedError
from opwright.errors import InputError
from opwright.operators.table_files import Files
from opwright.text import encodable

# with less, showing that takes longer than reading them ourselves
LEAST_BYTES = 1 << 20


def are_large(files: list[DataFile]) -> bool:
    return all(map(os.path.isfile, files)) and sum(map(os.path.getsize, files)) >= LEAST_BYTES


def for_duckdb(files: list[DataFile]) -> Files | None:
    """They must be files that can be read again."""
    if (claim := claim_for(files)) and (count := proved_count(claim, Prover())):
        return replace(claim.files, count=count)
    return None


def proved_count(claim: Claim, prover: Prover) -> int:
    """0 if the claim does not hold."""
    if not claim.proof:
        return claim.files.count
    total = 0
    for path in claim.files.paths:
        try:
            count = claim.proof(path, prover)
        except (OSError, StoppedError):
            return 0
        if not count:
            return 0
        total += count
    return total


def claim_for(files: list[DataFile]) -> Claim | None:
    """As far as a look at their ends tells."""
    paths = [str(file.path.resolve()) for file in files]
    endings = {file.path.suffix.lower() for file in files}
    # DuckDB would take such a name for a pattern
    if any(glob.escape(path) != path or encodable(path) != path for path in paths):
        return None
    if endings == {".parquet"}:
        BY_EXTENSION[".parquet"].require(files[0])
        from opwright.data import parquet_sql

        found = parquet_sql.for_duckdb(files, paths)
        return Claim(found) if found else None
    if not are_large(files):
        return None
    from opwright.data import csv_sql, json_sql

    try:
        if endings <= {".csv", ".tsv"}:
            return csv_sql.claim_for(files, paths)
        if endings <= {".jsonl", ".ndjson", ".json"}:
            return json_sql.claim_for(files, paths)
    except (InputError, OSError):
        # our reader will say what is wrong, when it gets there
        pass
    return None
