"""Rewrites a map to set its fields on the row, for a worker that runs many maps on each row.

Making a dict and merging it takes longer than many a short map does.
"""

import ast

from opwright.code import syntax

# under names that the operator does not use
_IMPORTS = """
from builtins import type as _ow_type
from opwright.operators.fusing import PLAIN as _ow_plain, as_read as _ow_as_read
"""
_STORING = ("append", "extend", "insert", "update", "setdefault")
_SET = "_ow_row[{key}] = {value} if _ow_type({value}) in _ow_plain else _ow_as_read({value})"


def setting_in_place(source: str) -> str:
    """Its last `return {...}` then sets those fields, and returns the row. Empty if it cannot."""
    tree = syntax.parse(source)
    cls = syntax.operator_class(tree)
    method = cls and syntax.function(cls.body, "map")
    if not (tree and cls and method) or len(method.args.args) < 2:
        return ""
    # whatever else calls the method expects its fields
    is_called = any(getattr(node, "attr", "") == "map" for node in ast.walk(tree))
    if is_called or method.decorator_list or cls.decorator_list:
        return ""
    last = method.body[-1]
    fields = last.value if isinstance(last, ast.Return) else None
    if not isinstance(fields, ast.Dict) or None in fields.keys:
        return ""
    holding = syntax.parse_or_raise(f"_ow_row = {method.args.args[1].arg}").body
    try:
        method.body = [*holding, *method.body[:-1], *_setting(fields)]
        return ast.unparse(tree) + _IMPORTS
    # before Python 3.12, an f-string with a character such as U+00A0 cannot be written back
    except (ValueError, RecursionError):
        return ""


def may_store_inside(source: str) -> bool:
    """Whether it puts anything into a list or a dict, which may be one of the row's."""
    return any(
        (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.Attribute) and node.attr in _STORING)
        or (isinstance(node, ast.AugAssign) and isinstance(node.value, ast.List | ast.Dict))
        for node in ast.walk(syntax.parse_or_raise(source))
    )


def _setting(fields: ast.Dict) -> list[ast.stmt]:
    """Every field is worked out before any is set, since one may read what another replaces."""
    working_out, setting = [], []
    for number, (key, value) in enumerate(zip(fields.keys, fields.values, strict=True)):
        assert key
        names = {"key": f"_ow_key{number}", "value": f"_ow_value{number}"}
        working_out.append(f"{names['key']} = ({ast.unparse(key)})")
        working_out.append(f"{names['value']} = ({ast.unparse(value)})")
        setting.append(_SET.format(**names))
    return syntax.parse_or_raise("\n".join([*working_out, *setting, "return _ow_row"])).body
