"""What the person sees, on stderr. Code, rows and a model's words are text, never markup."""

import difflib
from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.status import Status
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from opwright.authoring.result import Outcome
from opwright.authoring.steps.compare import Disagreement
from opwright.checking import changes
from opwright.checking.evidence import Run
from opwright.checking.kinds.wording import describe_reach
from opwright.code.fields import fields_read
from opwright.text import printable, show

ROWS_SHOWN, _UNTOUCHED_FIELDS = 5, 4
_COLOURS = {"verified": "green", "made": "green", "ran": "cyan", "changed": "cyan"}
_COLOURS |= {"failed": "red", "dropped": "red", "inconclusive": "yellow", "set aside": "yellow"}


class Screen:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)

    def say(self, text: str, label: str = "", style: str = "bold") -> None:
        self._print(Text.assemble((printable(label), style), printable(text)))

    def waiting(self, doing: str) -> Status:
        return self._console.status(Text(doing))

    def keys(self, keys: Sequence[tuple[str, str]]) -> None:
        # a no-break space keeps each key on the line of its name
        items = (Text.assemble((key, "bold cyan"), f"\xa0{name}") for key, name in keys)
        self._console.print(Text("\n") + Text("  ").join(items))

    def listing(self, lines: Sequence[tuple[str, str]]) -> None:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold cyan", no_wrap=True)
        table.add_column(overflow="fold")
        for key, text in lines:
            table.add_row(Text(key), Text(printable(text)))
        self._console.print(Padding(table, (0, 0, 0, 2), expand=False))

    def draft(self, number: int, code: str, earlier: str = "") -> None:
        """Always whole. Lines that `earlier` lacks are marked in the margin."""
        self.rule(f"Draft {number}")
        old, new = (printable(text).rstrip().split("\n") for text in (earlier, code))
        blocks = difflib.SequenceMatcher(None, old, new).get_matching_blocks()
        same = {at for _, start, size in blocks for at in range(start, start + size)}
        text = Syntax("", "python", theme="ansi_dark").highlight("\n".join(new))
        for at, line in enumerate(text.split("\n")):
            mark = "+" if earlier and at not in same else " "
            self._print(Text.assemble((f"{at + 1:>3} ", "dim"), (f"{mark} ", "bold green"), line))

    def outcome(self, number: int, state: Outcome, runs: list[Run], most: int) -> None:
        tally = f": {changes.tally(runs)}" if runs else ""
        self.rule(f"Draft {number} on the sample{tally}")
        reads = fields_read(state.operator_code, {}).names
        for at in changes.telling(runs, most):
            self._row(changes.row_change(runs[at], reads, _UNTOUCHED_FIELDS))
        if len(runs) > most:
            self._print(Text(f"and {len(runs) - most:,} more", "dim"))
        for name, printed in (("stdout", state.stdout), ("stderr", state.stderr)):
            if printed.strip():
                self.say(printed.rstrip(), f"Its {name}:\n")
        colour = _COLOURS.get(state.verdict, "")
        self.say(state.proof, f"\nVerdict: {state.verdict}. ", f"bold {colour}")
        if state.error:
            self.say(state.error)
        for assumption in state.assumptions:
            self.say(assumption, "Assumed: ")
        if state.coverage:
            self.say(describe_reach(state.coverage), "Reach: ")
        for warning in state.cautions():
            self.say(warning, "Warning: ", "yellow")

    def disagreement(self, found: Disagreement) -> None:
        self.rule("Two drafts that passed differ")
        self.say(show(found.input, 1500), "input  ")
        sides = zip(
            (found.chosen, found.other), changes.marked(found.chosen, found.other), strict=True
        )
        for number, (value, pieces) in enumerate(sides, 1):
            shown = Text("it set the row aside") if value is None else _marked(pieces, "yellow")
            self._print(Text.assemble((f"{number:>5}  ", "bold cyan"), shown))

    def _row(self, change: changes.RowChange) -> None:
        kind = (change.kind, _COLOURS.get(change.kind, "dim"))
        self._print(Text.assemble((change.label, "bold"), " ", kind, f" {change.note}".rstrip()))
        table = Table.grid(padding=(0, 1))
        table.add_column(width=1)
        table.add_column(max_width=24, overflow="fold")
        table.add_column(overflow="fold")
        for at, comparison in enumerate(change.comparisons):
            if at:
                table.add_row()
            for field in comparison.fields:
                if field.kind == "same":
                    table.add_row("", Text(field.name, "dim"), _marked(field.after, ""))
                    continue
                if field.before:
                    table.add_row("-", Text(field.name, "red"), _marked(field.before, "red"))
                if field.after:
                    table.add_row("+", Text(field.name, "green"), _marked(field.after, "green"))
            if comparison.fields_left_out:
                table.add_row("", "…", f"{comparison.fields_left_out:,} more")
        self._console.print(Padding(table, (0, 0, 0, 1), expand=False))

    def rule(self, title: str) -> None:
        self._console.print()
        self._console.rule(Text(title, "bold"), align="left", style="dim")

    def _print(self, text: Text) -> None:
        self._console.print(text, soft_wrap=True)


def _marked(pieces: list[changes.Piece], colour: str) -> Text:
    return Text.assemble(*((text, f"bold {colour}" if marked else "") for text, marked in pieces))
