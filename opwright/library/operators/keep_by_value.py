from collections.abc import Sequence
from pathlib import Path

from opwright import FilterOperator, Row
from opwright.operators.text.values import spelling


class KeepByValue(FilterOperator):
    """Keep, or drop, the rows whose field is one of the given values."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "language",
        values: Sequence[object] | str | Path | None = None,
        keep_matches: bool = True,
    ) -> None:
        if values is None:
            raise ValueError('give values: a list such as ["en", "zh"], or a file')
        if isinstance(values, str | Path):
            if not Path(values).is_file():
                raise ValueError(f"values must be a list or a file, and {values!r} is neither")
            lines = Path(values).read_text(encoding="utf-8-sig").splitlines()
            values = [line.strip() for line in lines if line.strip()]
        self.input_key = input_key
        self.values = set(map(spelling, values))
        self.keep_matches = keep_matches

    def keep(self, row: Row) -> bool:
        found = spelling(row.get(self.input_key)) in self.values
        if self.keep_matches:
            return found
        return not found


ABOUT = {
    "description_zh": "保留或删除字段等于指定值之一的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose "language" is en or zh.',
        "filter where a status, category, type, country or label equals a value",
        "select only rows in an allowed set or whitelist",
        "leave out the records marked with a certain state, such as cancelled or active",
    ],
    "requests_zh": [
        "保留 language 为 en 或 zh 的行。",
        "筛选状态、类别、地区等于指定值的记录，白名单",
    ],
    "examples": [
        {"options": {"values": ["en", "zh"]}, "input": {"language": "en"}, "output": True},
        {"options": {"values": ["en", "zh"]}, "input": {"language": "fr"}, "output": False},
        {"options": {"values": ["7"]}, "input": {"language": 7}, "output": True},
        {
            "options": {"values": ["中文"], "keep_matches": False},
            "input": {"language": "中文"},
            "output": False,
        },
        {"options": {"values": ["en", "zh"]}, "input": {"language": None}, "output": False},
        {"options": {"values": ["true"]}, "input": {"language": True}, "output": True},
        {"options": {"values": ["None"]}, "input": {"language": None}, "output": False},
    ],
}
