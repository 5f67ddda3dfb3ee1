"""What an adapter must know about an operator, told from its syntax alone."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from opwright.code import syntax
from opwright.errors import InputError
from opwright.operators.contract import WRITTEN_METHODS

_KINDS = {
    **{name: name for name in ("str", "int", "float", "bool")},
    **dict.fromkeys(("list", "tuple", "sequence", "iterable", "collection"), "list"),
    **dict.fromkeys(("dict", "mapping"), "dict"),
    **dict.fromkeys(("path", "pathlike"), "path"),
}


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    # str, int, float, bool, list, dict, path, or object when the source does not say
    kind: str
    # the default is an expression, so an adapter shows None and leaves it to the operator
    computed: bool


@dataclass(frozen=True)
class Shape:
    name: str
    base: str
    docstring: str
    method: ast.FunctionDef
    options: list[Option]
    # given values that only the constructor's **kwargs takes
    extras: dict[str, Any]
    takes_serving: bool


def shape_of(source: str, given: dict[str, Any]) -> Shape:
    try:
        # compiling runs nothing, and finds what the parser lets through
        compile(source, "<draft>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"The operator is not valid Python: {error}. Mend it first.") from None
    lineage, base = _lineage(syntax.parse_or_raise(source))
    name, wanted = lineage[0].name, WRITTEN_METHODS[base]
    method = next(filter(None, (syntax.function(cls.body, wanted) for cls in lineage)), None)
    if method is None:
        raise InputError(f"{name} is a {base}, so it needs a plain `def {wanted}`. Add one.")
    parameters, open_ended = _parameters(lineage)
    takes_serving = parameters.pop("llm_serving", None) is not None
    extras = {key: value for key, value in given.items() if key not in parameters}
    for key in extras:
        if not open_ended or key == "llm_serving" or not key.isidentifier():
            names = ", ".join(parameters) or "none"
            raise InputError(f"The operator takes no {key!r}. Its arguments are: {names}.")
    options = [_option(key, *parameter, given) for key, parameter in parameters.items()]
    docstring = next(filter(None, map(ast.get_docstring, lineage)), "")
    base = "StreamOperator" if base == "TableOperator" else base
    return Shape(name, base, docstring, method, options, extras, takes_serving)


def _lineage(tree: ast.Module) -> tuple[list[ast.ClassDef], str]:
    """The operator's class, then its ancestors in the file; and its base."""
    bases = {name: name for name in WRITTEN_METHODS} | {
        alias.asname: alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname and alias.name in WRITTEN_METHODS
    }
    lineages: dict[str, list[ast.ClassDef]] = {}
    for cls in tree.body:
        if isinstance(cls, ast.ClassDef):
            parents = syntax.base_names(cls)
            lineages[cls.name] = [cls, *(c for p in parents for c in lineages.get(p, ()))]
            if base := next((bases[parent] for parent in parents if parent in bases), None):
                bases[cls.name] = base
    ancestors = {cls for lineage in lineages.values() for cls in lineage[1:]}
    found = [n for n, lineage in lineages.items() if n in bases and lineage[0] not in ancestors]
    if len(found) != 1:
        has = f"several operator classes ({', '.join(found)})" if found else "no operator class"
        raise InputError(
            f"The file has {has}. It needs exactly one subclass of {', '.join(WRITTEN_METHODS)}, "
            "at its top level."
        )
    return lineages[found[0]], bases[found[0]]


# an annotation and a default
_Parameter = tuple[ast.expr | None, ast.expr | None]


def _parameters(lineage: list[ast.ClassDef]) -> tuple[dict[str, _Parameter], bool]:
    """The constructor's parameters, and whether it takes others too."""
    for index, cls in enumerate(lineage):
        if constructor := syntax.function(cls.body, "__init__"):
            args = constructor.args
            positional = args.posonlyargs + args.args
            defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
            pairs = zip(positional + args.kwonlyargs, defaults + args.kw_defaults, strict=True)
            named = list(pairs)[max(1, len(args.posonlyargs)) :]
            own = {arg.arg: (arg.annotation, default) for arg, default in named}
            return own, args.kwarg is not None
        if _is_dataclass(cls):
            return {
                node.target.id: (node.annotation, node.value)
                for ancestor in filter(_is_dataclass, reversed(lineage[index:]))
                for node in ancestor.body
                if isinstance(node, ast.AnnAssign)
                and isinstance(node.target, ast.Name)
                and not re.search(r"ClassVar|KW_ONLY|\binit=False", ast.unparse(node))
            }, False
    return {}, False


def _is_dataclass(cls: ast.ClassDef) -> bool:
    return any("dataclass" in ast.unparse(decorator) for decorator in cls.decorator_list)


def _option(
    name: str, annotation: ast.expr | None, default: ast.expr | None, given: dict[str, Any]
) -> Option:
    value, computed = given.get(name), name not in given
    if computed and default is None:
        raise InputError(f"The argument {name} has no default. Give one: --set {name}=VALUE.")
    if computed and default:
        with suppress(ValueError, TypeError):
            value, computed = ast.literal_eval(default), False
    return Option(name, value, _kind(annotation, value), computed)


def _kind(annotation: ast.expr | None, default: Any) -> str:
    # without an annotation, a whole number may well stand for any number
    text = ast.unparse(annotation) if annotation else type(default).__name__.replace("int", "float")
    text = re.sub(r"^(?:\w+\.)?Optional\[(.*)\]$", r"\1", text.strip("'"))
    parts = [part.strip() for part in re.sub(r"\[.*\]", "", text).lower().split("|")]
    kinds = {_KINDS.get(part.rpartition(".")[2], "object") for part in parts if part != "none"}
    # "a list, or the name of a file that holds one" is a list
    if kinds & {"list", "dict"}:
        kinds -= {"str", "path"}
    if "path" in kinds:
        return "path"
    return kinds.pop() if len(kinds) == 1 else "float" if kinds == {"int", "float"} else "object"
