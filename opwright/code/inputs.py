"""What an operator needs of its rows: which fields, with which kinds of value."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from opwright.code import kinds, syntax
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
    if syntax.is_table_operator(source) and (cls := syntax.operator_in(source)):
        # DuckDB itself refuses a column that is not there
        declared = _declared(syntax.defaults(cls))
        return Inputs(tuple(read for read, word in declared if word != "optional"))
    if not (uses := row_uses(source)):
        return Inputs()
    settings = uses.settings
    complete = _follow_rows(uses)
    reads: dict[tuple[str, bool], Read] = {}
    optional = set()
    for lookup in uses.lookups:
        names = _names(lookup, uses)
        complete &= bool(names)
        if kinds.gives_default(lookup, uses):
            optional.update(names)
        for name, is_option in names:
            default = settings.get(name) if is_option else None
            read = reads.get((name, is_option)) or Read(name, is_option, default)
            used = kinds.kinds_used(lookup, uses).union(read.kinds)
            required = read.required or _is_required(lookup, name, uses)
            reads[name, is_option] = read._replace(kinds=tuple(sorted(used)), required=required)
    # a row that a stream has kept may be read from there, under any name
    if reads and uses.method.name == "transform":
        for name in _literal_keys(uses):
            reads.setdefault((name, False), Read(name, False, None))
    # code that cannot be followed may be the one to look it up
    if not complete and re.search(r"\bself\.input_key\b(?! *[=:])", source):
        unseen = Read("input_key", True, settings.get("input_key"), required=True)
        reads.setdefault(("input_key", True), unseen)
    for read, word in _declared(settings):
        reads[read.name, True], complete = read, True
        optional.discard((read.name, True))
        if word == "optional":
            optional.add((read.name, True))
    needed = tuple(read for key, read in reads.items() if key not in optional)
    return Inputs(needed, complete and not optional, uses.method.name == "map")


def _declared(settings: dict[str, Any]) -> list[tuple[Read, str]]:
    """What the class attribute `reads` says, each with its word."""
    declared, found = settings.get("reads"), []
    for option, word in declared.items() if isinstance(declared, dict) else ():
        accepted = tuple(sorted(_DECLARED.get(str(word), ())))
        read = Read(
            option, True, settings.get(option), accepted, word != "given", word == "template"
        )
        found.append((read, word))
    return found


def _follow_rows(uses: RowUses) -> bool:
    """Into copies and helpers. False if the code may then read any field at all."""
    helpers = {node.name: node for node in uses.parents if isinstance(node, ast.FunctionDef)}
    complete = True
    # the list grows as they are followed
    for use in uses.others:
        parent = uses.parents[use]
        if copy := _copied_to(use, uses):
            uses.follow({copy}, uses.function_around(use))
        match parent:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), given) if name in helpers:
                parameters = [arg.arg for arg in helpers[name].args.args if arg.arg != "self"]
                passed = {p for p, value in zip(parameters, given, strict=False) if value is use}
                uses.follow(passed, helpers[name])
                complete &= bool(passed)
            case ast.Call(ast.Name("list")):
                # a stream's rows, as against a row's keys
                complete &= (
                    uses.method.name == "transform" and use.id == uses.method.args.args[1].arg
                )
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                complete &= name in _KEEPING
            case ast.Attribute(attr=name):
                complete &= name in ("copy", "update")
            case ast.For() | ast.comprehension() | ast.FormattedValue() | ast.keyword():
                complete = False
    return complete


def _copied_to(row: ast.Name, uses: RowUses) -> str:
    """The variable, as in `out = dict(row)`."""
    node: ast.AST = row
    while not isinstance(node, ast.stmt):
        node = uses.parents[node]
    match node:
        case ast.Assign([ast.Name(variable)], value):
            copies = ("{0}", "dict({0})", "{{**{0}}}", "{0}.copy()", "copy.deepcopy({0})")
            if ast.unparse(value) in (copy.format(row.id) for copy in copies):
                return variable
    return ""


def _literal_keys(uses: RowUses) -> list[str]:
    """Those that the code looks up in anything, and does not store under."""
    read, stored = [], []
    for node in uses.parents:
        match node:
            case ast.Subscript(slice=ast.Constant(str(name)), ctx=ast.Store()):
                stored.append(name)
            case ast.Subscript(slice=ast.Constant(str(name))):
                read.append(name)
            case ast.Call(ast.Attribute(attr="get"), [ast.Constant(str(name)), *_]):
                read.append(name)
    return [name for name in read if name not in stored]


def _names(lookup: Lookup, uses: RowUses) -> list[tuple[str, bool]]:
    """The fields that the key can be, each with whether an argument names it."""
    keys = [lookup.key]
    for node in ast.walk(uses.function_around(lookup.key)):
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
    opening: list[ast.AST] = []
    for statement in uses.method.body:
        if not isinstance(statement, _PLAIN_STATEMENTS):
            opening += ast.walk(statement.test) if isinstance(statement, ast.If) else ()
            break
        opening += ast.walk(statement)
    around_row = [uses.parents[use] for use in uses.others if use in opening]
    may_be_made = not all(isinstance(node, ast.Return) for node in around_row)
    in_doubt = may_be_made or any(isinstance(node, _CONDITIONAL) for node in opening)
    return isinstance(lookup.value, ast.Subscript) and lookup.value in opening and not in_doubt
