"""The user's examples: inputs with the outputs expected of them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from opwright.data.files import parts_of
from opwright.data.readers import Data, read_objects, read_rows
from opwright.data.records import Record, strictly
from opwright.data.yaml_text import read_yaml
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import show

MAX_EXAMPLES = 1000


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


@dataclass(frozen=True)
class SetAside:
    """This row, and others like it, are to go to the rejects."""

    input: Row

    @property
    def rows(self) -> list[Row]:
        return [self.input]

    def model_dump(self) -> Row:
        """As an examples file has it."""
        return {"input": self.input, "set_aside": True}


Answer = Example | SetAside


def is_choice(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("one_of"), list)


def choices(expected: Any) -> list[Any]:
    """The values that an expected field accepts."""
    return list(expected["one_of"]) if is_choice(expected) else [expected]


def read_examples(source: Data | None) -> list[Example]:
    """For an operator that is still to be written."""
    examples = []
    for number, answer in enumerate(read_answers(source), 1):
        if isinstance(answer, SetAside):
            raise InputError(
                f"Example {number} sets its row aside. Leave it out here, and give it to `fix`."
            )
        examples.append(answer)
    return examples


def read_answers(source: Data | None) -> list[Answer]:
    return [answer for _, answer in read_answers_by_step(source)]


def read_answers_by_step(source: Data | None) -> list[tuple[Any, Answer]]:
    """Each with the step of a job that it names, or None."""
    if source is None:
        return []
    if not isinstance(source, str | os.PathLike):
        return _examples(read_rows(source), "", MAX_EXAMPLES)
    examples: list[tuple[Any, Answer]] = []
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


def _examples(records: Iterator[Record], where: str, room: int) -> list[tuple[Any, Answer]]:
    examples = []
    # all that `review --json` prints will do, as well as its questions alone
    items = (item for _, row in records for item in _questions_in(row))
    for number, item in enumerate(items, 1):
        if number > room:
            raise InputError(f"There are over {MAX_EXAMPLES} examples. Keep the telling ones.")
        examples.append((item.get("step"), _answer(item, f"Example {number}{where}")))
    return examples


def _questions_in(row: Row) -> list[Row]:
    questions = None if "input" in row else row.get("questions")
    if isinstance(questions, list) and all(isinstance(item, dict) for item in questions):
        return questions
    return [row]


def _answer(item: Row, where: str) -> Answer:
    has_no_output = item.get("output") is None
    # a question that is left as it was confirms a rejection, but never a crash
    if item.get("set_aside") is True or (has_no_output and "rejected" in item):
        if not isinstance(item.get("input"), dict):
            raise InputError(f'{where} needs one row as "input": its answer is to set aside.')
        return SetAside(item["input"])
    if has_no_output and "error" in item:
        raise InputError(
            f"{where} is a row on which the operator failed: {show(item['error'], 200)}. Give the "
            'right "output", add "set_aside": true, or take it out.'
        )
    return _example(item, where)


def _example(item: Row, where: str) -> Example:
    def rows(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(row, dict) for row in value)

    given, expected = item.get("input"), item.get("output")
    absent = item.get("absent", [])
    if "input" not in item or "output" not in item:
        problem = f'has the fields {show(list(item), 100)}. It needs "input" and "output"'
    elif not (isinstance(given, dict) or rows(given)):
        problem = 'has an "input" that is no row. Give an object, or a list of them for a stream'
    elif expected is None and isinstance(given, dict):
        problem = 'has the "output" null. Give the fields expected, or add "set_aside": true'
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
        # whoever corrects a question may add a field that it lists as absent
        absent = [name for name in absent if not isinstance(expected, dict) or name not in expected]
        return Example(input=item["input"], output=item["output"], absent=absent)
    raise InputError(f"{where} {problem}.")


def _read_yaml(path: Path) -> Iterable[Row]:
    documents, _ = read_yaml(path, "Give the examples as JSON Lines.")
    lists = (part if isinstance(part, list) else [part] for part in documents if part)
    return [item for items in lists for item in items]
