"""The fixed worked answers that open a prompt."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from opwright.data.examples import Example
from opwright.library.demonstration import Demonstration


@dataclass(frozen=True)
class Repair:
    failed: str
    fault: str
    answer: Demonstration


def primers(base: str) -> list[Demonstration]:
    return [_answer(entry) for entry in _read("primers.yaml").get(base, [])]


def reasoned_primers(base: str) -> list[Demonstration]:
    """For a second try. Only maps have them."""
    return [_answer(entry) for entry in _read("reasoned_primers.yaml").get(base, [])]


def repair_primer() -> Repair:
    entry = _read("repair_primer.yaml")
    return Repair(entry["failed"], entry["fault"], _answer(entry))


def _answer(entry: dict[str, Any]) -> Demonstration:
    examples = [Example(**example) for example in entry["examples"]]
    return Demonstration(entry["request"], examples, entry["code"], entry.get("reasoning", ""))


@cache
def _read(name: str) -> Any:
    return yaml.safe_load(Path(__file__).with_name(name).read_bytes())
