"""SQL that reads and writes Parquet as our reader and writer do, for the types where it can.

A query must see the same columns as in its check, where the rows came as JSON. So a date, a
timestamp and a decimal are text to it.
"""

import base64
from contextlib import closing
from typing import NamedTuple

import pyarrow as pa
from pyarrow import types

from opwright.data.arrow_scalars import is_text
from opwright.data.arrow_values import ABSENT, WHOLE, is_marked
from opwright.data.files import DataFile
from opwright.data.parquet_reader import open_parquet
from opwright.data.parquet_sources import Sources
from opwright.data.readers import Record, read_file
from opwright.operators.sql.survey import MOST_COLUMNS
from opwright.operators.sql.tables import Layout, sql_list, sql_name, sql_text
from opwright.operators.table_files import Files

_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INTEGER", 64: "BIGINT"}
_TIMESTAMPS = {"ms": "TIMESTAMP_MS", "us": "TIMESTAMP", "ns": "TIMESTAMP_NS"}
# the type that a result's column has once it is JSON
_IN_JSON = dict.fromkeys([*_INTEGERS.values(), "HUGEINT"], "BIGINT") | {"DATE": "VARCHAR"}
_PLAIN = {"BIGINT": pa.int64(), "DOUBLE": pa.float64(), "VARCHAR": pa.string()}
_PLAIN |= {"BOOLEAN": pa.bool_()}
# DuckDB holds a whole group in memory, and does not spill it
_ROWS_A_GROUP = 32_768


class _Mapping(NamedTuple):
    # DuckDB's type for the column in the file, and the type that a query sees
    stored: str
    seen: str
    # from the one to the other, with {0} for the value
    reading: str = ""

    def read(self, value: str) -> str:
        return self.reading.format(value) if self.reading else f"cast({value} as {self.seen})"


def for_duckdb(files: list[DataFile], paths: list[str]) -> Files | None:
    schemas, count, size = [], 0, 0
    for file in files:
        with open_parquet(file) as opened:
            metadata = opened.metadata
            if any(column.physical_type == "INT96" for column in opened.schema):
                return None
            schemas.append(opened.schema_arrow)
        count += metadata.num_rows
        size += sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    schema = schemas[0]
    found = {field.name: mapping for field in schema if (mapping := _for_reading(field))}
    if not (count and 0 < len(found) == len(schema) <= MOST_COLUMNS):
        return None
    if not all(schema.equals(other) and all(map(_for_reading, other)) for other in schemas):
        return None
    if not _reads_only(files[0], schema.names):
        return None
    seen = {name: mapping.seen for name, mapping in found.items()}
    values = [f"{mapping.read(f'c{at}')} as v{at}" for at, mapping in enumerate(found.values())]
    stored = ", ".join(f"c{at}" for at in range(len(values)))
    # a file's least and greatest floats leave NaN out, and DuckDB would trust them
    options = "hive_partitioning = false, can_have_nan = true"
    reader = f"read_parquet({sql_list(paths)}, {options}) stored({stored})"
    query = f"select {', '.join(values)} from {reader}"
    return Files(paths, count, size + 16 * count * len(schema), seen, query)


def layout_for(columns: dict[str, str], inputs: list[DataFile]) -> Layout | None:
    """Each field keeps its type from the inputs. The SQL fails if a value does not fit that."""
    sources, fields, values = Sources(inputs), [], []
    # DuckDB would rename these
    if "" in columns or len({name.lower() for name in columns}) < len(columns):
        return None
    for at, (name, kind) in enumerate(columns.items()):
        seen = _IN_JSON.get(kind, kind)
        field = sources.fields.get(name)
        # text that the query has cast says nothing of the new type
        if field is None or (is_text(field.type) and seen != "VARCHAR"):
            field = pa.field(name, _PLAIN.get(seen, pa.null()))
        mapping = _mapping(field)
        if not (mapping and mapping.seen == seen and field.nullable):
            return None
        given = f"cast(c{at} as {seen})"
        value = f"cast({given} as {mapping.stored})"
        if mapping.stored != seen:
            changes = f"{mapping.read(value)} is distinct from {given}"
            value = f"if({changes}, error('The value does not fit.'), {value})"
        fields.append(field)
        # where DuckDB can prove that there is no null it writes the column as required, and the
        # schema would then depend on the rows
        values.append(f"if(random() < 2, {value}, null) as {sql_name(name)}")
    notes = sources.notes(pa.schema(fields)) or {}
    schema = base64.b64encode(pa.schema(fields, notes).serialize())
    pairs = ", ".join(
        f"{sql_text(key.decode())}: from_base64('{base64.b64encode(note).decode()}')"
        for key, note in (notes | {b"ARROW:schema": schema}).items()
    )
    return Layout(
        values, f"format parquet, row_group_size {_ROWS_A_GROUP}, kv_metadata {{{pairs}}}"
    )


def _reads_only(file: DataFile, names: list[str]) -> bool:
    """Whether our reader gives just these fields, and none from the file's place."""
    with closing(item for item in read_file(file)) as items:
        first = next(items, None)
    return isinstance(first, Record) and list(first.row) == names


def _for_reading(field: pa.Field) -> _Mapping | None:
    if types.is_dictionary(field.type):
        return _mapping(field.with_type(field.type.value_type))
    return _mapping(field)


def _mapping(field: pa.Field) -> _Mapping | None:
    type = field.type
    if is_marked(field, ABSENT) or is_marked(field, WHOLE):
        return None
    if is_text(type):
        return _Mapping("VARCHAR", "VARCHAR")
    if types.is_boolean(type):
        return _Mapping("BOOLEAN", "BOOLEAN")
    if types.is_integer(type) and type != pa.uint64():
        sign = "" if types.is_signed_integer(type) else "U"
        return _Mapping(sign + _INTEGERS[type.bit_width], "BIGINT")
    if type in (pa.float32(), pa.float64()):
        return _Mapping("FLOAT" if type == pa.float32() else "DOUBLE", "DOUBLE")
    if type == pa.date32():
        return _Mapping("DATE", "VARCHAR")
    # with no digit before the point, DuckDB writes .5
    if types.is_decimal128(type) and 0 <= type.scale < type.precision:
        return _Mapping(f"DECIMAL({type.precision}, {type.scale})", "VARCHAR")
    if types.is_timestamp(type):
        return _timestamp(type)
    if types.is_list(type) or types.is_large_list(type):
        item = _mapping(type.value_field)
        if item and not item.reading and type.value_field.nullable:
            return _Mapping(f"{item.stored}[]", f"{item.seen}[]")
    return None


def _timestamp(type: pa.DataType) -> _Mapping | None:
    """In ISO 8601, with no fraction or one of six digits, or of nine where it needs them."""
    if type.tz is None and type.unit in _TIMESTAMPS:
        stored, value, zone = _TIMESTAMPS[type.unit], "{0}", ""
    elif (type.tz, type.unit) == ("UTC", "us"):
        stored, value, zone = "TIMESTAMPTZ", "make_timestamp(epoch_us({0}))", " || '+00:00'"
    else:
        return None
    if type.unit == "ns":
        text = f"regexp_replace(strftime({value}, '%Y-%m-%dT%H:%M:%S.%n'), '000$', '')"
    else:
        text = f"strftime({value}::timestamp, '%Y-%m-%dT%H:%M:%S.%f')"
    return _Mapping(stored, "VARCHAR", rf"(regexp_replace({text}, '\.000000$', ''){zone})")
