"""Changes a job's YAML and leaves the rest, comments too, as the person wrote it."""

import io
import re
from itertools import pairwise
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.scalarstring import LiteralScalarString

from opwright.data.yaml_text import JsonLikeLoader

Fields = dict[str, Any]


class _DatesAreText(RoundTripConstructor):
    """As they are when a job is read."""


_DatesAreText.add_constructor("tag:yaml.org,2002:timestamp", _DatesAreText.construct_scalar)


def new_text(fields: Fields) -> str:
    steps = [_updated(CommentedMap(), {}, step) for step in fields["steps"]]
    return _dumped(_updated(CommentedMap(), {}, fields | {"steps": steps}), _writer(2))


def changed_text(text: str, before: Fields, after: Fields, entries: list[int | None]) -> str:
    """`text` says `before`. `entries` has each step's place there, or None for a new step."""
    lines = re.sub(r"\r\n?", "\n", text).removesuffix("\n").split("\n")
    indent, gaps = _gaps(lines)
    # ruamel ties a comment to the value before it, and these belong to the step below them
    comments = [lines[gap] for gap in gaps]
    for gap in reversed(gaps):
        del lines[gap]
    writer = _writer(indent)
    document = writer.load("\n".join(lines) + "\n")
    steps = [
        _updated(CommentedMap(), {}, new)
        if entry is None
        else _updated(document["steps"][entry], before["steps"][entry], new)
        for entry, new in zip(entries, after["steps"], strict=True)
    ]
    _updated(document, before | {"steps": None}, after | {"steps": steps})
    lines = _dumped(document, writer).removesuffix("\n").split("\n")
    if comments:
        for gap, entry in reversed(list(zip(_gaps(lines)[1], [*entries, -1], strict=True))):
            lines[gap.stop : gap.stop] = [] if entry is None else comments[entry]
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join(lines) + newline


def _gaps(lines: list[str]) -> tuple[int, list[slice]]:
    """How far the steps' dashes are indented, and the comments above each step and below the last.

    A list in brackets has no such gaps.
    """
    text = "\n".join(lines) + "\n"
    top: Any = yaml.compose(text, JsonLikeLoader)
    steps = next((value for key, value in top.value if key.value == "steps"), None)
    if not steps or steps.flow_style:
        return 2, []
    indent = steps.start_mark.column
    first, end = (text.count("\n", 0, mark.index) for mark in (steps.start_mark, steps.end_mark))
    dash = re.compile(rf" {{{indent}}}-( |$)")
    # a comment that is indented further is part of the step above it
    comment = re.compile(rf" {{0,{indent}}}#|\s*$")
    starts = [at for at in range(first, end) if dash.match(lines[at])]
    gaps = []
    for above, stop in pairwise([-1, *starts, end]):
        start = stop
        while start - 1 > above and comment.match(lines[start - 1]):
            start -= 1
        gaps.append(slice(start, stop))
    return (indent, gaps) if len(starts) == len(steps.value) else (2, [])


def _updated(mapping: Any, before: Fields, after: Fields) -> Any:
    """Touches only the values that have changed."""
    for name in before.keys() - after.keys():
        mapping.pop(name, None)
    for name, value in after.items():
        old, written = before.get(name), mapping.get(name)
        if name in before and repr(value) == repr(old):
            continue
        # one with an anchor, or that was merged in, may be another step's too
        is_own = isinstance(written, CommentedMap | CommentedSeq) and not written.anchor.value
        is_own = is_own and name in dict(mapping.non_merged_items())
        if is_own and isinstance(old, dict) and isinstance(value, dict):
            _updated(written, old, value)
        elif is_own and (added := _added_items(old, value)):
            written.extend(added)
        else:
            mapping[name] = LiteralScalarString(value) if _is_prose(value) else value
    return mapping


def _added_items(old: object, new: object) -> list[Any]:
    """Empty unless a list has only grown at its end."""
    if old and isinstance(old, list) and isinstance(new, list):
        return new[len(old) :] if repr(new[: len(old)]) == repr(old) else []
    return []


def _is_prose(value: object) -> bool:
    """Text of several lines, which a block of YAML gives back just as it is."""
    if not isinstance(value, str) or "\n" not in value or " \n" in value:
        return False
    return value.replace("\n", "").isprintable() and value == value.strip()


def _writer(indent: int) -> YAML:
    writer = YAML()
    writer.Constructor = _DatesAreText
    writer.indent(mapping=2, sequence=indent + 2, offset=indent)
    writer.width, writer.preserve_quotes = 100, True
    return writer


def _dumped(document: Any, writer: YAML) -> str:
    text = io.StringIO()
    writer.dump(document, text)
    return text.getvalue()
