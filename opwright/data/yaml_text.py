"""YAML whose values are JSON's, for the files that people type: examples and jobs."""

import re
from pathlib import Path
from typing import Any

import yaml

from opwright.data.readers import open_text
from opwright.errors import InputError
from opwright.text import printable, show

_MAX_YAML = 4 << 20


class JsonLikeLoader(yaml.SafeLoader):
    """YAML 1.1 would turn 00420, 12:30, no and 2024-01-02 into 272, 750, false and a date."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # a forgotten dash would otherwise let one item replace the one before it
        node = super().compose_mapping_node(anchor)
        names = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in names:
                    raise ValueError(
                        f"line {key.start_mark.line + 1} repeats the key {show(key.value, 60)}. "
                        "Start each item with a dash, and give each field once."
                    )
                names.add(key.value)
        return node


for _tag, _pattern in (
    ("null", r"~|null|Null|NULL|"),
    ("bool", r"true|True|TRUE|false|False|FALSE"),
    ("int", r"-?(0|[1-9][0-9]*)"),
    ("float", r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?"),
    ("merge", r"<<"),
):
    JsonLikeLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None
    )


def read_yaml(path: Path, if_too_large: str) -> tuple[list[Any], str]:
    """Its documents, and its text."""
    with open_text(path) as file:
        text = file.read(_MAX_YAML + 1)
    try:
        documents = list(yaml.load_all(text, JsonLikeLoader)) if len(text) <= _MAX_YAML else None
        if documents is None or _size(documents, {}) > _MAX_YAML:
            raise InputError(f"{path} holds over 4 MB. {if_too_large}")
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        if "\xa0" in text:
            problem += " It has no-break spaces, which YAML does not take for spaces."
        raise InputError(f"{path} is not valid YAML: {printable(problem)}") from None
    return documents, text


def _size(value: Any, known: dict[int, int]) -> int:
    """About the length of its JSON: aliases can make a few lines stand for gigabytes."""
    if not isinstance(value, dict | list | tuple):
        return len(str(value)) + 1
    if id(value) not in known:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = 2 + sum(_size(part, known) for part in parts)
    return known[id(value)]
