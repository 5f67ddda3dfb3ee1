import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from opwright import MapOperator, Row


class ParseUrl(MapOperator):
    """Split a URL into its domain, path and query parameters."""

    def __init__(self, input_key: str = "url") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        url = value.strip() if isinstance(value, str) else ""
        with suppress(ValueError):
            parts = urlsplit(url if re.match(r"(\w+:)?//|mailto:", url) else f"//{url}")
            if parts.hostname and " " not in parts.hostname:
                domain = parts.hostname.removeprefix("www.")
                return {"domain": domain, "path": parts.path, "query": dict(parse_qsl(parts.query))}
        return {"domain": None, "path": None, "query": None}


ABOUT = {
    "description_zh": "把网址拆分为域名、路径和查询参数。",
    "categories": ["mapper"],
    "requests": [
        'Split "url" into "domain", "path" and "query".',
        "extract or add the host, hostname or website of a link; get utm parameters",
    ],
    "requests_zh": ["把 url 拆成 domain、path 和 query。", "解析链接，提取域名、主机名、参数"],
    "examples": [
        {
            "input": {"url": "https://www.Example.com/a?b=1"},
            "output": {"domain": "example.com", "path": "/a", "query": {"b": "1"}},
        },
        {
            "input": {"url": "例子.中国?q=%E7%8C%AB"},
            "output": {"domain": "例子.中国", "query": {"q": "猫"}},
        },
        {"input": {"url": "not a url"}, "output": {"domain": None}},
        {"input": {"url": None}, "output": {"domain": None}},
    ],
}
