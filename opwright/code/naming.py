"""The name of an operator's class. The model gives it, in a comment above its method."""

import ast
import builtins
import keyword
import re

from opwright.code import syntax
from opwright.code.imports import FROM_OPWRIGHT

_NAME_COMMENT = re.compile(r"^# ?name:(.*)\n+", re.I | re.M)
_FILLER = frozenset(
    "a an the of on in to for and or from with that each every all by as is are it its into at "  # noqa: SIM905
    "create write make build operator please performing perform".split()
)


def name_comment(name: str) -> str:
    return f"# name: {name}\n"


def split_off_name(code: str) -> tuple[str, str]:
    """The name in a comment above the first definition, if any, and the code without it."""
    found = _NAME_COMMENT.search(code)
    if not found or re.search(r"^(def|class) ", code[: found.start()], re.M):
        return "", code
    return found[1].strip(), code[: found.start()] + code[found.end() :]


def name_of(code: str) -> str:
    cls = syntax.operator_in(code)
    return cls.name if cls else ""


def choose_name(suggested: str, method: ast.FunctionDef, request: str) -> str:
    """The model's own name for it, else one from the model's summary, else from the request."""
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", suggested)
    given = "".join(word[0].upper() + word[1:] for word in words)[:60]
    summary = name_from(ast.get_docstring(method) or "")
    # a request of several sentences may open with anything
    is_one_sentence = not re.search(r"[.!?]\s+\S|\n", request)
    name = given or summary or (name_from(request) if is_one_sentence else "")
    if not name:
        return f"{method.name.title()}Rows"
    if keyword.iskeyword(name) or name in FROM_OPWRIGHT or hasattr(builtins, name):
        return f"{name}Rows"
    return name


def name_from(text: str) -> str:
    """Its first three telling words, in CamelCase."""
    words = [word for word in re.findall(r"[a-z][a-z0-9]*", text.lower()) if word not in _FILLER]
    return "".join(word.title() for word in words[:3])[:40]
