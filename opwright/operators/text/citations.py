"""Citation marks and bibliographies, told from the code and the sections that look like them."""

import re

from opwright.operators.text.markdown import marked_lines

_CITED = r"\d{1,3}(?: ?[,;，–-] ?\d{1,3}){0,20}"
_MARK = re.compile(
    r"(?P<code>``[^\n]{1,500}?``|`[^`\n]{1,500}`|<code>[^\n]{0,500}?</code>"
    r"|\$[^$\s\d][^$\n]{0,200}\$)"
    r"| ?(?:【[^【】\n]{0,40}†[^【】\n]{0,200}】|\[[\d:]{1,9}†[^\[\]\n]{0,200}\]"
    r"|\ue200cite[^\ue200\ue201]{0,500}\ue201|(?:file)?cite(?:turn\d{1,3}[a-z]{3,8}\d{1,3})+"
    r"|:?contentReference\[oaicite:\d+\]\{index=\d+\}|\[(?:oaicite|cite|citation): ?[\d, ]{1,60}\]"
    r"|\[web:\d{1,3}\]|(?<=[.,])\[\d{1,3}\]:[ \u200a]?\d{1,4}(?:–\d{1,4})?\u200a?"
    r"|\[cite_start\]|\[doc\d{1,3}\]|\[\^(?:\d{1,3}\^?|[a-zA-Z][\w-]{0,40})\](?![*+{:])"
    rf"|\[\\?\[?\^?{_CITED}\^?\\?\]?\]\((?:https?://|#)[^\s()]{{0,500}}\)"
    rf"|\[\[\d{{1,3}}\]\](?![\],])"
    rf"|<sup>\[{_CITED}\]</sup>|[【［〔]{_CITED}[】］〕]"
    r"|<ref(?: [^<>\n]{0,200})?(?:/>|>[^<\n]{0,1000}</ref>)|\[\d{1,3}, pp?\. ?[\d–-]{1,9}\]"
    r"|~?\\cite[pt]?\*?(?:\[[^\[\]\n]{0,40}\]){0,2}\{[^{}\n]{1,300}\}"
    r"|\\?\[(?:(?:citation|clarification|verification|better source|page) needed"
    r"|(?:note|nb) \d{1,3})\\?\]"
    rf"|(?<=[a-z][.,;])(?:\[[a-z]\]|[¹²³⁴-⁹][⁰¹²³⁴-⁹]{{0,2}})"
    rf"|(?P<plain>(?:\\?\[{_CITED}\\?\](?:[–-](?=\[\d))?){{1,30}}))"
)
_CODE_LINE = re.compile(
    r"[\w\]] ?[-+*/]?= ?[\w\[({\"']|\w\(|[;{]\s*$|^\s*(?:return|>>>|if|for|while) "
)
_SUBSCRIPTED = re.compile(
    r"(?a)(?:\b[a-zA-Z]|\\[a-zA-Z]+|\w_\w+|\b[a-z]{2,}[A-Z][a-z]+|\b[a-z]+\d|[$@][a-z]+"
    r"|\b[a-z]\w*(?:\.|->|::)[a-z]\w+|/[a-z]+/[a-z]+|//[a-z]+|[a-z]\([^()]*\)"
    r"|\b(?:arr|array|argv|args|nums|lst|dp|df|buf|vec|res|ret|resp|val|vals|obj|str|tmp|temp|col"
    r"|cols|idx|params|kwargs|dict|tuple|foo|bar)"
    r"|\b(?:char|int|float|double|byte|bool) \w+"
    # what is done to a variable, which has no article
    r"|\b(?i:print|prints|access|accessing|call|use|using|take|check|declare|assign|return|returns"
    r"|read|get|set|try|stored in|value of) [a-z]\w*)$"
)
# words of prose too, but there they have an article, and the citation ends their clause
_OFTEN_SUBSCRIPTED = re.compile(
    r"(?a)\b(?P<article>(?i:the|an?|this|these|those|our|their|its) (?:[a-z]+(?:al|ed|ous|ent) )?)?"
    r"(?:data|matrix|matrices|match(?:es)?|entry|entries|children|indices|(?:item|list|row|column"
    r"|value|score|result|part|line|word|name|number|token|field|key|grid|stack|queue|output|input"
    r"|response|buffer|record|node|element|choice|message|pair|point|shape|size|table|cell|chunk"
    r"|label|group|file|path|string|text|vector|tensor|count|answer|argument|batch|user)s?)$"
)
_HANDLES_A_VALUE = re.compile(r"(?i)\b(?:print|access|call|use|take|check|return|get)s? \w+ \w+$")
# a name that the text shows to be a variable
_VARIABLE = re.compile(r"(?a)\b([a-zA-Z_]\w{0,40})(?:\[(?:0|-\d|[ijk]\]|[\"':])| ?= ?[\[({\w]|`)")
_ABOUT_CODE = re.compile(
    r"(?i)\b(?:arrays?|index|indices|element|variable|tuple|returns)\b|\[0[]-]"
)
_TAKES_A_LIST = re.compile(
    r"(?:[=(\[{]|\b(?:return|list|array|vector|interval|range|shape)"
    r"|(?i:\b(?:given|sort|reverse|merge|consider|sequence|numbers|integers)) "
    r"|(?i:\b(?:press|dial|choose|select)(?: option)?)(?: \[\d\] or)? |(?:\b[b-z] in|∈) "
    r"|\b(?:is|are|be|becomes|equals|gives|prints|returns|yields):? "
    r"|(?i:\b(?:input|output|result|answer|expected)):) ?$"
)
_BIBLIOGRAPHY = re.compile(
    r"(?i)(?:> )?(?P<level>#{1,6}|={2,6})? ?(?:[*_]{0,3}|\\section\*?\{)"
    r"(?:(?:chapter |section |\()?(?P<number>\d{1,2})(?:\.\d{1,2})*[.):、]? ?"
    r"|(?:[IVX]{1,5}|[A-Z])[.)]? "
    r"|[一二三四五六七八九十]{1,3}、)?"
    r"[*_【]{0,3}(?:(?:notes (?:and|&) |list of |selected )?(?:references?|bibliography)"
    r"(?: cited| list| (?:and|&) (?:notes|further reading|sources))?|works cited"
    r"|literature cited|literaturverzeichnis|références|bibliographie|referencias|bibliografía"
    r"|referências|bibliografia|список литературы|참고 ?문헌|参考文献|參考文獻|参考资料"
    # these also head ordinary sections
    r"|(?P<unsure>sources?|citations|footnotes|notes|literatur|quellen|литература|参考|来源))"
    r"[.:：*_】=#} ]*"
)
_HEADING = re.compile(r"(#{1,6}) |(={2,6})[^=]|\*\*[^*]{1,60}\*\*:?$")
_LATER_SECTION = re.compile(
    r"(?i)(?:[\dA-Z]{1,4}\.? )?(?:(?:appendix|appendices|annex|acknowledge?ments?|supplementa\w+"
    r"|see also|external links|about the authors?|chapter \d+|glossary)\b|附录|致谢)[^,]{0,60}$"
)
_ENTRY = re.compile(
    r"[(.,;:，] ?(?:1[5-9]|20)\d\d\b|\bet al\b|\bdoi\b|ISBN|\w\w, [A-Z]\.|\[[JMCD]\]"
)
_YEAR_OR_LINK = re.compile(r"\b(?:1[5-9]|20)\d\d\b|https?://")
_ORNAMENT = r"\[ ?edit ?\]|\{#[\w-]+\}|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f? ?"
_LISTED = re.compile(r"[-*•\[\d]")
_PROSE = re.compile(r"(?: [a-z]+){4}[^\n]{0,200}[.:]$|[是的][^\n]{0,200}。$")


def without_citations(text: str) -> str:
    # HTML may have its headings within a line
    parts = [
        (part, kind)
        for line, kind in marked_lines(text)
        for part in re.split(r"(?i)(?<=.)(?=<h[1-6][ >])|(?<=</h[1-6]>)(?=\S)", line)
    ]
    lines = _without_bibliographies(parts)
    variables = set(_VARIABLE.findall(text)) if re.search(r"\w\[\d", text) else set()
    return "".join(
        line if kind == "code" else _unmarked(line, kind, variables)
        for line, kind in lines
        if kind == "code" or not re.match(r"\[\^[\w-]+\]:", line)
    )


def _unmarked(line: str, kind: str, variables: set[str]) -> str:
    ends_as_prose = bool(re.search(r"[.。!?](?:\\?\[[\d, ]+\\?\])*$", line.rstrip()[-60:]))
    is_code = not ends_as_prose and (kind == "indented" or bool(_CODE_LINE.search(line)))
    is_about_code = bool(_ABOUT_CODE.search(line))

    def settled(found: re.Match[str]) -> str:
        if found["plain"]:
            before = line[max(found.start() - 40, 0) : found.start("plain")]
            numbers = [int(number) for number in re.findall(r"\d+", found["plain"])]
            is_list = "][" not in found["plain"] and numbers != sorted(set(numbers))
            is_index = _is_index(before, line[found.end() : found.end() + 6], variables)
            # alone on its line, \[14\] is a formula
            if is_code or is_list or is_index or 0 in numbers or not before.strip():
                return found[0]
            if _TAKES_A_LIST.search(before) or (is_about_code and before[-1].isalnum()):
                return found[0]
        return found["code"] or ""

    return _MARK.sub(settled, line)


def _is_index(before: str, after: str, variables: set[str]) -> bool:
    """In doubt it is one: a mark that stays costs less than code that means something else."""
    if re.match(r" ?=|\.[a-z]", after):
        return True
    if before.endswith(" "):
        return False
    name = re.search(r"(?a)\b\w+$", before)
    if (name and name[0] in variables) or _SUBSCRIPTED.search(before):
        return True
    noun = _OFTEN_SUBSCRIPTED.search(before)
    is_prose = noun and noun["article"] and not re.match(r" [a-z]", after)
    return bool(noun) and (not is_prose or bool(_HANDLES_A_VALUE.search(before)))


def _bare_line(line: str) -> str:
    """With HTML's headings and items as Markdown has them, and without a heading's ornaments."""
    line = re.sub(r"(?i)^<h([1-6])[^<>]*>", lambda tag: "#" * int(tag[1]) + " ", line.strip()[:300])
    line = re.sub(r"</?[a-zA-Z][a-zA-Z\d]*(?: [^<>]*)?>", "", line.replace("<li>", "- "))
    line = re.sub(_ORNAMENT, "", line).strip()
    return line.replace(" ", "") if re.fullmatch(r"(?:[^\W\d] ){3,}\w", line) else line


def _is_entry(line: str) -> bool:
    """A year or a link may stand in any sentence, so there it is not enough."""
    is_sentence = _PROSE.search(line) and not _LISTED.match(line)
    return bool(_ENTRY.search(line) or (_YEAR_OR_LINK.search(line) and not is_sentence))


def _without_bibliographies(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    bare = [_bare_line(line) if kind != "code" else "code" for line, kind in lines]
    headings = {
        at: found for at, line in enumerate(bare) if (found := _BIBLIOGRAPHY.fullmatch(line))
    }
    kept, start = [], 0
    for at, heading in headings.items():
        end = at + 1
        while end < len(bare) and end not in headings and not _ends_section(bare, end, heading):
            end += 1
        entries = [line for line in bare[at + 1 : end] if line.strip("-=")][:3]
        is_prose = any(_PROSE.search(line) or line == "code" for line in entries)
        is_listed = bool(entries) and bool(_LISTED.match(entries[0]))
        # one in a table of contents has no entries, and one in a guide to C++ is prose
        is_sure = end == len(bare) or (
            entries
            and end not in headings
            and (heading["level"] or _LATER_SECTION.match(bare[end]))
        )
        if heading["unsure"]:
            cited = [line for line in entries if _ENTRY.search(line) or "://" in line]
            is_bibliography = bool(entries) and cited == entries and all(map(_is_entry, entries))
        else:
            has_entry = any(map(_is_entry, entries))
            is_bibliography = has_entry or bool(is_sure and (is_listed or not is_prose))
        if at and is_bibliography:
            kept += lines[start:at]
            start = end
    return kept + lines[start:]


def _ends_section(lines: list[str], at: int, heading: re.Match[str]) -> bool:
    line = lines[at]
    if found := _HEADING.match(line):
        level = len(found[1] or found[2] or "#######")
        return (
            not heading["level"]
            or level <= len(heading["level"])
            or bool(_LATER_SECTION.match(line.strip("#=* ")))
        )
    if _LATER_SECTION.match(line):
        return True
    following = lines[at + 1] if at + 1 < len(lines) else ""
    if line and not lines[at - 1] and re.fullmatch(r"-{3,}|={3,}", following):
        return True
    number = f"(?:{int(heading['number']) + 1}\\.? )?" if heading["number"] else ""
    if lines[at - 1] or _is_entry(line):
        return False
    # the text may go on after the last entry without a heading
    is_sentence = _PROSE.search(line) and not re.match(r"[-*•\[\d]|\w+,? [A-Z]", line)
    if is_sentence and at > 1 and (_is_entry(lines[at - 2]) or _LISTED.match(lines[at - 2])):
        return True
    is_title = re.fullmatch(rf"{number}(?:[A-Z]\.? )?[A-Z][a-z]+(?: [\w-]+){{0,6}}", line)
    return bool(is_title and not heading["level"] and at + 1 < len(lines))
