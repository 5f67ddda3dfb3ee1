"""Follows imports from opwright to their source, and takes only the statements that are used."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from opwright.code import syntax
from opwright.errors import InputError

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Import:
    module: str
    # None for `import module`
    name: str | None = None
    alias: str | None = None

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.package

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


@dataclass(frozen=True)
class Statement:
    binds: str
    # with the comments above it
    text: str
    uses: frozenset[str]
    # empty for a template's own
    module: str
    line: int


Scope = dict[str, Import | Statement]


def imports_in(node: ast.AST) -> list[Import]:
    if isinstance(node, ast.Import):
        return [Import(alias.name, None, alias.asname) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        return [Import(module, alias.name, alias.asname) for alias in node.names]
    return []


def import_lines(imports: Iterable[Import]) -> str:
    """Sorted, with the standard library first."""
    groups: dict[bool, dict[tuple[bool, str], list[str]]] = {False: {}, True: {}}
    for item in sorted(set(imports), key=lambda i: (bool(i.name), i.module, i.name, i.binds)):
        spelled = (item.name or item.module) + (f" as {item.alias}" if item.alias else "")
        group = groups[item.package not in sys.stdlib_module_names]
        head = f"from {item.module} import " if item.name else f"import {spelled}"
        group.setdefault((bool(item.name), head), []).extend([spelled] if item.name else [])
    return "\n\n".join(
        "\n".join(head + ", ".join(names) for (_, head), names in group.items())
        for group in groups.values()
        if group
    )


def global_names(node: ast.AST, local: frozenset[str] = frozenset()) -> Iterator[ast.Name]:
    """The names in our own code that mean something at the top of its module, or a builtin."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in local:
        yield node
    body: list[ast.stmt] | list[ast.expr] = []
    inner = local
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body = [node.body] if isinstance(node, ast.Lambda) else node.body
        inner |= {name for part in (node.args, *body) for name in _bound_in(part)}
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        local |= set(_bound_in(node))
    for child in ast.iter_child_nodes(node):
        yield from global_names(child, inner if child in body else local)


def _bound_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        yield from (item.binds for item in imports_in(node))
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ExceptHandler):
            yield node.name or ""


def name_in_use(name: str) -> InputError:
    return InputError(f"The exported file already uses the name {name}. Give another --name.")


def scope_of(text: str, module: str = "") -> Scope:
    lines, scope, end = text.split("\n"), Scope(), 0
    for node in syntax.parse_or_raise(text).body:
        start, end = end, node.end_lineno or end
        scope |= {item.binds: item for item in imports_in(node)}
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
        if name := getattr(node, "name", None) or getattr(target, "id", None):
            if name in scope and not module:
                raise name_in_use(name)
            uses = frozenset(use.id for use in global_names(node))
            scope[name] = Statement(name, "\n".join(lines[start:end]).strip(), uses, module, start)
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for name, value in zip(map(ast.unparse, targets), values, strict=True):
                    uses = frozenset(use.id for use in global_names(value))
                    text = f"{name} = {ast.unparse(value)}"
                    scope[name] = Statement(name, text, uses, module, start)
    return scope


@cache
def module_scope(module: str, dropped: frozenset[str] = frozenset()) -> Scope:
    """A module of ours, without the `dropped` methods of its classes."""
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    text = path.read_text(encoding="utf-8") if path.is_file() else ""
    lines = text.split("\n")
    classes = [node for node in syntax.parse_or_raise(text).body if isinstance(node, ast.ClassDef)]
    for member in reversed([member for cls in classes for member in cls.body]):
        if isinstance(member, ast.FunctionDef) and member.name in dropped:
            del lines[member.lineno - 1 : member.end_lineno]
    # one blank line between the methods that are left
    return scope_of(re.sub(r"\n{3,}(?= )", "\n\n", "\n".join(lines)), module)


def gather(
    scope: Scope, roots: Iterable[str | Import], dropped: frozenset[str]
) -> list[Import | Statement]:
    """All that the roots stand on, each statement after those that it uses."""
    found: Scope = {}
    visited = set()

    def visit(item: Import | Statement | None) -> None:
        if item is None or item in visited:
            return
        visited.add(item)
        if isinstance(item, Import) and item.package == "opwright":
            visit(module_scope(item.module, dropped)[item.name or ""])
            return
        if isinstance(item, Statement):
            home = module_scope(item.module, dropped) if item.module else scope
            for name in sorted(item.uses):
                visit(home.get(name))
        earlier = found.setdefault(item.binds, item)
        if isinstance(earlier, Statement) and isinstance(item, Statement):
            earlier = replace(earlier, module=item.module, line=item.line)
        if earlier != item:
            raise name_in_use(item.binds)

    for root in roots:
        visit(scope[root] if isinstance(root, str) else root)
    return list(found.values())
