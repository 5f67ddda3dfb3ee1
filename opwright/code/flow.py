"""Where the values in an operator's source are handed on to."""

import ast
from collections import Counter
from collections.abc import Iterator

from opwright.code import syntax
from opwright.code.fields import row_variables

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.Module)


class Flow:
    def __init__(self, tree: ast.Module, cls: ast.ClassDef) -> None:
        self.tree = tree
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.method = syntax.function(cls.body, *syntax.BASE_OF_METHOD)
        functions = [node for node in self.nodes if isinstance(node, ast.FunctionDef)]
        counts = Counter(function.name for function in functions)
        self._functions = {f.name: f for f in functions if counts[f.name] == 1}

    @classmethod
    def of(cls, source: str) -> "Flow | None":
        tree = syntax.parse(source)
        operator = syntax.operator_class(tree)
        return cls(tree, operator) if tree and operator else None

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node around this one, with its child on the way there."""
        while node in self.parents:
            yield self.parents[node], node
            node = self.parents[node]

    def uses(self, variable: ast.Name | ast.arg) -> list[ast.Name]:
        """Where an argument, a loop's variable or an assigned name is read, in order."""
        name = variable.arg if isinstance(variable, ast.arg) else variable.id
        found = _named(name, self._scope(variable), ast.Load)
        return sorted(found, key=lambda use: (use.lineno, use.col_offset))

    def assignments(self, variable: ast.Name | ast.arg) -> list[ast.AST]:
        """The statements that give the variable a value, wherever `uses` looks."""
        name = variable.arg if isinstance(variable, ast.arg) else variable.id
        return [self.parents[store] for store in _named(name, self._scope(variable), ast.Store)]

    def receiver(self, value: ast.AST) -> ast.Name | ast.arg | None:
        """The variable that gets this value, or the argument of one of the file's functions."""
        match self.parents[value]:
            case (
                ast.Assign(targets=[ast.Name() as target])
                | ast.AnnAssign(target=ast.Name() as target)
                | ast.NamedExpr(target=target)
            ):
                return target
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self"), name), given) if (
                value in given and name in self._functions
            ):
                arguments = [a for a in self._functions[name].args.args if a.arg != "self"]
                return next((a for a, v in zip(arguments, given, strict=False) if v is value), None)
        return None

    def rows(self, method: ast.FunctionDef) -> set[ast.AST]:
        """Each expression that is a row that came in, or a copy of one."""
        argument = method.args.args[1].arg
        names = row_variables(method, argument) if method.name == "transform" else {argument}
        todo: list[ast.AST] = [use for name in names for use in _named(name, method, ast.Load)]
        found: set[ast.AST] = set()
        while todo:
            if (row := todo.pop()) in found:
                continue
            found.add(row)
            if variable := self.receiver(row):
                todo += self.uses(variable)
            match parent := self.parents[row]:
                case ast.Call(ast.Name("dict" | "deepcopy")) | ast.BinOp(op=ast.BitOr()):
                    todo.append(parent)
                case ast.Attribute(attr="copy"):
                    todo.append(self.parents[parent])
                case ast.Dict(keys, values) if row in values and keys[values.index(row)] is None:
                    todo.append(parent)
        return found

    def _scope(self, variable: ast.Name | ast.arg) -> ast.AST:
        """The innermost loop or function that binds the name."""
        name = variable.arg if isinstance(variable, ast.arg) else variable.id
        for node, _ in self.ancestors(variable):
            loops = node.generators if isinstance(node, _COMPREHENSIONS) else [node]
            targets = [n.target for n in loops if isinstance(n, ast.For | ast.comprehension)]
            if any(_named(name, target, ast.Store) for target in targets):
                return node
            if isinstance(node, _SCOPES) and (
                name in _arguments(node) or _named(name, node, ast.Store)
            ):
                return node
        return self.tree


def _named(name: str, within: ast.AST, context: type[ast.AST]) -> list[ast.Name]:
    return [
        node
        for node in ast.walk(within)
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, context)
    ]


def _arguments(scope: ast.AST) -> list[str]:
    if not isinstance(scope, ast.FunctionDef | ast.Lambda):
        return []
    return [node.arg for node in ast.walk(scope.args) if isinstance(node, ast.arg)]
