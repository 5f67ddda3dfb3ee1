from opwright import TableOperator


def key(column: str) -> str:
    """As text, since a CSV file holds 7 as "7". An empty key has no partner."""
    whole = rf"regexp_replace({column}::varchar, '\.0$', '')"
    return f"nullif(if(typeof({column}) = 'DOUBLE', {whole}, {column}::varchar), '')"


class JoinTables(TableOperator):
    """Add the fields of another table's rows with the same key, one row for each partner."""

    reads = {"on": "scalar"}

    def __init__(
        self,
        other: str = "other.csv",
        on: str = "id",
        other_on: str | None = None,
        keep_unmatched: bool = True,
    ) -> None:
        self.other = other
        self.on = on
        self.other_on = other_on or on
        self.keep_unmatched = keep_unmatched

    def added(self) -> dict[str, str]:
        """The other table's columns, each with its name in the result."""
        taken = {field.lower() for field in self.fields_of("rows")}
        columns = {}
        for field in self.fields_of("other"):
            if field == self.other_on:
                continue
            name = field
            while name.lower() in taken:
                name = f"other_{name}"
            column = self.column(field, "other")
            columns[column] = column if name == field else self.quoted(name)
        return columns

    def query(self) -> str:
        columns = ["r.rowid", *(f"o.{column} as {name}" for column, name in self.added().items())]
        ours, theirs = f"r.{self.column(self.on)}", f"o.{self.column(self.other_on, 'other')}"
        return f"""
            select {", ".join(columns)}
            from rows r {"left" if self.keep_unmatched else "inner"} join other o
            on {key(ours)} = {key(theirs)}
            order by r.rowid, o.rowid
        """


ABOUT = {
    "description_zh": "按相同的键关联另一张表，添加它的字段。",
    "categories": ["aggregator", "mapper"],
    "requests": [
        'Join the rows with the other table on "id".',
        "left or inner join, vlookup; enrich from a second file or side table by a foreign key",
    ],
    "requests_zh": ["按 id 关联另一张表。", "左连接、内连接，两张表匹配"],
    "examples": [
        {
            "tables": {"other": [{"id": "1", "city": "Oslo"}, {"id": "3", "city": "北京"}]},
            "input": [{"id": 3}, {"id": 2}],
            "output": [{"id": 3, "city": "北京"}, {"id": 2, "city": None}],
        },
        {
            "options": {"on": "user", "other_on": "id", "keep_unmatched": False},
            "tables": {"other": [{"id": "a", "n": 1}, {"id": "a", "n": 2}, {"id": "", "n": 3}]},
            "input": [{"user": "a", "n": 0}, {"user": "", "n": 0}],
            "output": [{"user": "a", "n": 0, "other_n": 1}, {"user": "a", "n": 0, "other_n": 2}],
        },
    ],
}
