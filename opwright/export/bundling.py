"""Joins an operator's source, an adapter and what they import from opwright into one module.

Where a name clashes, ours gives way, so that the operator's code stays as it was written.
"""

import ast
import builtins
import symtable
from collections.abc import Iterable
from dataclasses import dataclass, replace

from opwright.code import syntax
from opwright.errors import InputError
from opwright.export import inlining
from opwright.export.inlining import Import, Statement, import_lines, imports_in, module_scope
from opwright.operators.contract import WRITTEN_METHODS

# how an adapter names the operator's class, whose real name may be one of ours
OPERATOR_CLASS = "THE_OPERATOR"
_NAMESPACE = Import("types", "SimpleNamespace")


@dataclass(frozen=True)
class Bundle:
    imports: str
    support: str
    operator: str
    adapter: str
    # every top-level module that the whole imports, wherever it does
    modules: set[str]


def bundle(source: str, class_name: str, adapter: str, public: list[str]) -> Bundle:
    """Of the adapter, only its `public` names and what they use are kept."""
    tree, scope = syntax.parse_or_raise(source), inlining.scope_of(adapter)
    wanted = {node: _wanted(node, tree) for node in ast.walk(tree) if _is_ours(node)}
    inlined = [item for items in wanted.values() for item in items]
    if any(isinstance(node, ast.Import) and items for node, items in wanted.items()):
        inlined.append(_NAMESPACE)
    dropped = {"__call__", "__rshift__"}
    if "generate_json" not in source:
        dropped.add("generate_json")
    ours = inlining.gather(scope, [*inlined, *public], frozenset(dropped))

    names = _new_names(ours, source, tree, public)
    if clash := names.keys() & set(public):
        raise inlining.name_in_use(min(clash))
    hoisted = _leading_imports(tree)
    imports = [i for node in hoisted for i in imports_in(node) if i.package != "opwright"]
    imports += [
        replace(item, alias=names.get(item.binds, item.alias))
        for item in ours
        if isinstance(item, Import)
    ]
    imports += [Import("builtins", old, new) for old, new in names.items() if old in vars(builtins)]
    future = [item for item in imports if item.module == "__future__"]
    edits = dict.fromkeys(hoisted, "") | {
        node: _replacement(node, items, names, node in hoisted) for node, items in wanted.items()
    }

    def joined(items: Iterable[Statement]) -> str:
        return "\n\n\n".join(_renamed(item, names, class_name) for item in items)

    statements = [item for item in ours if isinstance(item, Statement)]
    support = joined(item for item in statements if item.module)
    adapter = joined(sorted((s for s in statements if not s.module), key=lambda s: s.line))
    operator = _edited(source, edits)
    head = "\n\n".join(filter(None, map(import_lines, (future, set(imports) - set(future)))))
    nodes = (
        node
        for part in (head, support, operator, adapter)
        for node in ast.walk(syntax.parse_or_raise(part))
    )
    modules = {item.package for node in nodes for item in imports_in(node)}
    return Bundle(head, support, operator, adapter, modules)


def _is_ours(node: ast.AST) -> bool:
    imports = imports_in(node)
    if any(item.module.startswith(".") for item in imports):
        raise InputError(
            f"The operator has `{ast.unparse(node)}`, and an export is one file. "
            "Copy what it imports into the operator's own file."
        )
    return any(item.package == "opwright" for item in imports)


def _wanted(node: ast.AST, tree: ast.Module) -> list[Import]:
    """What the operator really uses of one import from opwright."""
    used = {name.id for name in ast.walk(tree) if isinstance(name, ast.Name)}
    wanted = []
    for item in imports_in(node):
        if item.package != "opwright":
            continue
        if item.name == "*":
            offered = (Import(item.module, name) for name in module_scope(item.module))
            wanted += [one for one in offered if one.binds in used and _can_inline(one)]
        elif item.name is None:
            wanted += [
                Import(item.module, use.attr, item.binds)
                for use in ast.walk(tree)
                if isinstance(use, ast.Attribute) and getattr(use.value, "id", "") == item.binds
            ]
        elif item.binds in used:
            wanted.append(item)
    for item in wanted:
        if not _can_inline(item):
            raise InputError(
                f"The operator uses {item.module}.{item.name}, and an export runs without "
                "Opwright. Import only its base, Row and RejectRow, from opwright."
            )
    return list(dict.fromkeys(wanted))


def _can_inline(item: Import) -> bool:
    found = module_scope(item.module).get(item.name or "")
    if isinstance(found, Import):
        return found.package == "opwright" and _can_inline(found)
    return found is not None and item.module.startswith("opwright.operators.")


def _replacement(node: ast.AST, items: list[Import], names: dict[str, str], hoisted: bool) -> str:
    """Statements that bind what an import from opwright did."""
    values = [(item, names.get(item.name or "", item.name)) for item in items]
    if isinstance(node, ast.ImportFrom):
        return "; ".join(f"{item.binds} = {value}" for item, value in values if item.binds != value)
    others = [item for item in imports_in(node) if item.package != "opwright" and not hoisted]
    namespace = names.get(_NAMESPACE.binds, _NAMESPACE.binds)
    lines = [import_lines([item]) for item in others]
    for alias in dict.fromkeys(item.binds for item in items):
        members = ", ".join(f"{item.name}={value}" for item, value in values if item.binds == alias)
        lines.append(f"{alias} = {namespace}({members})")
    return "; ".join(lines)


def _new_names(
    ours: list[Import | Statement], source: str, tree: ast.Module, public: list[str]
) -> dict[str, str]:
    symbols = symtable.symtable(source, "<draft>", "exec").get_symbols()
    mentioned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    taken = {s.get_name() for s in symbols if s.is_assigned() or s.is_declared_global()}
    imports = [item for node in ast.walk(tree) for item in imports_in(node)]
    # the same import on both sides, or one of our own names under that name, is no clash
    taken |= {
        item.binds
        for item in imports
        if item not in ours and (item.package != "opwright" or item.binds != item.name)
    }
    defined = {item.binds for item in ours}
    if any(item.name == "*" and item.package != "opwright" for item in imports):
        # nothing tells what it brings, builtins such as `any` and `open` included
        taken |= (defined | vars(builtins).keys()) - {*public, *WRITTEN_METHODS, "Row", "RejectRow"}
    used = {name for item in ours if isinstance(item, Statement) for name in item.uses}
    names = {}
    for name in sorted(taken & (defined | used) - {OPERATOR_CLASS, "super", "__name__"}):
        names[name] = name + "_"
        while names[name] in taken | mentioned | defined:
            names[name] += "_"
    return names


def _leading_imports(tree: ast.Module) -> list[ast.AST]:
    """The imports that can join ours at the top. `from __future__` has to."""
    leading: list[ast.AST] = []
    for node in tree.body if ast.get_docstring(tree) is None else tree.body[1:]:
        if not imports_in(node):
            break
        leading.append(node)
    items = {item for node in leading for item in imports_in(node)}
    names = [item.binds for item in items if item.package != "opwright"]
    # `import datetime` before `from datetime import datetime` must keep its order
    if "*" in names or len(set(names)) < len(names):
        return [node for node in leading if getattr(node, "module", "") == "__future__"]
    return leading


def _edited(source: str, edits: dict[ast.AST, str]) -> str:
    # columns count bytes
    lines = source.encode().split(b"\n")
    statements = [node for node in edits if isinstance(node, ast.stmt)]
    for node in sorted(statements, key=lambda n: (n.lineno, n.col_offset), reverse=True):
        first, last = node.lineno - 1, node.end_lineno or node.lineno
        before, after = lines[first][: node.col_offset], lines[last - 1][node.end_col_offset :]
        goes = not (edits[node] or before or after.lstrip().startswith(b";"))
        lines[first:last] = [] if goes else [before + (edits[node] or "pass").encode() + after]
    return b"\n".join(lines).decode().strip("\n")


def _renamed(statement: Statement, names: dict[str, str], class_name: str) -> str:
    if not names.keys() & {statement.binds, *statement.uses}:
        uses_class = OPERATOR_CLASS in statement.uses
        return statement.text.replace(OPERATOR_CLASS, class_name) if uses_class else statement.text
    node = syntax.parse_or_raise(statement.text).body[0]
    for use in list(inlining.global_names(node)):
        use.id = class_name if use.id == OPERATOR_CLASS else names.get(use.id, use.id)
    name = names.get(statement.binds, statement.binds)
    if isinstance(node, ast.Assign):
        node.targets = [ast.Name(name)]
    elif isinstance(node, ast.AnnAssign):
        node.target = ast.Name(name)
    else:
        vars(node)["name"] = name
    return ast.unparse(node)
