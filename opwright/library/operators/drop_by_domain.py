import re
from collections.abc import Sequence
from pathlib import Path

from opwright import FilterOperator, Row
from opwright.operators.text.links import split_url
from opwright.operators.text.lists import read_entries
from opwright.operators.text.values import scalar_text


class DropByDomain(FilterOperator):
    """Drop the rows whose URL is on a listed site or one of its subdomains."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "url",
        domains: Sequence[str] | str | Path = (),
    ) -> None:
        domains = read_entries("domains", domains)
        self.input_key = input_key
        # an entry may be a pasted address, or start with a wildcard
        names = (re.sub(r"^(\w+://|\*?\.)|/$", "", domain.strip().lower()) for domain in domains)
        self.domains = {name for name in names if name}

    def keep(self, row: Row) -> bool:
        url = (scalar_text(row.get(self.input_key)) or "").strip()
        host = split_url(url).hostname or ""
        parts = host.rstrip(".")[-253:].split(".")
        return not any(".".join(parts[i:]) in self.domains for i in range(len(parts)))


ABOUT = {
    "description_zh": "删除网址属于指定网站或其子域名的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows whose "url" is on example.com or example.org.',
        "filter out or exclude pages that come from blocked websites, hosts or sources",
        "domain blacklist",
    ],
    "requests_zh": [
        "删除 url 属于 example.com 或 example.org 的行。",
        "按域名黑名单过滤，屏蔽来自某些网站的数据",
    ],
    "examples": [
        {
            "options": {"domains": ["example.com", "example.org"]},
            "input": {"url": "https://www.Example.com/a"},
            "output": False,
        },
        {
            "options": {"domains": ["example.com", "example.org"]},
            "input": {"url": "notexample.com"},
            "output": True,
        },
        {"options": {"domains": ["例子.中国"]}, "input": {"url": "例子.中国/页"}, "output": False},
        {
            "options": {"domains": ["example.com", "example.org"]},
            "input": {"url": None},
            "output": True,
        },
        {
            "options": {"domains": ["https://a.test/"]},
            "input": {"url": "http://b.a.test/x"},
            "output": False,
        },
    ],
}
