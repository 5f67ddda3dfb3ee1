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
from opwright.checking.changes import Changes
from opwright.checking.kinds.wording import describe_reach
from opwright.text import printable, show
from opwright.views.terminal import changed_rows, value_text
from opwright.views.values import compared

ROWS_SHOWN = 5
_COLOURS = {"verified": "green", "ran": "cyan", "failed": "red", "inconclusive": "yellow"}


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

    def outcome(self, number: int, state: Outcome, changes: Changes) -> None:
        tally = f": {changes.tally}" if changes.tally else ""
        self.rule(f"Draft {number}{tally}")
        self._console.print(changed_rows(changes))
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
        outputs = found.chosen, found.other
        for number, (output, view) in enumerate(zip(outputs, compared(*outputs), strict=True), 1):
            shown = Text("it set the row aside") if output is None else value_text(view, "yellow")
            self._print(Text.assemble((f"{number:>5}  ", "bold cyan"), shown))

    def rule(self, title: str) -> None:
        self._console.print()
        self._console.rule(Text(title, "bold"), align="left", style="dim")

    def _print(self, text: Text) -> None:
        self._console.print(text, soft_wrap=True)
