"""Finds a password that a sentence states, and tells it from what a sentence says about one."""

import re
from collections.abc import Iterator

from opwright.operators.text.questions import answers_to
from opwright.operators.text.stop_words import stop_words

_EVERYDAY_WORDS = frozenset(stop_words("en"))
_NAME = r"(?:pass|\bpass )(?:word|phrase|code)|passwd|pwd|_pass|\bpw|\bpin(?: code| number)?"
_STILL = r"(?: (?:now|still|just|simply|actually|currently|always|also|probably|really|literally))"
_STATEMENT = re.compile(
    rf"(?i)(?P<name>{_NAME})"
    r"(?:(?: (?:for|of|to|on|i|we|you) (?:[\w @'-]|\.\w){1,40}?)??"
    rf"(?P<verb>'s| is| was| will be| should be| has been){_STILL}{{0,2}}"
    r"(?: (?:set|reset|changed|updated) to)?(?::? |:?\r?\n|\.\.\. ?)"
    r"|(?P<to> to )|(?P<colon>: ?| - )| )"
)
# with no list of these languages' adjectives, a plain word is not taken for a password
_FOREIGN_STATEMENT = re.compile(
    r"(?i)(?:passwort|kennwort) (?:ist|lautet):? |mot de passe est:? |contraseña es:? "
    r"|(?:senha|password) [éè]:? |wachtwoord is:? |пароль(?: [-—])? "
    r"|密[码碼] ?(?!sha|aes)(?=[a-z]{0,20}\d{3})"
)
# in these scripts, Latin letters after the label are no part of the sentence
_EASTERN_STATEMENT = re.compile(
    r"(?:密[码碼]|口令)(?:就?是|[为為]|(?:修?改|设置?|重置)[成为為])[:： ]?"
    r"|パスワードは ?|비밀번호는 ?"
)
_STATED_VALUE = re.compile(
    r"""(?P<quote>["'`]|\*\*)(?P<quoted>[^"`*\n]{3,100}?)(?P=quote)(?!\w)"""
    r"|(?:[!#-&(-+\--:=?-\[\]-_a-~À-ӿ]|,(?=[a-zA-Z\d])){3,500}"
)
_STATED_FIRST = re.compile(
    rf"(?im)(?:^|(?<=[.,:!?] ))(\w\S{{2,60}}) is (?:my|our|the|your)(?: \w{{1,12}})? (?:{_NAME})"
    r"(?=[.,!]|$| for )"
)
_ANY_PASSWORD = re.compile(r"(?i)\b(?:an?|any|each|every|no|if|unless|whether)(?: [\w-]+){0,2} $")
_CHANGED = re.compile(r"(?i)\b(?:(?:re)?set|chang(?:e|ed|ing)|updated?)(?: [\w'-]+){0,3} $")
_HANDS_OVER = re.compile(r"(?i)(?:\b(?:the|my|with|use|using|and|new|temporary|default)|,) $")
_AFTER_A_LOGIN = re.compile(r"(?i)\b(?:user ?(?:name)?|login):? (?!and |or )\S+ (?:and|with) $")
# what people say of a password, beside the everyday words and those with a telling ending
_DESCRIBES = frozenset(
    """absent accurate actually adequate almost alphanumeric already alright also although always
    ambiguous another anything awesome awful back bad behind better beyond blank bool broken built
    bytes chosen clear cleartext common complete complex compulsory confidential correct critical
    crucial current dangerous dead default different difficult digit due dumb dynamic easier easy
    effective either else empty enough equal essential even ever everything everywhere excellent
    expensive fake false far fine forgotten found generic given gone good great hard harder hardly
    hash held hence hex hidden however identical illegal important inadequate incomplete
    inconsistent incorrect indeed insecure inside instead insufficient int invalid irrelevant just
    kept key known lame last left legal lengthy less like long longer lost lowercase made mandatory
    many maybe meaningless might mine much must necessary neither never new next none nonempty
    normal nothing now nowhere null numeric obsolete obvious often okay old one optional outside
    overwritten part per perfect perhaps personal plain plaintext pointless poor present pretty
    private prompt public put quite random rather read ready real really redundant reset rewritten
    ridiculous right safe safer secure sent set short shorter shown silly similar simple simpler
    since sold something sometimes somewhat somewhere special specific spelt stale standard static
    still stolen strong stronger stuck stupid sufficient sure taken temporary terrible text
    therefore thus time told tough tricky true two typical unique unknown unnecessary unsafe unset
    uppercase used useless usually valid value via visible vital way weak weaker whatever will
    within without worse worthless written wrong yet
    """.split()  # noqa: SIM905
)
# participles, adverbs and the like. Their stems leave out "fred", "spring" and "family"
_DESCRIBING_ENDING = re.compile(
    r"[a-z]*[aeiouy][a-z]*(?:ed|ing)|[a-z]{2,}(?:[^i]ly|[^m]ily|[ai]ble)|[a-z]{3,}ive"
)
_GOES_ON = re.compile(
    r"(?i)(?:\.? \d+)? (?:of|than|enough|(?:in)?sensitive|specific"
    r"|(?:char|digit|letter|bit|byte|word|symbol)\w*)\b"
)
# the value names a way to keep it, or its owner, or its length
_TELLS_HOW = re.compile(r"(?i)[ -](?:hashed|encoded|encrypted|protected)\b|'s |位|加密")
# a variable in an object's literal, as in `password: hashedPassword,`
_PASSED_ON = re.compile(r"[a-z]+(?:[A-Z][a-z]+)*Password(?:,[\r\n]|,\Z|, \w+:| ?})")
_CLAUSE_ENDS = re.compile(r"(?i)[.!,;)]|\s*\Z| *[\r\n]| (?:and|but|please|thanks)\b| \w+:")
_ASIDE = re.compile(r"(?i) (?:[-(:]|(?:i|if|or|for|with|all|now)\b)|\?")
_ANSWERED_CODE = re.compile(r"\d{3,8}(?![\w/-]|[ .]\d)")
# what stands in for a value, such as ${KEY}, <password> or %s. Its closing mark may be cut off
STAND_IN = (
    r"[<{]%.*|[$#]\{[^!@#^&+]*|[$%]\([\w ./|<\"'$-]*(?:\)s?)?|%[a-z]|%\w+%|\$[a-z_]+(?:_\d)?"
    r"|[<{\[](?:[^!#^&+>}\]]*[>}\]][^!@#^&+]*|[^\d!@#^&+]*\d*|[a-z\d]*_\w*)"
)
_NO_VALUE = re.compile(
    rf"(?i){STAND_IN}|[(*/-]\D*|x+|\.+|\w+://.*|[\w.]+[(\[].*|[a-z_]+(?:[./_][a-z_]+)+"
    r"|str|string|text|pwd|pw|passw(?:or)?d|\d\d?-\d{1,3}|\d{1,3}(?:\+|-[a-z]+)"
)


def find_stated_passwords(text: str) -> Iterator[tuple[int, int]]:
    for statement in _STATEMENT.finditer(text):
        if span := _value_after(statement):
            yield span
    for statement in _FOREIGN_STATEMENT.finditer(text):
        start, end, is_quoted = _value_at(text, statement.end())
        if is_quoted or _is_no_word(text[start:end]):
            yield start, end
    for statement in _EASTERN_STATEMENT.finditer(text):
        start, end, _ = _value_at(text, statement.end())
        is_value = end - start > 3 and not _NO_VALUE.fullmatch(text[start:end])
        if is_value and not _tells_how(text, start, end):
            yield start, end
    for statement in _STATED_FIRST.finditer(text):
        if not _describes(statement[1]) and not _NO_VALUE.fullmatch(statement[1]):
            yield statement.span(1)
    yield from _answered(text)


def _answered(text: str) -> Iterator[tuple[int, int]]:
    for at, is_first in answers_to("password", text).items():
        start, end, is_quoted = _value_at(text, at)
        value, after = text[start:end], text[end + is_quoted : end + 100].lstrip("*")
        is_login = re.fullmatch(r"[\w.+-]+@[\w-]+\.[a-z.]+", value) and after.strip()
        if not value or is_login or _NO_VALUE.fullmatch(value) or _tells_how(text, start, end):
            continue
        # a plain word must be all that the reply says
        is_whole = is_first and re.match(r"[.!]? *(?:[\r\n]|\Z)", after)
        is_given = len(value) > 3 and (_CLAUSE_ENDS.match(after) or _ASIDE.match(after))
        is_password = _is_no_word(value) or (is_whole and not _describes(value))
        if is_quoted or (is_given and is_password):
            yield start, end
    for at in answers_to("pin", text):
        if code := _ANSWERED_CODE.match(text, at):
            yield code.span()


def _value_after(statement: re.Match[str]) -> tuple[int, int] | None:
    text = statement.string
    start, end, is_quoted = _value_at(text, statement.end())
    value, after = text[start:end], text[end + is_quoted : end + 100].lstrip("*")
    before = text[max(statement.start() - 50, 0) : statement.start()]
    is_amount = (value.isdigit() or value.isalpha()) and not is_quoted and _GOES_ON.match(after)
    if not value or is_amount or _NO_VALUE.fullmatch(value) or _tells_how(text, start, end):
        return None
    is_changed = bool(statement["to"] and _CHANGED.search(before))
    name = statement["name"].lower()
    if name.startswith("pin"):
        # a chip has pins too
        is_code = (statement["verb"] or is_changed) and re.fullmatch(r"\d{4,8}", value)
        return (start, end) if is_code else None
    ends_clause = bool(_CLAUSE_ENDS.match(after))
    if statement["verb"] == "'s":
        # "the password's length" is another matter
        is_stated = is_word_taken = ends_clause and before.lower().endswith("my ")
    elif statement["verb"] or is_changed:
        if name.endswith("phrase") and (phrase_end := _whole_phrase(text, start)):
            return start, phrase_end
        is_stated = True
        is_word_taken = not _ANY_PASSWORD.search(before) and (ends_clause or not is_changed)
        # this begins a rule far more often
        is_word_taken &= statement["verb"] != " should be" or not after.strip(".! ")
    elif statement["colon"] or _AFTER_A_LOGIN.search(before):
        # in code, the label ends a longer name, or no space follows it
        is_stated = not before.endswith(("_", ".")) and statement["colon"] != ":"
        is_stated &= not _PASSED_ON.match(text, start, end + 30)
        is_word_taken = ends_clause
    else:
        # with only a space between, most words go on with the sentence: "password base64 encoded"
        next_word = "".join(after.split()[:1])
        goes_on = not (is_quoted or ends_clause or next_word in _EVERYDAY_WORDS)
        is_stated = not statement["to"] and bool(_HANDS_OVER.search(before)) and not goes_on
        is_word_taken = False
    is_password = is_quoted or _is_no_word(value) or (is_word_taken and not _describes(value))
    return (start, end) if is_stated and is_password else None


def _value_at(text: str, at: int) -> tuple[int, int, bool]:
    """Its start and end, without quotes or the sentence's last mark, and whether it is quoted."""
    found = _STATED_VALUE.match(text, at)
    if found and found["quoted"]:
        return *found.span("quoted"), found["quote"] != "**"
    value = found[0].rstrip(".:?)]}") if found else ""
    # "wrong!" is a word with a mark after it, and "Tulip42!" is a password
    value = value.rstrip("!") if value.rstrip("!").isalpha() else value
    return at, at + len(value), False


def _whole_phrase(text: str, start: int) -> int | None:
    """The end of a run of three or more words with none of grammar, that ends its clause."""
    found = re.match(r"[a-z]+(?: [a-z]+){2,11}(?=[.,;!\r\n]|\Z)", text[start : start + 200])
    words = found[0].split() if found else []
    is_phrase = _EVERYDAY_WORDS.isdisjoint(words) and sum(map(_describes, words)) * 2 < len(words)
    return start + found.end() if found and is_phrase else None


def _tells_how(text: str, start: int, end: int) -> bool:
    """As "SHA-256 hashed" and "base64-encoded" do."""
    found = _TELLS_HOW.search(text, start, end + 12)
    return bool(found and found.start() <= end)


def _is_no_word(value: str) -> bool:
    """It has a digit, a symbol or a capital inside it."""
    return bool(re.search(r"[\d!@#$%^&+=]|[a-z][A-Z]", value))


def _describes(word: str) -> bool:
    """Whether it could end "the password is" in a sentence that gives none away."""
    last = word.lower().rpartition("-")[2]
    return last in _EVERYDAY_WORDS or last in _DESCRIBES or bool(_DESCRIBING_ENDING.fullmatch(last))
