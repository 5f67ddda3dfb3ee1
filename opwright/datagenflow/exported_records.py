"""`opwright save`: a record in DataGenFlow's export becomes an operator with its notes."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from opwright.data.readers import read_rows
from opwright.datagenflow import seeds
from opwright.datagenflow.adapter import session_for
from opwright.datagenflow.paths import DATA_DIR
from opwright.datagenflow.record import Record, read_record, restore
from opwright.datagenflow.saving import is_free, save_at
from opwright.errors import InputError
from opwright.sandbox.limits import Limits
from opwright.storage import require_operator_path, require_unused
from opwright.store.saved import notes_path

_LISTED = 20


class Exported(BaseModel):
    id: int
    metadata: dict[str, Any]
    accumulated_state: dict[str, Any]

    @property
    def state(self) -> dict[str, Any]:
        both = self.metadata | self.accumulated_state
        return {name: value for name, value in both.items() if value is not None and value != ""}

    def __str__(self) -> str:
        request = seeds.in_short(str(self.state.get("target", "")))
        return f"{self.id}: {self.state.get('verdict', 'untested')}, {request}"


def save_record(export: Path, number: int | None, out: Path) -> tuple[Exported, Record]:
    require_unused([require_operator_path(out), notes_path(out)], [export])
    chosen = _choose(export, number)
    record = read_record(chosen.state)
    if not record.success:
        raise InputError(
            f"Record {chosen.id} is {record.verdict}, and only an operator that passed is saved. "
            "Mend its seed, and run it again."
        )
    session = session_for(_seed_here(chosen.state), Limits())
    restore(session, record, trust_verdict=True)
    session.context.chat.private = bool(record.write_state and record.write_state.private)
    if not is_free(session, out):
        raise InputError(f"{out} or its notes hold something else. Give --out another name.")
    save_at(session, out)
    return chosen, record


def _choose(export: Path, number: int | None) -> Exported:
    try:
        records = [Exported.model_validate(row) for _, row in read_rows(export)]
    except ValidationError:
        raise InputError(
            f"{export} is not an export of DataGenFlow. Choose Export All under Review."
        ) from None
    records = [record for record in records if "operator_code" in record.state]
    if not records:
        raise InputError(f"{export} holds no operator. Export the records of Operator Write.")
    found = [record for record in records if number in (None, record.id)]
    if len(found) == 1:
        return found[0]
    problem = "several operators" if number is None else f"no operator in a record {number}"
    newest = sorted(records, key=lambda record: -record.id)[:_LISTED]
    listed = "".join(f"\n  {record}" for record in newest)
    raise InputError(f"{export} holds {problem}. Choose one with --id. The newest are:{listed}")


def _seed_here(state: dict[str, Any]) -> dict[str, Any]:
    """Its paths are the server's. The notes can do without the data, but not without the rest."""
    seed = seeds.with_usual_names(state)
    seed.pop("output_path", None)
    if os.environ.get(DATA_DIR):
        return seed
    seed.pop("json_file", None)
    tables = seed.get("tables")
    given = [seed.get("examples"), *(tables.values() if isinstance(tables, dict) else ())]
    if path := next((each for each in given if isinstance(each, str)), None):
        raise InputError(
            f"The seed names the server's file {seeds.in_short(path)}. Set {DATA_DIR} to the "
            "server's data folder, or to a copy of it."
        )
    return seed
