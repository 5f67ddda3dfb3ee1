"""Catches a misspelt option before it can pass for a fault of the operator's."""

from opwright.code import syntax
from opwright.errors import InputError
from opwright.operators.side_tables import reading_options_of


def argument_names(source: str) -> list[str] | None:
    """The constructor's arguments, or None where the syntax alone cannot tell."""
    cls = syntax.operator_in(source)
    constructor = cls and syntax.function(cls.body, "__init__")
    if cls and not constructor:
        return [] if syntax.is_plain(cls) else None
    if not constructor or constructor.args.kwarg:
        return None
    names = [arg.arg for arg in constructor.args.args[1:] + constructor.args.kwonlyargs]
    return [name for name in names if name != "llm_serving"]


def takes_argument(source: str, name: str) -> bool:
    names = argument_names(source)
    if names is None or name in names:
        return True
    return name in reading_options_of(names) and syntax.reads_tables(source)


def require_arguments(source: str, given: list[str]) -> None:
    for name in given:
        if not takes_argument(source, name):
            names = ", ".join(argument_names(source) or ["none"])
            raise InputError(f"The operator takes no {name!r}. Its arguments are: {names}.")
