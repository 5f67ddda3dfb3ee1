from opwright import FilterOperator, Row


class DropEmpty(FilterOperator):
    """Drop the rows whose field is missing, null or blank."""

    reads = {"input_key": "present"}

    def __init__(self, input_key: str = "text") -> None:
        self.input_key = input_key

    def keep(self, row: Row) -> bool:
        value = row.get(self.input_key)
        if isinstance(value, str):
            return value.strip() != ""
        # only NaN differs from itself
        return value not in (None, [], {}) and value == value


ABOUT = {
    "description_zh": "删除字段缺失、为 null 或为空白的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows where "text" is missing or blank.',
        "remove records with empty or null values; filter out rows that have no content",
        "throw away entries with nothing in them",
    ],
    "requests_zh": [
        "删除 text 缺失或为空的行。",
        "过滤空值、缺失值，删除空行",
        "内容为空、没填的记录不要",
    ],
    "examples": [
        {"input": {"text": "  "}, "output": False},
        {"input": {"text": "你好"}, "output": True},
        {"input": {"text": 0}, "output": True},
        {"input": {"id": 1}, "output": False},
    ],
}
