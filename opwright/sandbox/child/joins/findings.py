"""What the worker tells of a join."""

from enum import Enum
from typing import Any

import msgspec


class Fit(Enum):
    ONE = "has one partner in {}"
    NONE = "has no partner in {}"
    SEVERAL = "has several partners in {}"
    NEAR = "differs from a key in {} only in case or spaces"
    OTHER_TYPE = "is in {}, but as another type"
    OTHER_NUMBER = "is in {}, but with the number written another way"


class Effect(Enum):
    NOTHING = ""
    LOST = "The join loses such a row."
    REPEATED = "The join repeats such a row for each partner."
    ONE_USED = "The lookup uses only one of them."


class Finding(msgspec.Struct):
    fit: Fit
    effect: Effect
    rows: int
    # the key of one of them
    example: list[Any]


class Join(msgspec.Struct):
    tables: list[str]
    # what the rows' key is made of, and for each the table's field that it equals, if that is plain
    fields: list[str]
    columns: list[str]
    # how many rows reach the join
    rows: int
    findings: list[Finding]
    # the partners come from a subquery of the tables
    is_derived: bool = False
    # time ran out before each row was tried
    is_partial: bool = False
