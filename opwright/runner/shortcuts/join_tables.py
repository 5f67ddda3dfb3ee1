"""Looks each row's partners up as it goes by, where the library's join stores and sorts all."""

from opwright import TableOperator
from opwright.library.operators import join_tables
from opwright.operators.contract import ContractError
from opwright.runner.shortcuts.base import PLACE, Shortcut

_MOST_TO_LOOK_UP = 64 << 20


class JoinByLookup(Shortcut, join_tables.JoinTables, TableOperator):
    def query(self) -> str:
        other = self._database.table("other")
        own, added = [self.column(field) for field in self.fields_of()], self.added()
        names = [name.lower() for name in [*own, *added.values()]]
        if not other.is_exact or other.files.size > _MOST_TO_LOOK_UP or len({*names}) < len(names):
            raise ContractError("That takes the whole join.")
        self.store_partners(join_tables.key(self.column(self.other_on, "other")), list(added))

        numbered = [f"c{at}" for at in range(len(own))]
        wanted = join_tables.key(self.column(self.on))
        rows = f"(select {PLACE}, {wanted}, * from rows) r(place, wanted, {', '.join(numbered)})"
        found = '(select partners from "opwright partners" where key = wanted)'
        partners = f"coalesce({found}, [null])" if self.keep_unmatched else found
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
            f" (select {key}, {{place: {PLACE}{values}}} from other) o(key, partner) group by key"
        )
