"""Fields that the code reads and no row has. `row.get` makes such a slip run clean."""

from dataclasses import dataclass

from opwright.checking.evidence import Evidence, is_blank, produced
from opwright.checking.feedback import near_field
from opwright.code.fields import declared_key, fields_read
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.operators.paths import slots
from opwright.sandbox.worker import Program


@dataclass(frozen=True)
class Absent:
    names: list[str]
    # its `input_key` is among them
    declared: bool
    # it reads nothing else
    only: bool
    # one looks like a slip for a real field, rather than a field that may turn up later
    misspelt: bool


def absent_fields(
    program: Program, sample: Sample, examples: list[Example], evidence: Evidence
) -> Absent:
    reads = fields_read(program.source, program.options)
    declared = declared_key(program.source, program.options)
    rows = sample.rows + [row for example in examples for row in example.rows]
    # a field that it reads and also fills with something is one that it gives a default to
    made = produced(evidence.finished) if evidence.base == "MapOperator" else {}
    known = {*sample.keys, *(key for key, values in made.items() if not all(map(is_blank, values)))}
    names = [
        name
        for name in dict.fromkeys(filter(None, [declared, *reads.names]))
        if name not in known and not any(name in row or slots(row, name) for row in rows)
    ]
    # an optional `input_key` beside a field that is there is no slip
    others_present = any(name not in names for name in reads.names)
    return Absent(
        names,
        declared=declared in names and not others_present,
        only=reads.complete and bool(names) and not others_present,
        misspelt=any(near_field(name, sample.keys) for name in names),
    )
