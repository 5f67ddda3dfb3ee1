import re
from datetime import datetime

from dateutil import parser

from opwright import MapOperator, Row


class StandardiseDates(MapOperator):
    """Rewrite a date in one format; null unless it has a year, a month and a day."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "date",
        output_key: str = "standard_date",
        date_format: str = "%Y-%m-%d",
        day_first: bool = False,
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.date_format = date_format
        self.day_first = day_first

    def map(self, row: Row) -> Row:
        text = re.sub(
            r"(?<=\d) ?[年月년월] ?(?=\d)", "-", str(row.get(self.input_key) or "").strip()
        )
        text = re.sub("[日号일]", " ", text)[:100]
        day_first = False
        if self.day_first:
            # a date that starts with its year always has the month next
            day_first = not re.match(r"\d{4}", text)
        try:
            # a missing part is taken from the default, so two defaults reveal it
            first, second = (
                parser.parse(text, default=default, dayfirst=day_first, ignoretz=True)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
        except (ValueError, ArithmeticError):
            return {self.output_key: None}
        if first != second:
            return {self.output_key: None}
        if str(first.year) not in text:
            # dateutil chooses the century by today's date; %y is always 1969 to 2068
            first = first.replace(year=datetime.strptime(f"{first:%y}", "%y").year)
        return {self.output_key: first.strftime(self.date_format)}


ABOUT = {
    "description_zh": "把日期改写为统一格式，年、月、日不全则为 null。",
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
        {"input": {"date": "March 2024"}, "output": {"standard_date": None}},
        {"input": {"date": "5 March"}, "output": {"standard_date": None}},
        {"input": {"date": None}, "output": {"standard_date": None}},
        {"input": {"date": "2024 年 3 月 5 日"}, "output": {"standard_date": "2024-03-05"}},
        {"input": {"date": "2024년 3월 5일"}, "output": {"standard_date": "2024-03-05"}},
    ],
}
