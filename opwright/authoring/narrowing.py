"""An answer is saved without the fields that nothing needs, so that notes are fit to commit."""

from opwright.authoring.answers import only
from opwright.checking.matching import expected_rows
from opwright.data.examples import Answer, Example, SetAside
from opwright.operators.contract import Row
from opwright.text import canonical

# stands in for the fields that were left out, where something must
STAND_IN = "row_number"


def narrowed(answer: Answer, needed: set[str]) -> Answer:
    """Beside the needed fields, it keeps those that the operator writes."""
    if isinstance(answer, SetAside):
        return SetAside(only(answer.input, needed))
    given = {(key, canonical(value)) for row in answer.rows for key, value in row.items()}
    made = expected_rows(answer)
    kept = needed | {k for row in made for k, v in row.items() if (k, canonical(v)) not in given}
    match answer.input, answer.output:
        case list(rows), list(output):
            return _of_a_stream(rows, output, kept)
        case dict(row), list(output):
            return Example(input=only(row, kept), output=[only(each, kept) for each in output])
        case dict(row), dict(output):
            return _of_a_map(row, output, answer.absent, kept)
    return Example(input=only(answer.rows[0], kept), output=answer.output)


def _of_a_map(row: Row, output: Row, absent: list[str], kept: set[str]) -> Example:
    # a field that is to be removed must be there, though its value need not
    given = {name: None for name in absent if name in row} | only(row, kept)
    if wanted := only(output, kept):
        return Example(input=given, output=wanted, absent=absent)
    # an example must expect something, even of a row that is left as it was
    return Example(input=given | {STAND_IN: 1}, output={STAND_IN: 1}, absent=absent)


def _of_a_stream(rows: list[Row], output: list[Row], kept: set[str]) -> Example:
    """It still says which of two duplicates stays."""
    places: dict[str, int] = {}

    def numbered(row: Row) -> Row:
        rest = {key: value for key, value in row.items() if key not in kept}
        if not rest:
            return row
        return {STAND_IN: places.setdefault(canonical(rest), len(places) + 1)} | only(row, kept)

    given = list(map(numbered, rows))
    known = len(places)
    wanted = list(map(numbered, output))
    # rows that carry only a part of another's fields cannot be traced to it
    if len(places) > known:
        return Example(input=rows, output=output)
    return Example(input=given, output=wanted)
