"""Which of a row's fields an operator's result may depend on."""

import re
from collections.abc import Iterator
from typing import Any

from opwright.code import syntax
from opwright.code.fields import fields_read
from opwright.operators.paths import path_steps

_WHOLE_ROW = re.compile(
    r"\b(r|row|record)\.(items|values|keys)\(|\w+ for \w+ in row\b(?![\[.])|for \w+ in row:"
    r"|\b(dumps|str|repr|len|sorted|tuple|list|set|format|format_map)\(\**(r|row|record)[,)]"
)


def fields_needed(source: str, options: dict[str, Any], present: set[str]) -> set[str]:
    """Where the row is handed on, to a helper say, any field that the code names may be read.

    `present` are the data's fields. The syntax can mislead, so only a run proves that these do.
    """
    reads = fields_read(source, options)
    names = list(reads.names)
    if not reads.complete:
        names += texts_in([syntax.literals(source), options])
    # the path `messages[].content` needs `messages`
    needed = present & {*names, *(path_steps(name)[0] for name in names)}
    if not reads.complete and (reads_whole_row(source) or not needed):
        return present
    return needed


def reads_whole_row(source: str) -> bool:
    return bool(_WHOLE_ROW.search(source))


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts_in(item)
