import re

from nameparser import HumanName

from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.numbers import is_missing
from opwright.operators.text.values import text_or_none

# chinese, japanese and korean names start with the family's
EASTERN = r"([一-鿿가-힣]+(?= )|欧阳|司马|诸葛|上官|[一-鿿가-힣](?=..?$)) ?([ぁ-ヿ一-鿿가-힣]+)"
# nameparser takes these for titles, even before a surname alone
ALSO_NAMES = ("baron", "duke", "earl", "king", "major", "marquis", "prince", "princess", "queen")
NO_NAME = (
    r"(?i)\W*(unknown|undefined|tb[ad]|not (available|applicable|provided|given)|未知|不详)\W*"
)
PARTICLE = r"(?i)(?:^| )(ten|ter|te|op|zu|zur|af|av|el|ap|lo|las?|los|das?|des|du|della)$"


class SplitName(MapOperator):
    """Split a person's full name into a first name and a last name."""

    def __init__(self, input_key: str = "name") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        text = " ".join((text_or_none(row.get(self.input_key)) or "").split())
        if len(text) > 200:
            raise RejectRow("it is too long to be a name")
        # NaN is no name, but Nan is one
        if (is_missing(text) and text not in ("Na", "Nan", "Nat")) or re.fullmatch(NO_NAME, text):
            return {"first_name": None, "last_name": None}
        if re.fullmatch(r"[\W\d]+|\S+@\S+", text):
            raise RejectRow(f"{text!r:.60} is not a name")
        if eastern := re.fullmatch(EASTERN, text):
            return {"first_name": eastern[2], "last_name": eastern[1]}
        text = re.sub(r"(?<=[a-z]\.)(?=[A-Z][a-z])", " ", text)
        # a degree that nameparser does not know would be taken for a first name
        text = re.sub(r"^(\S+ [^,]*[a-z]),( ?[A-Z]{3,6},?)+$", r"\1", text)
        name = HumanName(re.sub(r"(?i),? (?:[2-9](?:nd|rd|th)\b|[JS]r\.?(?=,))", "", text))
        first, last = f"{name.first} {name.middle}".strip(), name.last
        if not first and name.title.lower() in ALSO_NAMES:
            first = name.title
        if "," not in text and name.middle and (particle := re.search(PARTICLE, first)):
            first, last = first[: particle.start()], f"{particle[1]} {last}"
        return {"first_name": first or None, "last_name": last or None}


ABOUT = {
    "description_zh": "把姓名拆分为名和姓。",
    "categories": ["mapper"],
    "requests": [
        'Split "name" into "first_name" and "last_name".',
        "parse a full name: the given name or forename, and the family name or surname",
    ],
    "requests_zh": ["把 name 拆成名 first_name 和姓 last_name。", "拆分姓名，提取姓氏和名字"],
    "examples": [
        {
            "input": {"name": "Dr. Ada Lovelace"},
            "output": {"first_name": "Ada", "last_name": "Lovelace"},
        },
        {"input": {"name": "Doe, Jane"}, "output": {"first_name": "Jane", "last_name": "Doe"}},
        {
            "input": {"name": "Jan van der Berg"},
            "output": {"first_name": "Jan", "last_name": "van der Berg"},
        },
        {"input": {"name": "欧阳修"}, "output": {"first_name": "修", "last_name": "欧阳"}},
        {"input": {"name": "Cher"}, "output": {"first_name": "Cher", "last_name": None}},
        {"input": {"name": None}, "output": {"first_name": None, "last_name": None}},
        {"input": {"name": "山田 太郎"}, "output": {"first_name": "太郎", "last_name": "山田"}},
        {"input": {"name": "김민수"}, "output": {"first_name": "민수", "last_name": "김"}},
    ],
}
