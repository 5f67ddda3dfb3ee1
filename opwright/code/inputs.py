"""What an operator needs of its rows: which fields, with which kinds of value."""

import ast
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from opwright.code import kinds
from opwright.code.fields import Lookup, RowUses, row_uses
from opwright.operators.inputs import Need, Read, needs_of

# what a class can say of an argument in `reads`
_DECLARED = {
    "text": kinds.TEXT,
    "number": kinds.NUMBER,
    "scalar": kinds.SCALAR,
    "value": kinds.VALUE,
    "template": kinds.VALUE,
}
_KEEPING = ("append", "setdefault", "dict", "deepcopy", "enumerate", "sorted")
_PLAIN_STATEMENTS = (ast.Assign, ast.Return, ast.Expr)
_CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.comprehension, ast.Lambda)


@dataclass(frozen=True)
class Inputs:
    reads: tuple[Read, ...] = ()
    # false when the operator may work without any of these fields
    complete: bool = False
    is_map: bool = False

    def needs(self, options: dict[str, Any]) -> list[Need]:
        return needs_of(self.reads, self.complete, self.is_map, options)


def inputs_of(source: str) -> Inputs:
    """In doubt a field counts as not needed, so that no sound run is refused."""
    if not (uses := row_uses(source)):
        return Inputs()
    settings = uses.settings
    complete = not any(_may_read_any_field(use, uses) for use in uses.others)
    reads: dict[tuple[str, bool], Read] = {}
    for lookup in uses.lookups:
        names = _names(lookup, uses)
        complete &= bool(names)
        for name, is_option in names:
            read = reads.get((name, is_option)) or Read(name, is_option, settings.get(name))
            used = kinds.kinds_used(lookup, uses.parents).union(read.kinds)
            required = read.required or _is_required(lookup, name, uses)
            reads[name, is_option] = read._replace(kinds=tuple(sorted(used)), required=required)
    # a helper may be the one to look it up
    if not complete and re.search(r"\bself\.input_key\b(?! *[=:])", source):
        unseen = Read("input_key", True, settings.get("input_key"), required=True)
        reads.setdefault(("input_key", True), unseen)
    declared = settings.get("reads")
    for option, word in declared.items() if isinstance(declared, dict) else ():
        accepted = tuple(sorted(_DECLARED.get(str(word), ())))
        reads[option, True] = Read(
            option, True, settings.get(option), accepted, word != "given", word == "template"
        )
        complete = word != "optional"
        if word == "optional":
            del reads[option, True]
    return Inputs(tuple(reads.values()), complete, uses.method.name == "map")


def _names(lookup: Lookup, uses: RowUses) -> list[tuple[str, bool]]:
    """The fields that the key can be, each with whether an argument names it."""
    keys = [lookup.key]
    for node in uses.parents:
        match node:
            case ast.For(ast.Name(variable), items) | ast.comprehension(ast.Name(variable), items):
                if variable == getattr(lookup.key, "id", ""):
                    keys = getattr(items, "elts", [items])
    names = []
    for item in (key.value if isinstance(key, ast.Starred) else key for key in keys):
        match item:
            case ast.Attribute(ast.Name("self"), option) if option in uses.settings:
                names.append((option, True))
            case _ if name := uses.name_of(item, {}):
                names.append((name, False))
            case _:
                return []
    return names


def _is_required(lookup: Lookup, name: str, uses: RowUses) -> bool:
    if name == "input_key":
        # unless another field stands in for it: `row.get(self.input_key) or row.get("body")`
        parent = uses.parents[lookup.value]
        is_choice = isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or)
        beside = [other for other in uses.lookups if uses.parents[other.value] is parent]
        return not (is_choice and len(beside) > 1)
    # `row[name]`, where it runs for every row, and the field is not one that the code made
    opening = takewhile(lambda node: isinstance(node, _PLAIN_STATEMENTS), uses.method.body)
    nodes = [node for statement in opening for node in ast.walk(statement)]
    stores = (n for n in nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store))
    in_doubt = uses.others or any(stores) or any(isinstance(n, _CONDITIONAL) for n in nodes)
    return isinstance(lookup.value, ast.Subscript) and lookup.value in nodes and not in_doubt


def _may_read_any_field(use: ast.Name, uses: RowUses) -> bool:
    """Keeping the row, copying it or storing into it does not."""
    match uses.parents[use]:
        case ast.Call(ast.Name(function) | ast.Attribute(attr=function)):
            return function not in _KEEPING
        case ast.Attribute(attr=method):
            return method not in ("copy", "update")
        case ast.For() | ast.comprehension() | ast.FormattedValue():
            return True
    return False
