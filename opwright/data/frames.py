"""Rows back into the kind of frame that they came from: pandas, Polars, Arrow or a dataset.

A column whose values the input had is taken from the input itself, and so keeps its type.
"""

import importlib
import json
from collections.abc import Sequence
from typing import Any

from opwright.data.objects import field_name, index_fields, package_of
from opwright.data.readers import read_rows
from opwright.operators.contract import Row
from opwright.text import canonical

# for each row, its place in the frame from 0, or None if a step made it
Origins = Sequence[int | None]
# for each field, the places in the frame's own column that hold its values, or else those values
Columns = dict[str, tuple[list[int] | None, list[Any]]]


def is_frame(data: object) -> bool:
    names = {
        "pandas": "DataFrame",
        "polars": "DataFrame",
        "pyarrow": "Table",
        "datasets": "Dataset",
    }
    return any(names.get(package_of(cls)) == cls.__name__ for cls in type(data).__mro__)


def frame_like(frame: Any, rows: list[Row], origins: Origins) -> Any:
    given = [row for _, row in read_rows(frame)]
    own = given[0] if given else {}
    # an empty result still has the frame's columns
    names = dict.fromkeys(name for row in rows or [own] for name in row)
    columns: Columns = {}
    for name in names:
        values = [row.get(name) for row in rows]
        places = _places(values, [row[name] for row in given], origins) if name in own else None
        columns[name] = places, values
    if not given and not rows:
        return frame
    package = next(filter(_MAKERS.__contains__, map(package_of, type(frame).__mro__)))
    return _MAKERS[package](frame, columns, origins)


def _places(values: list[Any], held: list[Any], origins: Origins) -> list[int] | None:
    wanted, texts = list(map(canonical, values)), list(map(canonical, held))
    first = {text: place for place, text in reversed(list(enumerate(texts)))}
    places = []
    for text, origin in zip(wanted, origins, strict=True):
        if origin is not None and texts[origin] == text:
            places.append(origin)
        elif text in first:
            places.append(first[text])
        else:
            return None
    return places


def _pandas(frame: Any, columns: Columns, origins: Origins) -> Any:
    pandas = importlib.import_module("pandas")
    levels = index_fields(frame)
    flat = frame.reset_index(levels) if levels else frame
    labels = {field_name(label): label for label in flat.columns}
    made = {}
    for name, (places, values) in columns.items():
        if places is not None:
            made[labels[name]] = flat[labels[name]].iloc[places].reset_index(drop=True)
            continue
        # whole numbers with a gap would otherwise become floats
        kinds = set(map(type, values))
        has_gap = kinds in ({int, type(None)}, {bool, type(None)})
        made[labels.get(name, name)] = pandas.Series(pandas.array(values) if has_gap else values)
    result = pandas.DataFrame(made)
    has_levels = all(level in made for level in levels)
    is_untouched = has_levels and all(columns[field_name(n)][0] == origins for n in levels)
    if is_untouched and None not in origins and made:
        return result.drop(columns=levels).set_axis(frame.index.take(list(origins)))
    return result.set_index(levels) if levels and has_levels else result


def _polars(frame: Any, columns: Columns, origins: Origins) -> Any:
    polars, made = importlib.import_module("polars"), []
    for name, (places, values) in columns.items():
        kinds = set(map(type, values)) - {type(None)}
        if places is not None:
            made.append(frame[name].gather(polars.Series(places, dtype=polars.UInt32)))
        elif len(kinds) > 1 and kinds != {int, float}:
            # it would make text of them all
            made.append(polars.Series(name, values, dtype=polars.Object))
        else:
            single = [{name: value} for value in values]
            made.append(polars.from_dicts(single, infer_schema_length=None)[name])
    return polars.DataFrame(made)


def _arrow(table: Any, columns: Columns, origins: Origins) -> Any:
    arrow, fields, arrays = importlib.import_module("pyarrow"), [], []
    for name, (places, values) in columns.items():
        if places is not None:
            fields.append(table.schema.field(name))
            arrays.append(table[name].take(arrow.array(places, arrow.int64())))
            continue
        try:
            arrays.append(arrow.array(values))
        except (arrow.ArrowException, OverflowError):
            # no one type holds them all
            texts = [None if v is None else json.dumps(v, ensure_ascii=False) for v in values]
            arrays.append(arrow.array(texts))
        fields.append(arrow.field(name, arrays[-1].type))
    return arrow.Table.from_arrays(arrays, schema=arrow.schema(fields))


def _dataset(dataset: Any, columns: Columns, origins: Origins) -> Any:
    datasets = importlib.import_module("datasets")
    table = _arrow(dataset.with_format("arrow")[:], columns, origins)
    info = dataset.info.copy()
    info.features = datasets.Features.from_arrow_schema(table.schema)
    for name, (places, _) in columns.items():
        if places is not None:
            info.features[name] = dataset.features[name]
    return datasets.Dataset(table, info=info, split=dataset.split)


_MAKERS = {"pandas": _pandas, "polars": _polars, "pyarrow": _arrow, "datasets": _dataset}
