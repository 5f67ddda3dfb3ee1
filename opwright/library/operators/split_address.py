import re

from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.numbers import is_missing

US = re.compile(
    r"(?P<street>.+), ?(?P<city>[^,]+)(?:, ?| (?=[A-Z]{2} \d))(?P<region>[A-Z]{2})"
    r"(?: (?P<postcode>\d{5}(?:-\d{4})?))?(?:, USA?)?"
)
CHINESE = re.compile(
    r"(?P<region>\w{2,6}?(?:省|自治区))?(?P<city>\w{2,9}?(?:市|自治州|盟))"
    r"(?P<district>\w{1,6}?[区县旗])?(?P<street>.+)?"
)


class SplitAddress(MapOperator):
    """Split a US or Chinese postal address into its parts; set aside other forms."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "address") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        parts = dict.fromkeys(["street", "district", "city", "region", "postcode"])
        if is_missing(value):
            return parts
        text = ", ".join(line.strip(" ,") for line in str(value).strip().splitlines())
        found = len(text) <= 300 and (US.fullmatch(text) or CHINESE.fullmatch(text))
        if not found:
            raise RejectRow(f"{value!r:.60} is not a US or Chinese address")
        return parts | found.groupdict()


ABOUT = {
    "description_zh": "把美国或中国的邮寄地址拆成各部分，其他格式的行单独放置。",
    "categories": ["mapper"],
    "requests": [
        'Split "address" into street, district, city, region and postcode.',
        "parse a mailing or shipping address; get the town, state, province, zip or postal code",
    ],
    "requests_zh": ["把 address 拆成街道、区县、城市、省份和邮编。", "解析地址，提取省市区"],
    "examples": [
        {
            "input": {"address": "1 Elm St, Austin, TX 78701"},
            "output": {"street": "1 Elm St", "city": "Austin", "region": "TX", "postcode": "78701"},
        },
        {
            "input": {"address": "浙江省杭州市西湖区文三路1号"},
            "output": {
                "region": "浙江省",
                "city": "杭州市",
                "district": "西湖区",
                "street": "文三路1号",
            },
        },
        {
            "input": {"address": "北京市朝阳区"},
            "output": {"region": None, "city": "北京市", "district": "朝阳区"},
        },
        {"input": {"address": None}, "output": {"city": None}},
    ],
}
