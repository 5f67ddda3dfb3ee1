from collections.abc import Sequence

from opwright import TableOperator


def listed(fields: str | Sequence[str]) -> Sequence[str]:
    return [fields] if isinstance(fields, str) else fields


class AggregateRows(TableOperator):
    """Give one row for each group, with its count and the sums, means or extremes of numbers."""

    reads = {"by": "present", "sum_of": "present", "mean_of": "present"}

    def __init__(
        self,
        by: str | Sequence[str] = "group",
        sum_of: str | Sequence[str] = (),
        mean_of: str | Sequence[str] = (),
        min_of: str | Sequence[str] = (),
        max_of: str | Sequence[str] = (),
    ) -> None:
        self.by = listed(by)
        self.measures = {"sum": sum_of, "mean": mean_of, "min": min_of, "max": max_of}

    def query(self) -> str:
        keys = [self.column(field) for field in self.by]
        measures = [
            f"{function}({self.number(field)}) as {self.quoted(f'{field}_{function}')}"
            for function, fields in self.measures.items()
            for field in listed(fields)
        ]
        return f"""
            select {", ".join([*keys, "count(*) as count", *measures])}
            from (select *, row_number() over () as "place in rows" from rows)
            group by {", ".join(keys) or "()"} order by min("place in rows")
        """


ABOUT = {
    "description_zh": "每组给出一行：行数，以及数值的合计、均值或极值。",
    "categories": ["aggregator"],
    "requests": [
        'Give one row for each "group", with its count.',
        "subtotal, total or average per category, customer or month, like sql group by",
    ],
    "requests_zh": ["按 group 分组，给出每组的行数。", "分类汇总，每组求和、小计"],
    "examples": [
        {
            "input": [{"group": "b"}, {"group": "甲"}, {"group": "b"}],
            "output": [{"group": "b", "count": 2}, {"group": "甲", "count": 1}],
        },
        {
            "options": {"sum_of": "n", "max_of": ["n"]},
            "input": [{"group": 1, "n": "0.1"}, {"group": 1, "n": "0.2"}, {"group": 1, "n": ""}],
            "output": [{"group": 1, "count": 3, "n_sum": 0.3, "n_max": 0.2}],
        },
    ],
}
