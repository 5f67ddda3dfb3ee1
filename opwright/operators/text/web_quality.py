"""The published rules for web text. Each function names the first rule that a text breaks.

Gopher: Rae et al. 2021, appendix A. C4: Raffel et al. 2020. FineWeb: Penedo et al. 2024. Where
a paper leaves a choice open, these choose as datatrove does.
"""

import re
from collections import Counter
from collections.abc import Sequence

import regex

from opwright.operators.text.web_tokens import web_tokens

C4_PHRASES = (
    *("javascript", "terms of use", "privacy policy", "cookie policy"),
    *("uses cookies", "use of cookies", "use cookies"),
)
_ONLY_MARKS = regex.compile(r"[\p{P}\p{Cc}$+<=>^`|~´►━]+")
_A_LETTER = regex.compile(r"\p{L}")
_TERMINAL = regex.compile(r"\p{Sentence_Terminal}")
_C4_CITATION = re.compile(r"\[(?:\d*|edit|citation needed)\]")
# for each length of run, the most that it may take of the text's characters
_COMMONEST_RUN = {2: 0.2, 3: 0.18, 4: 0.16}
_REPEATED_RUNS = {5: 0.15, 6: 0.14, 7: 0.13, 8: 0.12, 9: 0.11, 10: 0.1}


def gopher_quality_fault(
    text: str, min_words: int, max_words: int, min_alphabetic: float, stop_words: Sequence[str]
) -> str:
    tokens = web_tokens(text)
    others = Counter(token for token in tokens if not token.isalpha())
    marks = {token: count for token, count in others.items() if _ONLY_MARKS.fullmatch(token)}
    words = len(tokens) - sum(marks.values())
    if not max(min_words, 1) <= words <= max_words:
        return "word count"
    characters = sum(map(len, tokens)) - sum(len(mark) * count for mark, count in marks.items())
    if not 3 <= characters / words <= 10:
        return "mean word length"
    if max(text.count("#"), text.count("...") + text.count("…")) / len(tokens) > 0.1:
        return "hashes or ellipses"
    lines = [line.strip() for line in text.splitlines()]
    if sum(line.startswith(("•", "-")) for line in lines) / len(lines) > 0.9:
        return "bullets"
    if sum(line.endswith(("...", "…")) for line in lines) / len(lines) > 0.3:
        return "lines that end in an ellipsis"
    letterless = sum(count for token, count in others.items() if not _A_LETTER.search(token))
    if (len(tokens) - letterless) / len(tokens) < min_alphabetic:
        return "words without a letter"
    return "stop words" if len(set(stop_words).intersection(tokens)) < 2 else ""


def gopher_repetition_fault(text: str, leniency: float = 1) -> str:
    """`leniency` multiplies every limit."""
    if not text.strip():
        return "empty"
    for name, parts in (
        ("paragraphs", re.split(r"\n{2,}", text.strip())),
        ("lines", re.split(r"\n+", text)),
    ):
        repeats = len(parts) - len(set(parts))
        if (
            repeats / len(parts) > 0.3 * leniency
            or _repeated_characters(parts) / len(text) > 0.2 * leniency
        ):
            return f"repeated {name}"
    tokens = web_tokens(text)
    # a run can recur only where its shorter beginning does
    starts: Sequence[int] = range(len(tokens))
    for size, limit in (_COMMONEST_RUN | _REPEATED_RUNS).items():
        runs = {at: tuple(tokens[at : at + size]) for at in starts if at + size <= len(tokens)}
        counts = Counter(runs.values())
        starts = [at for at, run in runs.items() if counts[run] > 1]
        if size in _REPEATED_RUNS:
            taken = _taken_by_repeats([(at, runs[at]) for at in starts])
        elif starts:
            commonest, count = counts.most_common(1)[0]
            taken = len(" ".join(commonest)) * count
        else:
            taken = len(" ".join(tokens[:size])) if len(tokens) >= size else 0
        if taken / len(text) > limit * leniency:
            return f"repeated runs of {size} words"
    return ""


def _repeated_characters(parts: list[str]) -> int:
    return sum(map(len, parts)) - sum(map(len, set(parts)))


def _taken_by_repeats(runs: list[tuple[int, tuple[str, ...]]]) -> int:
    """In characters. Repeats that overlap count once."""
    seen, taken, free = set(), 0, 0
    for at, run in runs:
        if at >= free and run in seen:
            taken, free = taken + sum(map(len, run)), at + len(run)
        elif at >= free:
            seen.add(run)
    return taken


def c4_cleaned(text: str, needs_end_mark: bool, min_sentences: int, min_words: int) -> str | None:
    """The lines that C4 keeps, or None if it drops the whole page."""
    lines, count = [], 0
    for whole in text.splitlines():
        words, line = whole.split(), _C4_CITATION.sub("", whole.strip())
        if len(words) < min_words or max(map(len, words), default=0) > 1000:
            continue
        if needs_end_mark and (not line.endswith(tuple(".?!\"'")) or line.endswith("...")):
            continue
        lower = line.lower()
        if "lorem ipsum" in lower or ("{" in line and "javascript" not in lower):
            return None
        if not any(phrase in lower for phrase in C4_PHRASES):
            lines.append(line)
            count += _c4_sentences(line) if count < min_sentences else 0
    return "\n".join(lines).strip() if count >= min_sentences else None


def _c4_sentences(line: str) -> int:
    count, has_ended = 0, True
    for token in web_tokens(line):
        if len(token) == 1 and _TERMINAL.match(token):
            has_ended = True
        elif has_ended and not regex.fullmatch(r"\p{P}+", token):
            count, has_ended = count + 1, False
    return count


def fineweb_fault(text: str, min_ended: float, max_short: float, max_repeated: float) -> str:
    lines = [line for line in text.split("\n") if line.strip()]
    if not lines:
        return "empty"
    if sum(bool(_TERMINAL.match(line[-1])) for line in lines) / len(lines) < min_ended:
        return "lines without an end mark"
    if sum(len(line) <= 30 for line in lines) / len(lines) > max_short:
        return "short lines"
    breaks = text.count("\n")
    if _repeated_characters(lines) / (len(text) - breaks) > max_repeated:
        return "repeated lines"
    # there are never fewer tokens than words
    is_list = breaks / len(text.split()) > 0.3 and breaks / len(web_tokens(text)) > 0.3
    return "line breaks" if is_list else ""
