"""Sorts by a key that SQL is sure to compare as Python does."""

from opwright import TableOperator
from opwright.operators.contract import ContractError
from opwright.operators.sql.tables import sql_text
from opwright.runner.shortcuts.base import PLACE, StreamShortcut

_NUMBER = r"'-?\d{1,20}(\.\d{1,18})?'"


class SortRows(StreamShortcut, TableOperator):
    def __init__(self, input_key: str = "value", descending: bool = False) -> None:
        self.input_key = input_key
        self.descending = descending

    def query(self) -> str:
        key, kind = f"rows.{self.key(self.input_key)}", self.files.types[self.input_key]
        if not isinstance(self.descending, bool) or kind.endswith("]"):
            raise ContractError("That is for Python to judge.")
        keys = [f"if(isfinite({key}), {key}, null)" if kind == "DOUBLE" else key]
        if kind == "VARCHAR":
            keys = self.numbers_then_text(key)
        order = "".join(
            f"{key} {'desc' if self.descending else 'asc'} nulls last, " for key in keys
        )
        return f"select {self.whole_row()} from rows order by {order}{PLACE}"

    def numbers_then_text(self, key: str) -> list[str]:
        if self.is_always(rf"{key} = '' or regexp_full_match({key}, '-?\d{{1,18}}')"):
            return [f"nullif({key}, '')::bigint"]
        everything = "".join(map(chr, [*range(1, 0xD800), *range(0xE000, 0x20000)]))
        ((lowered,),) = self._database.run("select lower(?)", everything)
        pairs = zip(everything, lowered, strict=True)
        folded_otherwise = _any_of([own for own, lower in pairs if own.casefold() != lower])
        space = _any_of(["_", *filter(str.isspace, everything)])
        digit = _any_of([*"_.", *(own for own in everything if own.isdecimal() or own.isspace())])
        # all that Decimal may read, or that is blank
        like_number = sql_text(f"{space}*[-+]?{digit}*([eE]_*[-+]?{digit}*)?")
        is_number = f"regexp_full_match({key}, {_NUMBER})"
        if not self.is_always(
            f"{key} = '' or {is_number} or not (regexp_full_match({key}, {like_number})"
            f" or regexp_matches({key}, {sql_text(folded_otherwise)}))"
        ):
            raise ContractError("Only Python reads such numbers, or folds the case of such text.")
        number = f"if({is_number}, {key}, null)::decimal(38, 18)"
        return [number, f"if({is_number}, null, lower(nullif({key}, '')))"]

    def is_always(self, condition: str) -> bool:
        with self._database.in_parallel():
            return not self._database.run(f"select 1 from rows where not ({condition}) limit 1")


def _any_of(characters: list[str]) -> str:
    return "[" + "".join(rf"\x{{{ord(character):x}}}" for character in characters) + "]"
