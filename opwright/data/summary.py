"""The fields of the data and of the expected outputs, summed up for a prompt."""

from opwright.data import shapes
from opwright.data.examples import Example, choices
from opwright.data.sampling import Field, Sample
from opwright.text import show

_BUDGET, _OUTPUTS_BUDGET = 1500, 250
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


def describe_outputs(examples: list[Example]) -> str:
    """What a map returns, like {"age": int | None}: a model overlooks the quotes around "7"."""
    types: dict[str, dict[str, None]] = {}
    for example in examples:
        if not isinstance(example.output, dict) or example.base != "MapOperator":
            return ""
        for key, value in example.output.items():
            for choice in choices(value):
                name = "None" if choice is None else type(choice).__name__
                types.setdefault(key, {})[name] = None
    text = ", ".join(f"{show(key, 80)}: {' | '.join(names)}" for key, names in types.items())
    return f"{{{text}}}" if 0 < len(text) <= _OUTPUTS_BUDGET else ""


def _words(path: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in path.casefold()).split()


def _describe(field: Field) -> str:
    mixed = len(field.kinds) > 1 or field.missing > 0
    parts = []
    for kind, number in field.kinds.most_common():
        odd_text = kind == "text" and field.kinds[shapes.NUMERIC_TEXT] > number
        like = ""
        if kind in _WITH_VALUE or odd_text:
            like = f" like {show(field.first_values[kind], 40)}"
        parts.append(f"{kind}{like} ({number:,})" if mixed else kind + like)
    if field.missing:
        parts.append(f"missing ({field.missing:,})")
    if scripts := sorted(field.scripts - {"Latin"}):
        parts.append(f"some in {'/'.join(scripts[:4])} script")
    return f"{show(field.path, 80)}: {', '.join(parts)}"
