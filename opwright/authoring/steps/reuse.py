"""Reuse before writing: what the model is offered, and the copy that its call stands for."""

import ast
import difflib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from opwright.authoring.request import Request
from opwright.code import calls
from opwright.code.calls import CallError
from opwright.code.copying import Parameter, literal, parameters, with_defaults, with_description
from opwright.code.replies import ParsedReply
from opwright.library.builtin import Reference
from opwright.operators.side_tables import reading_options_of
from opwright.store.catalog import references
from opwright.text import cut, printable

_LONGEST_DEFAULT, _LONGEST_SETTINGS = 40, 200
_COPY = {"en": "A copy of {}.", "zh": "复制自 {}。"}
_COPY_WITH = {"en": "A copy of {}, with {}.", "zh": "复制自 {}，参数为 {}。"}
_KINDS = {
    bool: "True or False",
    int: "a number",
    float: "a number",
    str: "a quoted text",
    list: "a list",
    tuple: "a list",
    dict: "a dict",
}


@dataclass(frozen=True)
class Offer:
    """One operator as a prompt names it. Each field is one line of safe text."""

    name: str
    class_name: str
    arguments: str
    description: str


def offer(reference: Reference, language: str) -> Offer:
    description = reference.description_zh if language == "zh" else reference.description
    return Offer(
        reference.name,
        _class_name(reference.name),
        signature(reference),
        one_line(description or reference.description, 160),
    )


def signature(reference: Reference) -> str:
    shown = []
    for name, parameter in parameters(reference.source).items():
        default = _default(parameter)
        text = "..." if default is ... else literal(default)
        fits = len(text) <= _LONGEST_DEFAULT and "```" not in text
        shown.append(f"{name}={text if fits else '...'}")
    return ", ".join(shown)


def one_line(text: str, limit: int) -> str:
    return cut(printable(" ".join(text.split())).replace("```", "'''"), limit)


def misfit(reference: Reference, request: Request) -> str:
    """Why a copy could not run with the user's --set and --file arguments, if it could not."""
    given = [*request.options, *request.files]
    known = {*parameters(reference.source), *reading_options_of(request.files)}
    if unknown := [name for name in given if name not in known]:
        return f"{reference.name} does not take {unknown[0]}, which the task needs."
    if missing := [name for name in reference.needed_files if name not in given]:
        return f"{reference.name} needs a file as {missing[0]}, which this task does not have."
    return ""


def suit(reference: Reference, options: dict[str, Any]) -> bool:
    """Whether each value is of the kind that its option takes."""
    known = parameters(reference.source)
    try:
        for name in options.keys() & known.keys():
            _require_kind(name, options[name], known[name])
    except CallError:
        return False
    return True


def reused(
    reply: str, parsed: ParsedReply, request: Request, matched: list[str]
) -> ParsedReply | None:
    """The copy that a reply asks for, if any. Raises CallError for a call that is wrong."""
    if parsed.code:
        call = calls.delegated_call(parsed.code)
        with suppress(CallError):
            if call and _plain(calls.name_of(call)) in map(_plain, matched):
                return ParsedReply(_copy(call, request, matched), parsed.prose)
        # short of a plain hand-over the meaning is a guess, and running it gives no useful error
        for name in calls.undefined_callees(parsed.code):
            if name in map(_class_name, matched):
                raise CallError(f"{name} cannot be used inside a method. Write it all yourself.")
        return None
    found, prose = calls.calls_in(reply)
    if len(found) > 1:
        raise CallError("The reply held several calls. Give one call alone, or write the method.")
    return ParsedReply(_copy(found[0], request, matched), prose) if found else None


def _copy(call: ast.Call, request: Request, matched: list[str]) -> str:
    reference = _named(calls.name_of(call), matched)
    if problem := misfit(reference, request):
        raise CallError(f"{problem} Write the method.")
    known = parameters(reference.source)
    values = calls.arguments_of(call, list(known))
    for name, value in values.items():
        _require_kind(name, value, known[name])
    # the user's own values win when it runs, so the copy must say so too
    changed = {
        name: value
        for name, value in (values | request.options).items()
        if name in known
        and name not in request.files
        and literal(value) != literal(_default(known[name]))
    }
    source = with_defaults(reference.source, changed)
    return with_description(source, *_description(reference, changed, request))


def _description(reference: Reference, changed: dict[str, Any], request: Request) -> list[str]:
    summary = reference.description_zh if request.language == "zh" else reference.description
    # a saved operator's description tells of its own request, old numbers and fields included
    if reference.path and (changed or not summary):
        summary = request.target
    settings = ", ".join(f"{name}={literal(value)}" for name, value in changed.items())
    if len(settings) > _LONGEST_SETTINGS or "  " in settings:
        settings = ", ".join(f"{name}=..." for name in changed)
    origin = (_COPY_WITH if changed else _COPY)[request.language]
    return [summary, origin.format(reference.name, settings)]


def _named(name: str, matched: list[str]) -> Reference:
    library = references()
    for candidate in (name, *matched, *library):
        if candidate in library and _plain(candidate) == _plain(name):
            return library[candidate]
    near = difflib.get_close_matches(name, map(_class_name, library), 1, 0.75)
    choices = ", ".join(dict.fromkeys([*near, *map(_class_name, matched)]))
    raise CallError(
        f"There is no operator {cut(name, 40)}. Write the method, or call one of: {choices}."
    )


def _require_kind(name: str, value: Any, parameter: Parameter) -> None:
    """A text given for a list would run without a fault, as a list of its letters."""
    annotation = parameter.annotation.removesuffix(" | None")
    named = next((kind for kind in _KINDS if kind.__name__ == annotation), None)
    expected = _KINDS.get(named or type(_default(parameter)))
    either = "|" in annotation or annotation in ("Any", "object")
    if expected and value is not None and not either and _KINDS[type(value)] != expected:
        raise CallError(f"{name} must be {expected}, not {cut(literal(value), 60)}.")


def _default(parameter: Parameter) -> Any:
    try:
        return ast.literal_eval(parameter.default)
    except (ValueError, TypeError):
        return ...


def _class_name(name: str) -> str:
    # not the class's own name, which a saved copy shares with its original
    return "".join(part.capitalize() for part in name.split("_"))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
