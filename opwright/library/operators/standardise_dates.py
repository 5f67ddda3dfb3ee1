from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.dates import read_date, zone_of
from opwright.operators.text.numbers import is_missing


class StandardiseDates(MapOperator):
    """Rewrite a date in one format; set aside what is not one whole date."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "date",
        output_key: str = "standard_date",
        date_format: str = "%Y-%m-%d",
        day_first: bool = False,
        time_zone: str = "UTC",
        null_if_unreadable: bool = False,
    ) -> None:
        zone_of(time_zone)
        self.input_key = input_key
        self.output_key = output_key
        self.date_format = date_format
        self.day_first = day_first
        self.time_zone = time_zone
        self.null_if_unreadable = null_if_unreadable

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        if is_missing(value):
            return {self.output_key: None}
        try:
            date = read_date(value, self.day_first, self.time_zone)
        except RejectRow:
            if not self.null_if_unreadable:
                raise
            return {self.output_key: None}
        return {self.output_key: date.strftime(self.date_format)}


ABOUT = {
    "description_zh": "把日期改写为统一格式，年、月、日不全的行单独放置。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Write "date" as YYYY-MM-DD in "standard_date".',
        "parse, normalize, standardize or convert mixed dates and timestamps to ISO format",
    ],
    "requests_zh": [
        "把 date 写成 YYYY-MM-DD，放入 standard_date。",
        "统一日期、时间格式，解析年月日",
    ],
    "examples": [
        {"input": {"date": "March 5, 2024"}, "output": {"standard_date": "2024-03-05"}},
        {"input": {"date": "2024年3月5日"}, "output": {"standard_date": "2024-03-05"}},
        {"input": {"date": "3/5/70"}, "output": {"standard_date": "1970-03-05"}},
        {
            "options": {"day_first": True},
            "input": {"date": "05/03/2024"},
            "output": {"standard_date": "2024-03-05"},
        },
        {
            "options": {"day_first": True},
            "input": {"date": "2024-03-05"},
            "output": {"standard_date": "2024-03-05"},
        },
        {
            "options": {"null_if_unreadable": True},
            "input": {"date": "March 2024"},
            "output": {"standard_date": None},
        },
        {"input": {"date": None}, "output": {"standard_date": None}},
        {"input": {"date": "2024 年 3 月 5 日"}, "output": {"standard_date": "2024-03-05"}},
        {"input": {"date": "2024년 3월 5일"}, "output": {"standard_date": "2024-03-05"}},
    ],
}
