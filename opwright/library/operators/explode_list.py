from collections.abc import Iterator

from opwright import ExpandOperator, Row


class ExplodeList(ExpandOperator):
    """Give each item of a list a row of its own."""

    def __init__(self, input_key: str = "items", output_key: str = "item") -> None:
        self.input_key = input_key
        self.output_key = output_key

    def expand(self, row: Row) -> Iterator[Row]:
        value = row.pop(self.input_key, None)
        # only NaN differs from itself
        if value is None or value != value:
            return
        for item in value if isinstance(value, list) else [value]:
            yield {**row, self.output_key: item}


ABOUT = {
    "description_zh": "把列表中的每一项展开为单独的一行。",
    "categories": ["mapper"],
    "requests": [
        'Make one row for each entry of "items", with the entry in "item".',
        "explode, unnest or flatten an array; split tags into separate rows, one row per tag",
        "a line or record for every element of an array",
    ],
    "requests_zh": ["把 items 的每一项展开为一行，放入 item。", "拆分数组、标签为多行"],
    "examples": [
        {
            "input": {"id": 1, "items": ["a", "b"]},
            "output": [{"id": 1, "item": "a"}, {"id": 1, "item": "b"}],
        },
        {"input": {"items": "单个"}, "output": [{"item": "单个"}]},
        {"input": {"items": None}, "output": []},
    ],
}
