"""Every place where an operator looks a field up in its row."""

import ast

from opwright.code.flow import JUMPS, Flow

_SAME_ROWS = ("list", "tuple", "iter", "sorted", "reversed", "filter", "islice")
# an expression with only these around it is worked out whenever its block runs
_UNCONDITIONAL = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return, ast.Yield, ast.Expr, ast.Call),
    *(ast.keyword, ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare),
    *(ast.Dict, ast.List, ast.Tuple, ast.JoinedStr, ast.FormattedValue),
)


class RowUses:
    """Follows the row through variables, copies, loops and the file's own functions."""

    def __init__(self, flow: Flow, method: ast.FunctionDef) -> None:
        self._flow, self._method = flow, method
        # each expression that is the row, a copy of it, or in a stream the rows
        self.copies: set[ast.AST] = set()
        # each expression that looks a field up in the row, with the expression of its name
        self.accesses: list[tuple[ast.expr, ast.expr]] = []
        self.complete = True
        # the row was put in a container, or returned from one of the file's functions
        self.stored = False
        self._variables: list[ast.Name | ast.arg] = []
        argument = method.args.args[1]
        if method.name == "transform":
            for use in flow.uses(argument):
                self._follow_rows(use)
        else:
            self._follow_variable(argument)
        # a variable of the row is given another value, whose fields may have other names
        self.rebuilt = any(
            isinstance(statement, ast.Assign | ast.AugAssign) and statement.value not in self.copies
            for variable in self._variables
            for statement in flow.assignments(variable)
        )

    def cannot_do_without(self, access: ast.expr) -> bool:
        """Whether it is a `row[name]` that runs for every row, before the row can have changed."""
        if not (isinstance(access, ast.Subscript) and self._variables):
            return False
        uses = self._flow.uses(self._variables[0])
        if access.value not in uses:
            return False
        lookups = {getattr(node, "value", None) for node, _ in self.accesses}
        start = (access.lineno, access.col_offset)
        if any(use not in lookups and (use.lineno, use.col_offset) < start for use in uses):
            return False
        jumps = (node for node in ast.walk(self._method) if isinstance(node, JUMPS))
        if any((jump.end_lineno or 0, jump.end_col_offset or 0) <= start for jump in jumps):
            return False
        for node, child in self._flow.ancestors(access):
            if not (isinstance(node, _UNCONDITIONAL) or child is getattr(node, "test", None)):
                return node is self._method or getattr(node, "target", None) is self._variables[0]
        return False

    def _follow_variable(self, variable: ast.Name | ast.arg) -> None:
        self._variables.append(variable)
        for use in self._flow.uses(variable):
            self._follow_row(use)

    def _follow_row(self, row: ast.AST) -> None:
        if row in self.copies:
            return
        self.copies.add(row)
        parents = self._flow.parents
        if variable := self._flow.receiver(row):
            self._follow_variable(variable)
            return
        match parent := parents[row]:
            case ast.Subscript(value, name, context) if value is row:
                read = isinstance(context, ast.Load) or isinstance(parents[parent], ast.AugAssign)
                if read or (isinstance(context, ast.Del) and self._flow.keys(name)):
                    self.accesses.append((parent, name))
            case ast.Compare(name, [ast.In() | ast.NotIn()], [container]) if container is row:
                self.accesses.append((parent, name))
            case ast.Attribute():
                self._follow_call(parent)
            case (
                ast.Call(ast.Name("dict" | "deepcopy") | ast.Attribute(attr="deepcopy" | "copy"))
                | ast.BinOp(op=ast.BitOr())
                | ast.IfExp()
            ):
                self._follow_row(parent)
            case ast.Dict(keys, values) if (
                isinstance(row, ast.expr) and not keys[values.index(row)]
            ):
                self._follow_row(parent)
            case ast.For(target) | ast.comprehension(target):
                self._follow_names(target)
            case ast.Call(ast.Name("list" | "sorted")):
                self._follow_names(getattr(parents[parent], "target", parent))
            case ast.ListComp() | ast.GeneratorExp():
                self._follow_rows(parent)
            case ast.Return() if not self._is_in_method(parent):
                self.stored = True
            case (
                ast.Dict()
                | ast.Tuple()
                | ast.List()
                | ast.Assign()
                | ast.Call(ast.Attribute(attr="append" | "setdefault"))
            ):
                self.stored = True
            case ast.Return() | ast.Yield():
                pass
            case _:
                self.complete = False

    def _follow_call(self, method: ast.Attribute) -> None:
        match call := self._flow.parents[method]:
            case ast.Call(ast.Attribute(attr="get" | "pop" | "setdefault"), [name, *_]):
                self.accesses.append((call, name))
            case ast.Call(ast.Attribute(attr="copy")):
                self._follow_row(call)
            case ast.Call(ast.Attribute(attr="update")):
                pass
            case _:
                self.complete = False
                match getattr(self._flow.parents.get(call), "target", None):
                    case ast.Tuple([names, _]) | (ast.Name() as names) if method.attr != "values":
                        self._follow_names(names)

    def _follow_names(self, target: ast.AST) -> None:
        """A loop over the row's names reads those that it compares them with."""
        for use in self._flow.uses(target) if isinstance(target, ast.Name) else ():
            match test := self._flow.parents[use]:
                case ast.Compare(left, [ast.In() | ast.NotIn()], [names]) if left is use:
                    self.accesses.append((test, names))

    def _follow_rows(self, rows: ast.AST) -> None:
        if rows in self.copies:
            return
        self.copies.add(rows)
        if variable := self._flow.receiver(rows):
            for use in self._flow.uses(variable):
                self._follow_rows(use)
            return
        match parent := self._flow.parents[rows]:
            case ast.For(ast.Name() as target) | ast.comprehension(ast.Name() as target):
                self._follow_variable(target)
            case ast.Call(ast.Name("enumerate")):
                match getattr(self._flow.parents[parent], "target", None):
                    case ast.Tuple([_, ast.Name() as target]):
                        self._follow_variable(target)
                    case _:
                        self.complete = False
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _SAME_ROWS:
                for function in (*parent.args, *(keyword.value for keyword in parent.keywords)):
                    if isinstance(function, ast.Lambda) and function.args.args:
                        self._follow_variable(function.args.args[0])
                    elif function is not rows and not isinstance(function, ast.Constant):
                        self.complete = False
                self._follow_rows(parent)
            case ast.Subscript(slice=ast.Slice()):
                self._follow_rows(parent)
            case ast.Return() | ast.YieldFrom() if self._is_in_method(parent):
                pass
            case ast.Call(ast.Name("len")):
                pass
            case _:
                self.complete = False

    def _is_in_method(self, node: ast.AST) -> bool:
        around = (n for n, _ in self._flow.ancestors(node) if isinstance(n, ast.FunctionDef))
        return next(around, None) is self._method
