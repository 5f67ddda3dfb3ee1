from collections.abc import Sequence

from opwright import TableOperator


class RankRows(TableOperator):
    """Add each row's rank by a number within its group, and optionally keep only the top ranks."""

    reads = {"score_key": "number", "by": "present"}

    def __init__(
        self,
        score_key: str = "score",
        by: str | Sequence[str] = (),
        output_key: str = "rank",
        lowest_first: bool = False,
        top: int | None = None,
    ) -> None:
        self.score_key = score_key
        self.by = [by] if isinstance(by, str) else by
        self.output_key = output_key
        self.lowest_first = lowest_first
        self.top = top

    def query(self) -> str:
        score, name = self.number(self.score_key), self.quoted(self.output_key)
        groups = ", ".join(self.column(field) for field in self.by)
        order = f"{score} {'asc' if self.lowest_first else 'desc'} nulls last"
        rank = f"rank() over ({f'partition by {groups}' if groups else ''} order by {order})"
        return f"""
            from (select rowid, if({score} is null, null, {rank}) as {name} from rows)
            where $top is null or {name} <= $top order by rowid
        """


ABOUT = {
    "description_zh": "按数值给出每行在其分组内的名次，也可只保留靠前的名次。",
    "categories": ["aggregator"],
    "requests": [
        'Add "rank": 1 for the highest "score".',
        "ranking or position within each group; window function",
    ],
    "requests_zh": ["添加 rank：score 最高的为 1。", "组内排名、名次"],
    "examples": [
        {
            "input": [{"score": "9"}, {"score": None}, {"score": "10"}],
            "output": [
                {"score": "9", "rank": 2},
                {"score": None, "rank": None},
                {"score": "10", "rank": 1},
            ],
        },
        {
            "options": {"by": "team", "top": 1},
            "input": [
                {"team": "a", "score": 1},
                {"team": "甲", "score": 1},
                {"team": "a", "score": 2},
            ],
            "output": [{"team": "甲", "score": 1, "rank": 1}, {"team": "a", "score": 2, "rank": 1}],
        },
    ],
}
