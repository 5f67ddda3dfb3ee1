import re

from opwright import MapOperator, Row


class SplitName(MapOperator):
    """Split a person's full name into a first name and a last name."""

    def __init__(self, input_key: str = "name") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        name = " ".join(value.split()) if isinstance(value, str) else ""
        name = re.sub(r"^(?:Mrs?|Ms|Dr|Prof)\.? |,? (?:Jr|Sr|II|III|PhD)\.?$", "", name)
        # chinese, japanese and korean names start with the family's
        family = "[一-鿿가-힣]+(?= )|欧阳|司马|诸葛|上官|[一-鿿가-힣](?=..?$)"
        if eastern := re.fullmatch(f"({family}) ?([ぁ-ヿ一-鿿가-힣]+)", name):
            last, first = eastern.groups()
        elif "," in name:
            last, _, first = name.partition(",")
        else:
            particle = re.search(r" (?:van|von|de|del|da|di|bin|al) ", name)
            cut = particle.start() if particle else name.rfind(" ")
            first, last = (name[:cut], name[cut:]) if cut > 0 else (name, "")
        return {"first_name": first.strip() or None, "last_name": last.strip() or None}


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
