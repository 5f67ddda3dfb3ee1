"""Runs an operator's source and builds its one operator. Whoever calls this runs that code."""

import inspect
import itertools
import linecache
import sys
from types import ModuleType
from typing import Any

from opwright.operators.bases import BASES, Operator, StreamOperator
from opwright.operators.contract import WRITTEN_METHODS, ContractError
from opwright.operators.packages import EXTRAS, missing_extra
from opwright.operators.side_tables import SideTables, reading_options_of
from opwright.operators.sql.operator import TableOperator

_module_numbers = itertools.count()


def build(
    source: str,
    filename: str,
    options: dict[str, Any],
    serving: Any,
    tables: SideTables | None = None,
) -> Operator:
    """`tables` is given to an operator that reads side tables."""
    cls = _operator_class(_run(source, filename))
    signature = inspect.signature(cls)
    ours = reading_options_of(tables or ()) - signature.parameters.keys()
    options = {name: value for name, value in options.items() if name not in ours}
    if "llm_serving" in signature.parameters:
        options = {**options, "llm_serving": serving}
    try:
        signature.bind(**options)
    except TypeError as error:
        names = ", ".join(name for name in signature.parameters if name != "llm_serving")
        raise ContractError(
            f"{cls.__name__} cannot be built: {error}. Its arguments are: {names or 'none'}. "
            "Every constructor argument needs a default."
        ) from None
    _require_booleans(signature, options)
    # set on the class first, so that a constructor can already use it
    cls.llm_serving = serving
    if tables is not None:
        cls.tables = tables
    operator = cls(**options)
    object.__setattr__(operator, "llm_serving", serving)
    if tables is not None:
        # so that a table too large for memory stops the run, and is not blamed on one row
        for name in () if isinstance(operator, StreamOperator) else tables:
            tables[name]
        if hasattr(operator, "prepare"):
            operator.prepare()
    return operator


def base_of(operator: Operator) -> str:
    return next(base.__name__ for base in BASES if isinstance(operator, base))


def _require_booleans(signature: inspect.Signature, options: dict[str, Any]) -> None:
    """Any text but the empty one would count as true, "False" and "no" too."""
    for name, parameter in signature.parameters.items():
        has_other_type = parameter.annotation not in (parameter.empty, bool, "bool")
        is_switch = isinstance(parameter.default, bool) and not has_other_type
        if is_switch and isinstance(options.get(name), str):
            raise ContractError(
                f"The option {name} is the text {options[name]!r:.60}. Give true or false, "
                "in lower case and without quotes; in Python, True or False."
            )


def _run(source: str, filename: str) -> ModuleType:
    module = ModuleType(f"opwright_operator_{next(_module_numbers)}")
    # dataclasses look their module up, and tracebacks their lines
    sys.modules[module.__name__] = module
    linecache.cache[filename] = (
        len(source),
        None,
        [f"{s}\n" for s in source.split("\n")],
        filename,
    )
    try:
        exec(compile(source, filename, "exec", dont_inherit=True), module.__dict__)
    except ModuleNotFoundError as error:
        if error.name in EXTRAS:
            raise ContractError(f"The operator {missing_extra(error.name)}") from None
        raise
    return module


def _operator_class(module: ModuleType) -> type[Operator]:
    own = {
        value
        for value in vars(module).values()
        # the module is compared first: on Python 3.10 `list[dict]` passes for a class
        if isinstance(value, type)
        and value.__module__ == module.__name__
        and issubclass(value, BASES)
    }
    found = [cls for cls in own if not any(c is not cls and issubclass(c, cls) for c in own)]
    if len(found) != 1:
        names = ", ".join(sorted(cls.__name__ for cls in found))
        has = f"several operator classes ({names})" if found else "no operator class"
        raise ContractError(
            f"The file has {has}. It needs exactly one subclass of {', '.join(WRITTEN_METHODS)}, "
            "imported from opwright."
        )
    cls: type[Operator] = found[0]
    base = next(base for base in (TableOperator, *BASES) if issubclass(cls, base))
    method = WRITTEN_METHODS[base.__name__]
    if getattr(cls, method) is getattr(base, method):
        raise ContractError(f"{cls.__name__} is a {base.__name__}, so it must define {method}.")
    return cls
