from urllib.parse import parse_qs

from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.links import split_url
from opwright.operators.text.numbers import is_missing


class ParseUrl(MapOperator):
    """Split a URL into its domain, path and query parameters."""

    def __init__(self, input_key: str = "url") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        if is_missing(value):
            return {"domain": None, "path": None, "query": None}
        parts = split_url(value.strip() if isinstance(value, str) else "")
        host = parts.hostname or ""
        # with no scheme, any word would pass for a host
        is_host = ("." in host or host == "localhost") and not parts.username
        if not host or " " in host or not (parts.scheme or is_host):
            raise RejectRow(f"{value!r:.60} is not a web address")
        pairs = parse_qs(parts.query, keep_blank_values=True).items()
        query = {name: given[0] if len(given) == 1 else given for name, given in pairs}
        return {"domain": host.removeprefix("www."), "path": parts.path, "query": query}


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
        {"input": {"url": "N/A"}, "output": {"domain": None}},
        {"input": {"url": None}, "output": {"domain": None}},
    ],
}
