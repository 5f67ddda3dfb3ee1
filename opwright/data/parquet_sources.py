"""What a run's inputs say about the types of its Parquet output."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from opwright.data.arrow_scalars import is_text
from opwright.data.csv_files import USUAL_DELIMITERS
from opwright.data.declared import TYPES
from opwright.data.files import DataFile, extension
from opwright.data.parquet_reader import open_parquet, read_batches
from opwright.data.records import Record
from opwright.data.stated_columns import stated_columns
from opwright.data.xlsx_files import date_columns

# these describe columns one by one. Spark's note is left behind, since it would hide new columns
_KEPT_NOTES = (b"pandas", b"huggingface", b"geo")
_MAX_CATEGORIES = 1 << 15


class Sources:
    def __init__(self, inputs: list[DataFile]) -> None:
        self.inputs = inputs
        self._schemas: dict[DataFile, pa.Schema] = {}
        # of the data itself
        self.own = self._common_fields([file for file in inputs if not file.is_side_table])
        sides = self._common_fields([file for file in inputs if file.is_side_table])
        # what a join calls a side table's column whose name the data has too
        clashing = {f"other_{name}": name for name in sides.keys() & self.own.keys()}
        self._renamed = {
            new: name for new, name in clashing.items() if new not in sides and new not in self.own
        }
        renamed = {new: sides[name].with_name(new) for new, name in self._renamed.items()}
        self.fields = renamed | sides | self.own

    def _common_fields(self, files: list[DataFile]) -> dict[str, pa.Field]:
        found: dict[str, list[pa.Field]] = {}
        for file in files:
            for field in self._fields_of(file):
                found.setdefault(field.name, []).append(field)
        return {name: _common(fields) for name, fields in found.items()}

    def _fields_of(self, file: DataFile) -> list[pa.Field]:
        if extension(file.path) == ".parquet":
            with open_parquet(file) as opened:
                self._schemas[file] = opened.schema_arrow
            return list(self._schemas[file])
        is_csv = extension(file.path) in USUAL_DELIMITERS
        named = dict.fromkeys(stated_columns(file), "string") if is_csv else date_columns(file)
        named |= {name: TYPES[kind].arrow for name, kind in file.types}
        return [pa.field(name, pa.type_for_alias(alias)) for name, alias in named.items()]

    def notes(self, schema: pa.Schema) -> dict[bytes, bytes] | None:
        """The files' own metadata, as long as the columns that it describes are as they were."""
        now = {field.name: field.type for field in schema}
        found = [s.metadata or {} for file, s in self._schemas.items() if not file.is_side_table]
        if not found or any(now.get(name) != field.type for name, field in self.own.items()):
            return None
        first, *others = found
        shared = (key for key in _KEPT_NOTES if all(o.get(key) == first.get(key) for o in others))
        notes = {key: first[key] for key in shared if key in first}
        if now.keys() != self.own.keys() and not _has_plain_names(notes.get(b"pandas", b"")):
            notes.pop(b"pandas", None)
        return notes or None

    def categories(self, name: str) -> dict[str, int] | None:
        """Of a column that is a dictionary of a few texts, each with its index."""
        type = self.fields[name].type
        if not (pa.types.is_dictionary(type) and is_text(type.value_type)):
            return None
        found: dict[str, int] = {}
        for file, column in self._having(name):
            with open_parquet(file) as opened:
                for batch in opened.iter_batches(columns=[column], use_threads=False):
                    for text in batch[column].cast(type).dictionary.to_pylist():
                        found.setdefault(text, len(found))
                    if len(found) > min(_MAX_CATEGORIES, 1 << type.index_type.bit_width - 1):
                        return None
        return found

    def strike_off(self, name: str, hashes: list[set[int]]) -> None:
        """Take from each set the values that the column holds, reading no further than needed."""
        for file, column in self._having(name):
            for item in (item for batch in read_batches(file, [column]) for item in batch.items()):
                if not any(hashes):
                    return
                if isinstance(item, Record):
                    met = set(map(hash, _single_values(item.row)))
                    for waiting in hashes:
                        waiting -= met

    def _having(self, name: str) -> list[tuple[DataFile, str]]:
        """Each file, with the column's name in it."""
        column, in_side_table = self._renamed.get(name, name), name not in self.own
        files = (file for file, schema in self._schemas.items() if column in schema.names)
        return [(file, column) for file in files if file.is_side_table == in_side_table]


def _common(fields: list[pa.Field]) -> pa.Field:
    with suppress(pa.ArrowException):
        schemas = [pa.schema([field]) for field in fields]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    return pa.field(fields[0].name, pa.null())


def _has_plain_names(pandas_note: bytes) -> bool:
    """If not, pandas would try to read a new column's name as a number or a tuple."""
    with suppress(ValueError, LookupError, TypeError):
        levels = json.loads(pandas_note)["column_indexes"]
        return [level["pandas_type"] for level in levels] in ([], ["unicode"])
    return False


def _single_values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _single_values(inner)
    else:
        yield value
