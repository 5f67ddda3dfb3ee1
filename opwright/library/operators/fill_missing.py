from opwright import MapOperator, Row


class FillMissing(MapOperator):
    """Put a default value where a field is missing, null or blank."""

    reads = {"input_key": "optional"}

    def __init__(
        self, input_key: str = "label", output_key: str | None = None, default: object = "other"
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.default = default

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        # only NaN differs from itself
        missing = value is None or value != value or str(value).strip() == ""
        return {self.output_key: self.default if missing else value}


ABOUT = {
    "description_zh": "字段缺失、为 null 或为空白时填入默认值。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Set "label" to other where it is missing.',
        "fill in, impute or replace empty, null or NaN cells with a fallback such as zero; fillna",
    ],
    "requests_zh": ["label 缺失时填入 other。", "填充空值，补全缺失值，设默认值"],
    "examples": [
        {"input": {"label": None}, "output": {"label": "other"}},
        {"input": {"label": 0}, "output": {"label": 0}},
        {"options": {"default": "无"}, "input": {"label": "\u3000"}, "output": {"label": "无"}},
    ],
}
