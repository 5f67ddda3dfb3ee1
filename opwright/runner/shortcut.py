"""`sort_rows`, `dedup_exact` and `join_tables` as quicker queries, for files that DuckDB can read.

This file's text runs in the sandbox, in the place of the library's operator. Wherever it could
not give the very same rows it fails, and that operator runs after all.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from opwright import TableOperator
from opwright.library.operators import join_tables
from opwright.operators.contract import ContractError, input_path
from opwright.operators.sql.tables import sql_text
from opwright.operators.streams import Engine

_PLACE = "row_number() over ()"
_MOST_TO_LOOK_UP = 64 << 20
_NUMBER = r"'-?\d{1,20}(\.\d{1,18})?'"


class Shortcut(TableOperator):
    def __init__(self, name: str, **options: Any) -> None:
        self.name, self.options = name, options

    def query(self) -> str:
        self.files = self._database.table("rows").files
        # rows that would not come out of DuckDB as they went in are taken from their file
        self.columns = "*" if self.files.is_exact else f"{_PLACE} - 1 as rowid"
        queries: dict[str, Callable[..., str]] = {
            "sort_rows": self.sort,
            "dedup_exact": self.dedup,
            "join_tables": self.join,
        }
        return queries[self.name](**self.options)

    def transform_lines(self, *arguments: Any) -> Iterator[bytes]:
        """Rows that are taken from their file get the spaces and escapes of a stream's."""
        for chunk in super().transform_lines(*arguments):
            if not self.files.is_exact:
                chunk = b"".join(map(Engine.pack, map(Engine.parse, chunk.splitlines())))
            yield chunk

    def _result_with_tickets(self, tables: object, folder: object) -> None:
        """Never, since `query` looks at the values, and the long ones would be null."""

    def key(self, field: str) -> str:
        self.input_key = field
        if field in self.files.mixed or input_path(self):
            raise ContractError(f"SQL cannot tell the values of {field} apart as Python does.")
        return self.column(field)

    def dedup(self, input_key: str = "text", other_keys: Sequence[str] = ()) -> str:
        fields = [input_key, *([other_keys] if isinstance(other_keys, str) else other_keys)]
        keys = []
        for field in fields:
            # 0.0 is not -0.0
            is_float = self.files.types[field].startswith("DOUBLE")
            keys.append(f"{self.key(field)}{'::varchar' if is_float else ''}")
        names = ", ".join(f"k{at}" for at in range(len(keys)))
        keyed = f"(select {_PLACE}, {', '.join(keys)} from rows) r(place, {names})"
        run = self._database.run
        with self._database.in_parallel():
            run(f"create table firsts as select min(place) as place from {keyed} group by {names}")
            ((end,),) = run("select max(place) + 1 from firsts")
            run(f"set variable firsts = (select bitstring_agg(place, 0, {end}) from firsts)")
        run("drop table firsts")
        is_first = f"get_bit(getvariable('firsts'), least({_PLACE}, {end})::integer) = 1"
        return f"select {self.columns} from rows qualify {is_first}"

    def join(self, **options: Any) -> str:
        """Looks each row's partners up as it goes by, where `join_tables` stores and sorts all."""
        join, other = join_tables.JoinTables(**options), self._database.table("other")
        join._database = self._database
        own, added = [self.column(field) for field in self.fields_of()], join.added()
        names = [name.lower() for name in [*own, *added.values()]]
        if not other.is_exact or other.files.size > _MOST_TO_LOOK_UP or len({*names}) < len(names):
            raise ContractError("That takes the whole join.")
        self.store_partners(join_tables.key(self.column(join.other_on, "other")), list(added))

        numbered = [f"c{at}" for at in range(len(own))]
        wanted = join_tables.key(self.column(join.on))
        rows = f"(select {_PLACE}, {wanted}, * from rows) r(place, wanted, {', '.join(numbered)})"
        found = '(select partners from "opwright partners" where key = wanted)'
        partners = f"coalesce({found}, [null])" if join.keep_unmatched else found
        # a join that has spilled to disk gives its rows in another order
        self._database.run("create sequence places")
        in_order = f"if(place = nextval('places'), {partners}, error('The order has changed.'))"

        columns = [f"{c} as {name}" for c, name in zip(numbered, own, strict=True)]
        if not self.files.is_exact:
            columns = ["place - 1 as rowid"]
        columns += [f"partner.c{at} as {name}" for at, name in enumerate(added.values())]
        joined = f"select *, unnest({in_order}) as partner from {rows}"
        return f"select {', '.join(columns)} from ({joined})"

    def store_partners(self, key: str, columns: list[str]) -> None:
        """For each key, a list of its rows in their order."""
        values = "".join(f", c{at}: {column}" for at, column in enumerate(columns))
        self._database.run(
            'create table "opwright partners" as'
            " select key, list(partner order by partner.place) as partners from"
            f" (select {key}, {{place: {_PLACE}{values}}} from other) o(key, partner) group by key"
        )

    def sort(self, input_key: str = "value", descending: bool = False) -> str:
        key, kind = f"rows.{self.key(input_key)}", self.files.types[input_key]
        if not isinstance(descending, bool) or kind.endswith("]"):
            raise ContractError("That is for Python to judge.")
        keys = [f"if(isfinite({key}), {key}, null)" if kind == "DOUBLE" else key]
        if kind == "VARCHAR":
            keys = self.numbers_then_text(key)
        order = "".join(f"{key} {'desc' if descending else 'asc'} nulls last, " for key in keys)
        return f"select {self.columns} from rows order by {order}{_PLACE}"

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
