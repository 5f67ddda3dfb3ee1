from collections.abc import Mapping, Sequence

from opwright import MapOperator, Row


class PickFields(MapOperator):
    """Keep, drop or rename fields."""

    reads = {"keys": "given", "drop": "given", "rename": "given"}

    def __init__(
        self,
        keys: Sequence[str] = (),
        drop: Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
    ) -> None:
        if any(isinstance(names, str) for names in (keys, drop)):
            raise ValueError('keys and drop are lists of field names, such as ["id"]')
        if not (keys or drop or rename):
            raise ValueError('give keys to keep, such as keys=["id", "text"], or drop, or rename')
        self.keys = keys
        self.drop = drop
        self.rename = rename

    def map(self, row: Row) -> Row:
        if self.keys:
            for key in list(row):
                if key not in self.keys:
                    del row[key]
        if self.drop:
            for key in self.drop:
                row.pop(key, None)
        if self.rename:
            return {new: row.pop(old) for old, new in self.rename.items() if old in row}
        return {}


ABOUT = {
    "description_zh": "保留、删除或重命名字段。",
    "categories": ["mapper"],
    "requests": [
        'Keep only the fields "id" and "text".',
        "select, project, delete or rename columns; drop a column",
        "remove unneeded keys or attributes; change a header",
        "call a column by another name; get rid of the other columns",
    ],
    "requests_zh": ["只保留 id 和 text 字段。", "选择列，删除多余的列，字段重命名、改列名"],
    "examples": [
        {
            "options": {"keys": ["id", "text"]},
            "input": {"id": 1, "text": "a", "tmp": 2},
            "output": {"id": 1, "text": "a"},
        },
        {
            "options": {"drop": ["tmp"], "rename": {"名": "name"}},
            "input": {"名": "李", "tmp": None},
            "output": {"name": "李"},
        },
        {"options": {"keys": ["id", "text"]}, "input": {"text": None}, "output": {"text": None}},
    ],
}
