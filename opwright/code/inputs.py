"""What an operator needs of its rows: which fields, with which kinds of value."""

import ast
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from opwright.code import kinds
from opwright.code.filling import gives_default
from opwright.code.flow import Flow, Key
from opwright.code.row_uses import RowUses
from opwright.operators.inputs import Need, Read, names_in, needs_of

# what a class can say of an argument in `reads`
_DECLARED = {
    "text": kinds.TEXT,
    "number": kinds.NUMBER,
    "scalar": kinds.SCALAR,
    "value": kinds.VALUE,
    "template": kinds.VALUE,
    "present": frozenset[str](),
    "optional": frozenset[str](),
}


@dataclass(frozen=True)
class Inputs:
    reads: tuple[Read, ...] = ()
    # false when the code may also read fields that its syntax does not name
    complete: bool = False
    is_map: bool = False

    def names(self, options: dict[str, Any]) -> set[str]:
        values = (options.get(r.name, r.default) if r.is_option else r.name for r in self.reads)
        return {name for value in values for name in names_in(value)}

    def needs(self, options: dict[str, Any]) -> list[Need]:
        return needs_of(self.reads, self.complete, self.is_map, options)


@lru_cache(maxsize=32)
def inputs_of(source: str) -> Inputs:
    """In doubt a field counts as not needed, so that no sound run is refused."""
    flow = Flow.of(source)
    if not (flow and flow.method and len(flow.method.args.args) > 1):
        return Inputs()
    rows = RowUses(flow, flow.method)
    paths = flow.keys(ast.Attribute(ast.Name("self"), "input_key")) or []
    complete = rows.complete
    used: dict[Key, set[str]] = {}
    needed: dict[Key, str] = {}
    certain: list[Key] = []
    for access, name in rows.accesses:
        if (keys := flow.keys(name)) is None:
            complete = False
            continue
        alone = not _is_one_of_several(flow, access, keys, rows)
        for key in keys:
            used.setdefault(key, set())
            if isinstance(access, ast.Subscript | ast.Call):
                used[key] |= kinds.kinds_used(flow, access, name)
            if gives_default(flow, access, name):
                needed[key] = "never"
            elif key in paths and alone and not rows.rebuilt:
                needed.setdefault(key, "always")
        if len(keys) == 1 and not rows.rebuilt and rows.cannot_do_without(access):
            certain += keys
    if not complete and not rows.rebuilt and _mentions_input_key(flow):
        for key in set(paths) - used.keys():
            used[key], needed[key] = set(), "always"
    # a row that was put in a list may be read from there, under any name
    for key in _all_literal_keys(flow) if rows.stored else ():
        if key not in used:
            used[key], needed[key] = set(), "never"

    def read(key: Key, accepted: frozenset[str] | set[str], need: str) -> Read:
        default = flow.defaults.get(key.name) if key.is_option else None
        is_path = key in paths or key.name == flow.defaults.get("input_key")
        return Read(key.name, key.is_option, default, tuple(sorted(accepted)), need, is_path)

    reads = {key: read(key, used[key], needed.get(key, "optional")) for key in used}
    declared = flow.defaults.get("reads")
    for option, word in declared.items() if isinstance(declared, dict) else ():
        if option in flow.defaults and isinstance(word, str) and word in _DECLARED:
            key = Key(option, is_option=True)
            found = read(key, _DECLARED[word], "never" if word == "optional" else "always")
            reads[key] = found._replace(is_template=word == "template")
    if any(key.is_option and key.name not in flow.defaults for key in used):
        complete = False
    present = [read(key, set(), "always") for key in certain if reads[key].needed == "optional"]
    return Inputs(
        (*reads.values(), *present),
        complete and not rows.rebuilt,
        flow.method.name == "map",
    )


def _is_one_of_several(flow: Flow, access: ast.expr, keys: list[Key], rows: RowUses) -> bool:
    """As in `row.get(self.input_key) or row.get("body")`, or a loop over the two."""
    if len({key.is_option for key in keys}) > 1:
        return True
    parent = flow.parents[access]
    choice = parent if isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or) else access
    inside = set(ast.walk(choice)) - {access}
    return any(other in inside and flow.keys(name) != keys for other, name in rows.accesses)


def _mentions_input_key(flow: Flow) -> bool:
    return any(
        isinstance(node, ast.Attribute)
        and node.attr == "input_key"
        and isinstance(node.ctx, ast.Load)
        for node in flow.nodes
    )


def _all_literal_keys(flow: Flow) -> list[Key]:
    keys = []
    for node in flow.nodes:
        match node:
            case ast.Subscript(slice=name, ctx=ast.Load()) | ast.Call(
                ast.Attribute(attr="get"), [name, *_]
            ):
                keys += flow.keys(name) or []
    return keys
