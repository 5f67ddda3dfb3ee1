"""What the judge's rules are given, and what they answer."""

import ast
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from opwright.checking.evidence import Evidence, produced
from opwright.checking.matching import miss
from opwright.checking.wording import Wording, leading_fields
from opwright.code.fields import Reads, fields_read
from opwright.code.options import tree_with_values
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program


@dataclass(frozen=True)
class Facts:
    program: Program
    limits: Limits
    sample: Sample
    examples: list[Example]
    evidence: Evidence
    wording: Wording

    @cached_property
    def tree(self) -> ast.Module:
        """A rule sees an option as the value that it has."""
        return tree_with_values(self.program.source, self.program.options)

    @cached_property
    def reads(self) -> Reads:
        return fields_read(self.program.source, self.program.options)

    @cached_property
    def leading(self) -> list[str]:
        """The fields to show of a row that is too wide to show whole."""
        rows = self.sample.rows + [row for example in self.examples for row in example.rows]
        return leading_fields(self.program, self.wording.text, rows)

    @cached_property
    def made(self) -> dict[str, list[Any]]:
        """The values of each field that it added or changed in the sample."""
        return produced(self.evidence.finished)

    @cached_property
    def misses(self) -> list[str]:
        """One for each example that was run; empty where it was met."""
        return [miss(*pair) for pair in zip(self.examples, self.evidence.examples, strict=False)]

    @property
    def examples_met(self) -> int:
        return self.misses.count("")


@dataclass(frozen=True)
class Finding:
    # `failed` is for what is proved wrong, and `inconclusive` for a doubt
    outcome: Literal["failed", "inconclusive", "warning"]
    # what is the matter and how the code should change, for whoever repairs it
    message: str
    # what that means for the user, and what they can do about it
    proof: str = ""


def failure(message: str, proof: str) -> Finding:
    return Finding("failed", message, proof)


def doubt(message: str, proof: str) -> Finding:
    return Finding("inconclusive", message, proof)


def warning(message: str) -> Finding:
    return Finding("warning", message)
