"""One line for each field of the data, for a prompt."""

from opwright.data import shapes
from opwright.data.sampling import Field, Sample
from opwright.text import show

_BUDGET = 1500
# their first values show what the data really holds, which the kind's name cannot
_WITH_VALUE = (shapes.NUMERIC_TEXT, shapes.PLACEHOLDER)


def describe_fields(sample: Sample, request: str) -> list[str]:
    """Within a fixed budget, which goes first to the fields that the request names."""
    words = request.casefold()

    def rank(field: Field) -> tuple[bool, int]:
        return not any(len(w) > 2 and w in words for w in _words(field.path)), field.depth

    lines: dict[int, str] = {}
    left = _BUDGET
    for index, field in sorted(enumerate(sample.fields), key=lambda pair: rank(pair[1])):
        line = _describe(field)
        if (left := left - len(line)) < 0:
            break
        lines[index] = line
    more = len(sample.fields) - len(lines)
    return [lines[index] for index in sorted(lines)] + ([f"and {more} more"] if more else [])


def _words(path: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in path.casefold()).split()


def _describe(field: Field) -> str:
    mixed = len(field.kinds) > 1 or field.missing > 0
    parts = []
    for kind, number in field.kinds.most_common():
        odd_text = kind == "text" and field.kinds[shapes.NUMERIC_TEXT] > number
        like = f" like {show(field.first_values[kind], 40)}" * (kind in _WITH_VALUE or odd_text)
        parts.append(kind + like + f" ({number:,})" * mixed)
    if field.missing:
        parts.append(f"missing ({field.missing:,})")
    if scripts := sorted(field.scripts - {"Latin"}):
        parts.append(f"some in {'/'.join(scripts[:4])} script")
    return f"{show(field.path, 80)}: {', '.join(parts)}"
