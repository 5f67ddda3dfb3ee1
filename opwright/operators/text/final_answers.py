"""The final answer in a worked solution."""

import re

_ANSWER_TAG = re.compile(
    r"(?i)<(?:final[_ ])?answer>|\[answer\]|<\|begin_of_box\|>|<solution>|<\|begin_of_solution\|>"
)
_ANSWER_TAG_END = re.compile(
    r"(?i)</(?:final[_ ])?answer>|\[/answer\]|<\|end_of_\w{1,9}\|>|</solution>"
)
_BOX = re.compile(r"\\(?:boxed|fbox|framebox|ovalbox|bbox)(?![a-zA-Z])(?:\[[^\]]{0,40}\])? ?")
_LEAD = re.compile(
    r"(?i)(?<!\S)####(?=.{1,200}\Z)"
    r"|(?:answer(?: to (?:the|this) \w+)?|(?:correct|best) (?:option|choice)) is\b"
    r"(?! (?:based on|derived|obtained|supported by|consistent with|(?:indeed )?(?:in)?correct"
    r"|reasonable)\b)[*_]{0,2} ?:?"
    r"|(?<!check the )(?<!verify the )answer[*_\"]{0,2} ?[:：]"
    r"|^(?:#{1,6} |\*\*)(?:final )?answer(?:\*\*)?$|答案[是为：:]+|故选[：:]?",
    re.MULTILINE,
)
_ENCLOSED = re.compile(
    r"(?s)\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|\$([^$\n]+)\$(?!\d)|\*\*([^\n]+?)\*\*"
    r"|```\w*\n(.+?)```|`([^`\n]+)`|\\begin\{\w+\*?\}(.+?)\\end\{\w+\*?\}"
    r'|"([^"\n]+)"'
)
_JSON_NUMBER = re.compile(r'(?i)answer": ?(-?[\d.]+)\s*\}[\s`]*$')
_CHOICE = re.compile(
    r"(?i:option|choice) \(?([A-J])\b|\(([A-J])\)|([A-J])(?:\)|:|\.(?! ?[A-Z]\.| [a-z]|\w))"
)
_ANSWER_END = re.compile(
    r"\n|</\w+>|[。，；！]|!(?<!\d!)|!(?= [A-Z])|; "
    r"|(?<!\b[A-Z])(?<!\b[DMS][rt])(?<!\bMrs)\.\*{0,2} "
    r"| [-–—] (?=[a-zA-Z]{2,} )"
    r"| \((?=[a-zA-Z]{2,}[ .,]|[a-z]\.[a-z]\.)|, (?:and (?:it|this|that|the|I|we|here)|as"
    r"|for|the|it|i\.e\.|not)\s|, I (?:think|believe|hope)\b|(?<=\d) as "
    r"|(?<=\d) (?:and (?:that|this|it|I|we)|[a-z]+(?= (?:in|on|for|at) (?:the|all|each) ))\b"
    r"|,? (?:because|since|which|so|but|although|given|based on|according to|due to|in total"
    r"|altogether|as (?:shown|the|it|we|each|there|expected|required))\b"
)


def final_answer(text: str) -> str | None:
    """From the last box, else the last answer tag, else after the last "the answer is"."""
    text = text.strip()
    conclusion = text.rpartition("</think>")[2]
    return _stated(conclusion) or (_stated(text) if conclusion != text else None) or None


def _stated(text: str) -> str | None:
    *before, tagged = _ANSWER_TAG.split(text)
    if before:
        text = _ANSWER_TAG_END.split(tagged)[0].strip()
    *earlier, boxed = _BOX.split(text)
    if earlier and (answer := _in_braces(boxed)):
        # a box may hold a first try, or one step's result
        *since, final = re.split(r"(?i)final answer(?: is:?|:)", boxed)
        later = _opening(final[:2000]) if since else ""
        return later if re.fullmatch(r"-?[\d.,/]+|[A-J]", later) else answer
    if found := _JSON_NUMBER.search(text[-200:]):
        return found[1]
    *leading, rest = _LEAD.split(text)
    if leading:
        return _opening(rest[:2000])
    return _unenclosed(text) if before else None


def _in_braces(text: str) -> str:
    if not text.startswith("{"):
        return re.split(r"[$\s]|\\[\])]", text[:200])[0].rstrip(".")
    depth = 0
    for found in re.finditer(r"\\.|[{}]", text):
        depth += (found[0] == "{") - (found[0] == "}")
        if depth == 0:
            return _unenclosed(text[1 : found.start()].strip())
    return ""


def _unenclosed(text: str) -> str:
    found = _ENCLOSED.fullmatch(text) if len(text) < 2000 else None
    inside = found[found.lastindex or 0].strip() if found else text
    return text if "$" in inside else inside


def _opening(text: str) -> str:
    """The answer that the text starts with, without the words that go on from it."""
    text = re.sub(r"^\*\*(?=\s)", "", text).lstrip()
    found = _ENCLOSED.match(text)
    if found and not re.match(r",? (?:(?:and|or) )?[$\\]", text[found.end() :]):
        return _unenclosed(found[found.lastindex or 0].strip()).rstrip(".")
    text = text.lstrip("* \r\n")
    if choice := _CHOICE.match(text):
        return choice[choice.lastindex or 0]
    return _ANSWER_END.split(text)[0].rstrip("*., \r")
