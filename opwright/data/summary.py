"""The fields of the data and of the expected outputs, summed up for a prompt."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from opwright.data import shapes
from opwright.data.examples import Example, choices
from opwright.data.sampling import Field, Sample
from opwright.operators.contract import Row
from opwright.operators.paths import path_steps, slots
from opwright.text import show

_BUDGET, _SHAPES_BUDGET, _OUTPUTS_BUDGET = 1500, 450, 250
_SHAPES_SHOWN, _LONGEST_WITH_SHAPE = 10, 48
_BLANK_KINDS = ("null", "NaN", "empty text", shapes.PLACEHOLDER)
_NULL = re.compile(r"\b(nulls?|none)\b|空值", re.I)
_AGAINST_NULL = re.compile(r"\b(fill|replace|default|never)|填|替换", re.I)
# their first values show what the data really holds, which the kind's name cannot
_WITH_VALUE = (shapes.NUMERIC_TEXT, shapes.PLACEHOLDER)


def describe_fields(sample: Sample, request: str, first: Sequence[str] = ()) -> list[str]:
    """Within a fixed budget, which goes first to the fields that the request names.

    In wide data, those in `first` go before them, and fewer others are listed.
    """
    places = {name: place for place, name in enumerate(first)}
    any_named = any(_is_named(field, request) for field in sample.fields)

    def place_of(field: Field) -> int:
        return places.get(field.path, places.get(path_steps(field.path)[-1], len(first)))

    def rank(field: Field) -> tuple[int, bool, int]:
        return place_of(field), not _is_named(field, request), field.depth

    lines: dict[int, str] = {}
    any_leads = any(place_of(field) < len(first) for field in sample.fields)
    left, left_for_shapes = _BUDGET // 2 if any_leads else _BUDGET, _SHAPES_BUDGET
    for index, field in sorted(enumerate(sample.fields), key=lambda pair: rank(pair[1])):
        line = _describe(field)
        if (left := left - len(line)) < 0:
            break
        # the shapes of a field that the request is not about would only distract
        if left_for_shapes > 0 and (_is_named(field, request) or not any_named):
            written = _describe_shapes(field, sample)
            if (left_for_shapes := left_for_shapes - len(written)) >= 0:
                line += written
        lines[index] = line
    more = len(sample.fields) - len(lines)
    return [lines[index] for index in sorted(lines)] + ([f"and {more} more"] if more else [])


def describe_outputs(examples: list[Example], nullable: bool = False) -> str:
    """What a map returns, like {"age": int | None}: a model overlooks the quotes around "7".

    With `nullable`, each may be None although no example shows it.
    """
    types: dict[str, dict[str, None]] = {}
    for example in examples:
        if not isinstance(example.output, dict) or example.base != "MapOperator":
            return ""
        for key, value in example.output.items():
            for choice in choices(value):
                name = "None" if choice is None else type(choice).__name__
                types.setdefault(key, {})[name] = None
    if nullable and not any("None" in names for names in types.values()):
        for names in types.values():
            names["None"] = None
    text = ", ".join(f"{show(key, 80)}: {' | '.join(names)}" for key, names in types.items())
    return f"{{{text}}}" if 0 < len(text) <= _OUTPUTS_BUDGET else ""


def may_give_null(request: str, examples: list[Example], sample: Sample) -> bool:
    """Whether the request asks for nulls, or the data has blanks that no example speaks for."""
    if _AGAINST_NULL.search(request):
        return False
    if _NULL.search(request):
        return True
    inputs = [row for example in examples for row in example.rows]
    for field in sample.fields:
        has_blanks = field.missing or any(kind in field.kinds for kind in _BLANK_KINDS)
        if has_blanks and _is_named(field, request):
            shown = {shapes.kind_of(value) for value in _values_at(field, inputs)}
            if shown and shown.isdisjoint(_BLANK_KINDS):
                return True
    return False


def _is_named(field: Field, request: str) -> bool:
    return any(len(word) > 2 and word in request.casefold() for word in _words(field.path))


def _values_at(field: Field, rows: list[Row]) -> list[Any]:
    if field.depth == 1:
        return [row[field.path] for row in rows if field.path in row]
    return [holder[key] for row in rows for holder, key in slots(row, field.path)]


def _describe_shapes(field: Field, sample: Sample) -> str:
    """A real value of each shape and how many have it. Empty for one shape, and for free text."""
    rows = sample.whole or sample.rows
    texts = [
        value
        for value in _values_at(field, rows)
        if isinstance(value, str) and shapes.kind_of(value) not in _BLANK_KINDS
    ]
    short = [text for text in texts if len(text) <= _LONGEST_WITH_SHAPE]
    masks = _masks(short)
    counts = Counter(masks)
    common = counts.most_common(_SHAPES_SHOWN)
    is_regular = 2 * len(counts) <= len(short) and 5 * sum(n for _, n in common) >= 4 * len(texts)
    if len(counts) < 2 or not is_regular:
        return ""
    parts = [f"{show(short[masks.index(mask)], 150)} ({number:,})" for mask, number in common]
    if others := len(texts) - sum(number for _, number in common):
        parts.append(f"otherwise ({others:,})")
    among = f"in {len(rows)} sample rows, " if len(rows) < sample.total else ""
    return f"; {among}written like {', '.join(parts)}"


def _masks(texts: list[str]) -> list[str]:
    """Equal for texts of one shape. Words count while they are few, as units and labels are."""
    masks = [re.sub(r"\d+", "9", text) for text in texts]
    if len(set(masks)) > _SHAPES_SHOWN:
        masks = [mask.strip().casefold() for mask in masks]
    if len(set(masks)) > _SHAPES_SHOWN:
        masks = [shapes.layout_of(text) for text in texts]
    return masks


def _words(path: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in path.casefold()).split()


def _describe(field: Field) -> str:
    mixed = len(field.kinds) > 1 or field.missing > 0
    parts = []
    for kind, number in field.kinds.most_common():
        odd_text = kind == "text" and field.kinds[shapes.NUMERIC_TEXT] > number
        like = ""
        if kind in _WITH_VALUE or odd_text:
            like = f" like {show(field.first_values[kind], 40)}"
        parts.append(f"{kind}{like} ({number:,})" if mixed else kind + like)
    if field.missing:
        parts.append(f"missing ({field.missing:,})")
    if scripts := sorted(field.scripts - {"Latin"}):
        parts.append(f"some in {'/'.join(scripts[:4])} script")
    return f"{show(field.path, 80)}: {', '.join(parts)}"
