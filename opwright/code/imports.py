"""Supplies the imports and helpers that a model's code uses and forgot to bring."""

import ast
import builtins
import datetime
import sys

from opwright.code import syntax
from opwright.operators.contract import WRITTEN_METHODS

FROM_OPWRIGHT = (
    *(*WRITTEN_METHODS, "RejectRow", "Row"),
    *("DiskDict", "note_duplicate", "sorted_on_disk"),
)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_PACKAGES = {"ftfy", "jsonschema", "phonenumbers", "regex", "yaml"}
_WELL_KNOWN = {
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime timedelta timezone",
    "dateutil": "parser",
    "dateutil.relativedelta": "relativedelta",
    "decimal": "Decimal InvalidOperation ROUND_DOWN ROUND_HALF_EVEN ROUND_HALF_UP",
    "fractions": "Fraction",
    "functools": "lru_cache partial reduce",
    "itertools": "accumulate chain combinations groupby islice zip_longest",
    "math": "atan2 ceil cos degrees exp floor gcd hypot log10 log2 pi radians sin sqrt tan",
    "nameparser": "HumanName",
    "operator": "itemgetter",
    "selectolax.lexbor": "LexborHTMLParser",
    "statistics": "mean median pstdev stdev",
    "urllib.parse": "parse_qs quote unquote urlencode urlparse urlsplit",
    "typing": "Any Dict Generator Iterable Iterator List Optional Sequence Set Tuple Union",
}


def bound_by(tree: ast.AST) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def _unbound(*trees: ast.AST) -> set[str]:
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return used.difference(dir(builtins), *map(bound_by, trees))


def with_missing_names(code: str, *at_hand: str) -> str:
    tree = syntax.parse(code)
    if tree is None:
        return code
    borrowed: list[ast.stmt] = []
    offered = [node for other in map(syntax.parse, at_hand) if other for node in other.body]
    operator = syntax.operator_class(ast.Module(offered, []))
    for node in reversed(offered):
        defines = {node.name} if isinstance(node, _DEFINITIONS) else bound_by(node)
        ours = getattr(node, "module", "") == "opwright" or node is operator
        if not ours and defines & _unbound(tree, *borrowed):
            borrowed.insert(0, node)
    missing = _unbound(tree, *borrowed)
    modules = missing & _modules_used(tree)
    imports = [f"import {name}" for name in sorted(modules)]
    # a star may bring any of these names, and ours would hide it
    for module, names in () if "*" in bound_by(tree) else _WELL_KNOWN.items():
        if wanted := sorted(missing.intersection(names.split()) - modules):
            imports.append(f"from {module} import {', '.join(wanted)}")
    imports += [ast.unparse(n) for n in borrowed if isinstance(n, syntax.IMPORTS)]
    own = ", ".join(sorted(missing.intersection(FROM_OPWRIGHT)))
    helpers = [ast.unparse(n) for n in borrowed if not isinstance(n, syntax.IMPORTS)]
    if not (imports or own or helpers):
        return code
    # new lines go below the leading imports, where `from __future__` still comes first
    split = 0
    for node in tree.body:
        if not isinstance(node, syntax.IMPORTS) and (split or not isinstance(node, ast.Expr)):
            break
        split = node.end_lineno or split
    lines = code.split("\n")
    top = ["\n".join(lines[:split] + imports), own and f"from opwright import {own}"]
    parts = ["\n\n".join(filter(None, top)), *helpers, "\n".join(lines[split:]).lstrip("\n")]
    return "\n\n\n".join(filter(None, parts))


def _modules_used(tree: ast.Module) -> set[str]:
    """Modules used as in `re.sub`. In `datetime.strptime` it is the class."""
    return {
        node.value.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id in sys.stdlib_module_names | _PACKAGES
        and (node.value.id != "datetime" or hasattr(datetime, node.attr))
    }
