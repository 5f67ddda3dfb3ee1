"""The user's examples: inputs with the outputs expected of them."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from opwright.data.files import parts_of
from opwright.data.readers import Data, open_text, read_objects, read_rows
from opwright.data.records import Record, strictly
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import printable, show

MAX_EXAMPLES = 1000
_MAX_YAML = 4 << 20


class Example(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    input: Row | list[Row]
    output: bool | Row | list[Row]
    # fields that a map's output must not have
    absent: list[str] = []

    @model_serializer(mode="wrap")
    def _without_empty_absent(self, dump: SerializerFunctionWrapHandler) -> Any:
        return {name: value for name, value in dump(self).items() if name != "absent" or value}

    @property
    def rows(self) -> list[Row]:
        return self.input if isinstance(self.input, list) else [self.input]

    @property
    def base(self) -> str:
        if isinstance(self.input, list):
            return "StreamOperator"
        if isinstance(self.output, bool):
            return "FilterOperator"
        return "ExpandOperator" if isinstance(self.output, list) else "MapOperator"


def is_choice(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("one_of"), list)


def choices(expected: Any) -> list[Any]:
    """The values that an expected field accepts."""
    return list(expected["one_of"]) if is_choice(expected) else [expected]


def read_examples(source: Data | None) -> list[Example]:
    if source is None:
        return []
    if not isinstance(source, str | os.PathLike):
        return _examples(read_rows(source), "", MAX_EXAMPLES)
    examples: list[Example] = []
    for file in parts_of(source):
        if file.path.suffix.lower() in (".yaml", ".yml"):
            records = strictly(read_objects(_read_yaml(file.path)), f"{file}, item")
        else:
            records = read_rows(file)
        if not (found := _examples(records, f" in {file}", MAX_EXAMPLES - len(examples))):
            raise InputError(f"{file} holds no examples. Add some, or leave the file out.")
        examples += found
    return examples


def checked_example(given: Any, expected: Any) -> Example:
    return _example({"input": given, "output": expected}, "The example")


def _examples(records: Iterator[Record], where: str, room: int) -> list[Example]:
    examples = []
    for number, (_, item) in enumerate(records, 1):
        if number > room:
            raise InputError(f"There are over {MAX_EXAMPLES} examples. Keep the telling ones.")
        examples.append(_example(item, f"Example {number}{where}"))
    return examples


def _example(item: Row, where: str) -> Example:
    def rows(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(row, dict) for row in value)

    given, expected = item.get("input"), item.get("output")
    absent = item.get("absent", [])
    if "input" not in item or "output" not in item:
        problem = f'has the fields {show(list(item), 100)}. It needs "input" and "output"'
    elif not (isinstance(given, dict) or rows(given)):
        problem = 'has an "input" that is no row. Give an object, or a list of them for a stream'
    elif not (isinstance(expected, bool | dict) or rows(expected)) or expected == {}:
        problem = (
            f'has the "output" {show(expected, 60)}. Give an object with the fields expected, '
            "true or false for a filter, or a list of the rows expected"
        )
    elif isinstance(given, list) and not isinstance(expected, list):
        problem = 'has a list of rows as "input", so its "output" must be a list of rows too'
    elif not isinstance(absent, list) or not all(isinstance(name, str) for name in absent):
        problem = 'has an "absent" that is no list of names. Give one like ["ssn"]'
    else:
        return Example(input=item["input"], output=item["output"], absent=absent)
    raise InputError(f"{where} {problem}.")


class _JsonLikeLoader(yaml.SafeLoader):
    """YAML 1.1 would turn 00420, 12:30, no and 2024-01-02 into 272, 750, false and a date."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # a forgotten dash would otherwise let one example replace the one before it
        node = super().compose_mapping_node(anchor)
        names = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in names:
                    raise ValueError(
                        f"line {key.start_mark.line + 1} repeats the key {show(key.value, 60)}. "
                        "Start each example with a dash, and give each field once."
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
    _JsonLikeLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None
    )


def _read_yaml(path: Path) -> Iterable[Row]:
    with open_text(path) as file:
        text = file.read(_MAX_YAML + 1)
    try:
        documents = list(yaml.load_all(text, _JsonLikeLoader)) if len(text) <= _MAX_YAML else None
        if documents is None or _size(documents, {}) > _MAX_YAML:
            raise InputError(f"{path} holds over 4 MB of examples. Use JSON Lines.")
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        if "\xa0" in text:
            problem += " It has no-break spaces, which YAML does not take for spaces."
        raise InputError(f"{path} is not valid YAML: {printable(problem)}") from None
    lists = (part if isinstance(part, list) else [part] for part in documents if part)
    return [item for items in lists for item in items]


def _size(value: Any, known: dict[int, int]) -> int:
    """About the length of its JSON: aliases can make a few lines stand for gigabytes."""
    if not isinstance(value, dict | list | tuple):
        return len(str(value)) + 1
    if id(value) not in known:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = 2 + sum(_size(part, known) for part in parts)
    return known[id(value)]
