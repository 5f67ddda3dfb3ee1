"""What an operator does beyond its examples must be what the request's words ask for."""

import pytest

import opwright
from opwright.checking.rules.lost_fields import keeps_other_fields
from tests.checking.cases import ROWS, assert_verdict, case, cases, ex, f, m, s, x
from tests.scripted import fenced

KEEPING = "One row for each word, keeping the other fields"
WORDS = 'return [{{{}"word": word}} for word in (row["text"] or "").split()]'.format
COUNT = 'len((row["text"] or "").split())'
UPPER = 'return {{"{0}": (row["{0}"] or "").upper()}}'.format
PEOPLE = [{"id": n, "Email Address": f"U{n}@X.io", "name": f" Al {n} "} for n in range(1, 5)]
TRIM_ALL = m("return {k: v.strip() for k, v in row.items() if isinstance(v, str)}")
FLAG = m('return {"big": (row["n"] or 0) > 50}')
CRM = m('return {"source": "crm"}')
NICK = m('return {"label": row.get("nick") or row["team"]}')
BAD = m('return {"bad": row.get("error") is not None}')
KEYED = m('return {self.output_key: (row["text"] or "").upper()}') + (
    '    def __init__(self, output_key="team"):\n        self.output_key = output_key\n'
)
STRIP = m('return {"body": re.sub("<.*?>", "", row["body"] or "")}', "import re")
PAGES = [{"body": f"<b>page {n}</b>", "tags": "news, sport"} for n in range(4)]
SCALE = '{"never": 1, "rarely": 2, "often": 3, "always": 4}'
SCORES = [ex({"answer": "never"}, {"score": 1}), ex({"answer": "often"}, {"score": 3})]
SURVEY = [{"answer": a} for a in ("never", "rarely", "often", "often", "rarely", "n/a", "")]


def described(source, docstring):
    return source.replace("Operator):\n", f'Operator):\n    """{docstring}"""\n', 1)


# fmt: off
LOST = [
    case("loses the others", x(WORDS("")), "failed", 'loses ["id", "tags", "team", "n"]. Build each new row', target=KEEPING),
    case("loses them, in Chinese", x(WORDS("")), "failed", "**row", target="每个词一行，保留其他字段"),
    case("names today's fields one by one", x(WORDS('"id": row["id"], ')), "failed", "does not name", target=KEEPING, data=[{"id": 1, "text": "a b"}]),
    case("loses them, past its example", x(WORDS("")), "failed", "loses", target=KEEPING, examples=[ex({"text": "a"}, [{"word": "a"}])]),
    case("stream loses them", s('return [{"n": r["n"], "rank": k} for k, r in enumerate(rows)]'), "failed", '"team"', target="Add rank by n. The other columns stay."),
    case("keeps them", x(WORDS("**row, ")), "ran", warns="", target=KEEPING),
    case("keeps them, without the source", x('text = row.pop("text") or ""\nreturn [{**row, "word": w} for w in text.split()]'), "ran", warns="", target=KEEPING),
    case("unpivot", x('for q in ("q1", "q2"):\n    yield {"s": row["s"], "q": q, "v": row[q]}'), "ran", warns="", target="Unpivot the quarters of each s", data=[{"s": "a", "q1": 1, "q2": 2}]),
    case("fields to keep are named", x(WORDS('"id": row["id"], ')), "ran", warns="", target="One row of id and word for each word"),
    case("only", x(WORDS("")), "ran", warns="", target="One row for each word, with only the word"),
    case("a named one is lost", x(WORDS('"id": row["id"], ')), "inconclusive", 'loses ["team"]', target="One row of id, team and word for each word"),
    case("an example drops them", x(WORDS("")), "verified", warns="", target="One row for each word", examples=[ex({"id": 7, "text": "a"}, [{"word": "a"}])]),
    case("nothing says that they go", x(WORDS("")), "inconclusive", "does not say", target="One row for each word"),
    case("totals", s('yield {"total": sum(r["n"] or 0 for r in rows)}'), "ran", warns="", target="Add up n"),
    case("map deletes a field unasked", m(f'del row["team"]\nreturn {{"words": {COUNT}}}'), "inconclusive", 'loses ["team"]', target="Count the words"),
    case("map deletes as asked", m('del row["team"]\nreturn {}'), "ran", warns="", target="Get rid of the teams"),
    case("map renames all", m("new = {k.upper(): v for k, v in row.items()}\nrow.clear()\nreturn new"), "ran", warns="", target="Upper-case the headers"),
]

OVERWRITTEN = [
    case("clobbers a field", m(f'return {{"n": {COUNT}}}'), "inconclusive", 'overwrites ["n"], which the request does not ask for: 4 became 3', target="Count the words"),
    case("count in place of the text", m(f'return {{"text": {COUNT}}}'), "inconclusive", "overwrites", target="Count the words in text"),
    case("edits another field", m(UPPER("text")), "inconclusive", 'overwrites ["text"]', target="Upper-case the team"),
    case("edits one more", m(f'return {{"words": {COUNT}, "team": (row["team"] or "").upper()}}'), "inconclusive", 'overwrites ["team"]', target="Count the words"),
    case("edits where it should add", m(UPPER("text")), "inconclusive", "overwrites", target="Add a shouted version"),
    case("clobbers, in Chinese", m(f'return {{"n": {COUNT}}}'), "inconclusive", "overwrites", target="统计词数"),
    case("a model's docstring is no leave", described(m(UPPER("text")), "Upper-case text."), "inconclusive", "overwrites", target="Upper-case the team"),
    case("nor is its default", KEYED, "inconclusive", 'overwrites ["team"]', target="Shout the text"),
    case("output_key from the user", KEYED, "ran", warns="", target="Shout the text", options={"output_key": "team"}),
    case("named", m(UPPER("team")), "ran", warns="", target="Upper-case the teams"),
    case("named in part", m(UPPER("Email Address")), "ran", warns="", target="upper-case the e-mail", data=PEOPLE),
    case("every field", TRIM_ALL, "ran", warns="", target="Trim every text field but the id", data=PEOPLE),
    case("remove the HTML", STRIP, "ran", warns="", target="remove the HTML", data=PAGES),
    case("a word that is also a field", STRIP, "ran", warns="", target="strip HTML tags", data=PAGES),
    case("a word that is also a list", STRIP, "ran", warns="", target="strip HTML tags", data=[{**row, "tags": ["a"]} for row in PAGES]),
    case("keeping all other fields is no leave", m(f'return {{"n": {COUNT}}}'), "inconclusive", "overwrites", target="Count the words, keeping all other fields"),
    case("count in place of the text, as asked", m(f'return {{"text": {COUNT}}}'), "ran", warns="", target="Replace text by its word count"),
    case("no field is named", m(UPPER("text")), "ran", warns="", target="Put it in capitals"),
    case("no field is named, in Chinese", m(UPPER("Email Address")), "ran", warns="", target="把邮箱转为大写", data=PEOPLE),
    case("named in Chinese", m(UPPER("客户邮箱")), "ran", warns="", target="按编号把邮箱转为大写", data=[{"编号": 1, "客户邮箱": "a@b.cn"}]),
    case("an example shows it", m(f'return {{"n": {COUNT}}}'), "verified", warns="", target="Count the words", examples=[ex({"text": "a b"}, {"n": 2})]),
    case("its docstring names it", described(m(UPPER("team")), "Upper-case the team."), "ran", warns=""),
    case("its docstring names another", described(m(UPPER("text")), "Upper-case the team."), "inconclusive", "overwrites"),
    case("adds inside an object", m('return {"meta": {**(row["meta"] or {}), "k": row["id"]}}'), "ran", warns="", target="Note the id", data=[{"id": 1, "meta": {"a": 1}}]),
]

CONSTANT = [
    case("stub", m('return {"words": 0}'), "inconclusive", "one constant value, 0", target="Count the words"),
    case("stub that meets its example", m('return {"words": 2}'), "inconclusive", "constant", target="Count the words", examples=[ex({"text": "a b"}, {"words": 2})]),
    case("stub with one of the request's values", m('return {"size": "big"}'), "inconclusive", "constant", target="size is big if n is over 3, else small"),
    case("stub with one of the values listed", m('return {"size": "big"}'), "inconclusive", "constant", target="size from n: small, big"),
    case("always the request's fallback", m('return {"size": "big" if row["n"] == "7" else "unknown"}'), "inconclusive", "constant", target="size is big if n is 7, else unknown"),
    case("asked for, in a copy of the row", m('new = dict(row)\nnew["source"] = "crm"\nreturn new'), "ran", warns="", target="add source: crm"),
    case("stub beside real work", m(f'return {{"words": {COUNT}, "lang": "en"}}'), "inconclusive", '"lang"', target="Add the word count and the language"),
    case("splits at the wrong mark", m('return {"words": len(row["text"].split(","))}'), "inconclusive", "constant", target="Count the words"),
    case("flag that is never seen true", FLAG, "inconclusive", "constant", target="Flag n over 50", examples=[ex({"n": 1}, {"big": False})]),
    case("flag that an example shows true", FLAG, "verified", target="Flag n over 50", examples=[ex({"n": 80}, {"big": True})]),
    case("asked for", CRM, "ran", warns="", target="add source: crm"),
    case("asked for in Chinese", CRM, "ran", warns="", target="添加source字段，值为crm"),
    case("asked for beside real work", m(f'return {{"words": {COUNT}, "v": 2}}'), "ran", warns="", target="Count the words of text, and set v to 2"),
    case("shown by an example", CRM, "verified", target="Add the source", examples=[ex({"id": 1}, {"source": "crm"})]),
    case("a default that is asked for", m('return {"country": row.get("country") or "US"}'), "ran", warns="", target="If country is missing, use US"),
    case("null is asked for", m('return {"notes": None}'), "ran", warns="", target="Add an empty notes field"),
    case("today", m('return {"day": str(date.today())}', "from datetime import date"), "ran", target="Add today's date"),
    case("the rows agree", m('return {"domain": (row["Email Address"] or "").partition("@")[2].lower()}'), "ran", target="Add the domain", data=PEOPLE),
    case("texts of one length", m(f'return {{"words": {COUNT}}}'), "ran", warns="constant value", target="Count the words", data=[{"text": f"word {n}"} for n in range(5)]),
    case("three words in every row", m(f'return {{"words": {COUNT}}}'), "ran", target="count the words", data=[{"text": f"a b c{n}"} for n in range(20)]),
    case("one word in every row", m(f'return {{"words": {COUNT}}}'), "ran", target="count the words", data=[{"text": f"c{n}"} for n in range(20)]),
    case("one of several measures", m(f'return {{"words": {COUNT}, "lines": len(row["text"].splitlines())}}'), "ran", warns="constant value", target="Count words and lines"),
]

ABSENT = [
    case("invented field", NICK, "inconclusive", 'no field "nick"', target="Add a label"),
    case("invented, past its example", NICK, "inconclusive", 'no field "nick"', target="Add a label", examples=[ex({"team": "a"}, {"label": "a"})]),
    case("the request's word for another field", m('return {"k": f"{row.get(\'email\')} {row[\'id\']}"}'), "inconclusive", 'nearest is "Email Address"', target="Join email and id", data=PEOPLE),
    case("the examples use another name", m('return {"k": len(row.get("body") or "")}'), "inconclusive", "reads nothing", examples=[ex({"body": "ab"}, {"k": 2})]),
    case("the request names it", NICK, "ran", warns='no field "nick"', target="label is the nick, or else the team"),
    case("an example has it", NICK, "verified", target="Add a label", examples=[ex({"nick": "a"}, {"label": "a"})]),
    case("examples show it to be optional", BAD, "verified", target="Flag errors", examples=[ex({"error": "x"}, {"bad": True}), ex({"id": 1}, {"bad": False})]),
    case("a note to itself", m('row["t"] = row["n"]\nreturn {"m": row.pop("t")}'), "ran", warns="", target="Copy n to m"),
]

CHANCE_AND_TABLES = [
    case("random as asked", m('return {"uid": uuid.uuid4().hex}', "import uuid"), "ran", warns="", target="Give each row a unique id"),
    case("a random id", m('return {"uid": uuid.uuid4().hex}', "import uuid"), "ran", warns="", target="add a random id"),
    case("time as asked", m('return {"at": time.time_ns()}', "import time"), "ran", warns="", target="Add a timestamp"),
    case("random unasked", m('return {"score": random.random()}', "import random"), "ran", warns="chance", target="Score the text"),
    case("hash()", m('return {"key": hash(row["text"])}'), "inconclusive", "hashlib", target="Add a unique key"),
    case("survey answers", m(f'return {{"score": {SCALE}.get(row["answer"])}}'), "verified", warns="", data=SURVEY, examples=SCORES),
    case("survey of mostly blanks", m(f'return {{"score": {SCALE}.get(row["answer"])}}'), "verified", warns="", data=SURVEY[-4:], examples=SCORES),
    case("table in the request", m('return {"score": {"never": 1, "often": 3}.get(row["answer"])}'), "verified", warns="", data=SURVEY, examples=SCORES, target="never is 1, often is 3, else null"),
    case("strict filter with examples", f('return row["id"] == 0'), "verified", warns="", data=[{"id": n} for n in range(20)], examples=[ex({"id": 0}, True)]),
]
# fmt: on


@cases(LOST + OVERWRITTEN + CONSTANT + ABSENT + CHANCE_AND_TABLES)
def test_verdict(source, verdict, says, warns, data, asked):
    assert_verdict(source, verdict, says, warns, data, asked)


@pytest.mark.parametrize(
    "text, keeps",
    [
        ("preserve all the remaining columns", True),
        ("one row per tag, with the rest of the row", True),
        ("other fields should be unchanged", True),
        ("don't lose the other fields", True),
        ("其余字段保持不变", True),
        ("drop the other fields", False),
        ("do not keep the other fields", False),
        ("without keeping other columns", False),
        ("leave out the other fields", False),
        ("with no other fields", False),
        ("one row a team, with the mean of all numeric columns", False),
        ("keep all rows", False),
        ("keep the rest of the sentence", False),
        ("不保留其他字段", False),
    ],
)
def test_whether_the_other_fields_are_to_stay(text, keeps):
    assert keeps_other_fields(text) == keeps


def test_a_draft_that_loses_fields_is_repaired(model):
    model.replies = [fenced(x(WORDS(""))), fenced(x(WORDS("**row, ")))]
    result = opwright.write(KEEPING, ROWS)

    assert (result.verdict, result.warnings) == ("ran", [])
    assert "keep the other fields" in model.prompt(1)
    assert result.preview[0].after[0] == {**ROWS[0], "word": "The"}
