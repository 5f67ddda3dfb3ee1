"""Values and rows before and after, for a terminal. Data is text, and never rich's markup."""

from collections.abc import Iterator

import regex
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from opwright.checking.changes import Changes
from opwright.text import count, printable
from opwright.views.pieces import Piece
from opwright.views.tables import Cell, Cells, RowChange, change_table
from opwright.views.values import Item, Value, view_of

_COLOURS = {"made": "green", "changed": "cyan", "moved": "cyan", "set aside": "yellow"}
_COLOURS |= {"dropped": "red", "failed": "red"}
_SIGNS = {"space": "·", "tab": "⇥", "newline": "↵"}
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_FIELDS, _MOST_OUTPUTS = 6, 3


def changed_rows(changes: Changes) -> RenderableType:
    """One value to a line, since a terminal would reorder right-to-left text across columns."""
    parts: list[RenderableType] = [Text(changes.scope, "dim")] if changes.scope else []
    table = change_table(changes.runs, changes.reads, _FIELDS, side_by_side=False)
    for row in table.rows:
        parts += [_heading(row), Padding(_fields(row), (0, 0, 0, 1), expand=False)]
    if changes.rows_left_out:
        parts.append(Text(f"and {changes.rows_left_out:,} more", "dim"))
    return Group(*parts)


def value_text(value: Value, colour: str = "") -> Text:
    """What is marked in it gets the colour. Text is in quotes, and a chat has a line a turn."""
    if value.kind == "chat":
        text = Text("\n").join(_items(value, colour, "more turn"))
    elif value.kind == "list":
        text = Text.assemble("[", Text(", ").join(_items(value, colour, "more item")), "]")
    elif value.kind == "object":
        text = Text.assemble("{", Text(", ").join(_items(value, colour, "more field")), "}")
    elif value.kind == "text":
        text = Text.assemble('"', _pieces(value.brief or value.pieces, colour), '"')
    else:
        text = _pieces(value.pieces, colour)
    if value.marked:
        text.stylize(f"bold {colour}")
    return text


def _heading(row: RowChange) -> Text:
    label = f"row {row.line}" if row.line else printable(row.label)
    kind = (row.kind, _COLOURS.get(row.kind, "dim"))
    return Text.assemble((label, "bold"), " ", kind, printable(f" {row.note}".rstrip()))


def _fields(row: RowChange) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=1)
    grid.add_column(max_width=24, overflow="fold")
    grid.add_column(overflow="fold")
    for at, cells in enumerate(row.outputs[:_MOST_OUTPUTS]):
        if at:
            grid.add_row()
        for cell in cells.shown.values():
            _add(grid, cell)
        if rest := _rest(cells):
            grid.add_row("", Text("…", "dim"), Text(rest, "dim"))
    if len(row.outputs) > _MOST_OUTPUTS:
        grid.add_row("", Text("…", "dim"), Text(f"the first {_MOST_OUTPUTS} are shown", "dim"))
    return grid


def _add(grid: Table, cell: Cell) -> None:
    name = _name(cell.field)
    if cell.kind == "same" and cell.after.kind != "missing":
        grid.add_row("", Text.assemble(name, style="dim"), value_text(cell.after))
    if cell.kind in ("changed", "removed"):
        grid.add_row("-", Text.assemble(name, style="red"), value_text(cell.before, "red"))
    if cell.kind in ("changed", "added"):
        grid.add_row("+", Text.assemble(name, style="green"), value_text(cell.after, "green"))


def _rest(cells: Cells) -> str:
    if not cells.folded:
        return ""
    rest = count(len(cells.folded) + cells.left_out, "more field")
    touched = sum(cell.kind != "same" for cell in cells.folded)
    return f"{rest}, {touched} changed" if touched else rest


def _items(value: Value, colour: str, noun: str) -> Iterator[Text]:
    for is_open, items in value.folds():
        if is_open:
            yield from (_item(item, value, colour) for item in items)
        else:
            yield Text(f"… {count(len(items), noun)}", "dim")
    if value.items_left_out:
        yield Text(f"… {count(value.items_left_out, noun)}", "dim")


def _item(item: Item, within: Value, colour: str) -> Text:
    text = value_text(item.value, colour)
    if within.kind == "list":
        return text
    label = Text.assemble(_name(item.label), style=f"bold {colour}" if item.label_marked else "dim")
    extra = [Text(" "), value_text(item.extra, colour)] if item.extra else []
    return Text.assemble(label, ": ", text, *extra)


def _name(name: str) -> Text:
    return _pieces(view_of(name, 80).pieces, "")


def _pieces(pieces: list[Piece], colour: str) -> Text:
    text = Text()
    for content, kind, marked in pieces:
        style = f"bold {colour}" if marked else ""
        if kind == "plain":
            text.append(content, style)
        elif kind == "cut":
            text.append(f"…[{content}]…", "dim")
        elif kind == "invisible":
            text.append(f"⟨{content}⟩", style or "yellow")
        else:
            text.append(_SIGNS[kind] * len(content), style or "yellow")
    if _RIGHT_TO_LEFT.search(text.plain):
        # an isolate keeps it from drawing its neighbours into its own order
        return Text.assemble("\u2068", text, "\u2069")
    return text
