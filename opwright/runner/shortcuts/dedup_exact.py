"""Finds the place of each key's first row, and then lets those rows by."""

from collections.abc import Sequence

from opwright import TableOperator
from opwright.runner.shortcuts.base import PLACE, StreamShortcut


class DedupExact(StreamShortcut, TableOperator):
    def __init__(self, input_key: str = "text", other_keys: Sequence[str] = ()) -> None:
        self.input_key = input_key
        self.keys = [input_key, *([other_keys] if isinstance(other_keys, str) else other_keys)]

    def query(self) -> str:
        keys = []
        for field in self.keys:
            # 0.0 is not -0.0
            is_float = self.files.types[field].startswith("DOUBLE")
            keys.append(f"{self.key(field)}{'::varchar' if is_float else ''}")
        names = ", ".join(f"k{at}" for at in range(len(keys)))
        keyed = f"(select {PLACE}, {', '.join(keys)} from rows) r(place, {names})"
        run = self._database.run
        with self._database.in_parallel():
            run(f"create table firsts as select min(place) as place from {keyed} group by {names}")
            ((end,),) = run("select max(place) + 1 from firsts")
            run(f"set variable firsts = (select bitstring_agg(place, 0, {end}) from firsts)")
        run("drop table firsts")
        is_first = f"get_bit(getvariable('firsts'), least({PLACE}, {end})::integer) = 1"
        return f"select {self.whole_row()} from rows qualify {is_first}"
