"""opwright library"""

import argparse
import json

from opwright.authoring.steps.reuse import signature
from opwright.cli import arguments as shared
from opwright.cli.listing import print_lines, summary
from opwright.cli.output import print_json
from opwright.errors import InputError
from opwright.library.builtin import CATEGORIES, Reference, category_named, recipes
from opwright.store import user_library
from opwright.store.catalog import references
from opwright.store.names import library_path, suggest_names
from opwright.text import printable, show

_ACTIONS = ("list", "show", "remove")
_EXAMPLES_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=_ACTIONS, default="list", help="what to do (default: list)")
    add(
        "name",
        nargs="?",
        metavar="NAME",
        help=f"an operator, or a recipe to show: {', '.join(recipes())}",
    )
    add("--category", help=f"list only: {', '.join(CATEGORIES)}")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    action, name = arguments.action, arguments.name
    if (action == "list") != (name is None) or (action != "list" and arguments.category):
        raise InputError("Use opwright library [--category C], or show NAME, or remove NAME.")
    if action == "list":
        _list(category_named(arguments.category or "Default"), arguments.json)
    elif action == "show" and name in recipes() and name not in references():
        job = recipes()[name].read_text(encoding="utf-8")
        print(json.dumps({"name": name, "job": job}) if arguments.json else job.rstrip())
    elif action == "show":
        _show(_find(name), arguments.json)
    else:
        user_library.remove(name)
        print(json.dumps({"removed": name}) if arguments.json else f"Removed {name}.")
    return 0


def _list(category: str, as_json: bool) -> None:
    found = [r for r in references().values() if category in ("Default", *r.categories)]
    if as_json:
        print_json(list(map(summary, found)))
    else:
        print_lines(found, [reference.categories[0] for reference in found])


def _find(name: str) -> Reference:
    if reference := references().get(name):
        return reference
    if (path := library_path(name)) and path.exists():
        raise InputError(f"{name} cannot be read. Mend {path}, or: opwright library remove {name}")
    advice = suggest_names(name, "List them with: opwright library")
    raise InputError(f"There is no library operator {show(name, 80)}. {advice}")


def _show(reference: Reference, as_json: bool) -> None:
    if as_json:
        path = reference.path and str(reference.path)
        details = {"path": path, "operator_code": reference.source, "examples": reference.examples}
        print_json(summary(reference) | details)
        return
    lines = [
        f"{reference.name}({signature(reference)})",
        f"{', '.join(reference.categories)}; {reference.path or 'built in'}",
        "",
        reference.source,
    ]
    for example in reference.examples[:_EXAMPLES_SHOWN]:
        options = f" with {show(example['options'])}" if "options" in example else ""
        lines.append(f"{show(example['input'])} -> {show(example['output'])}{options}")
    print(printable("\n".join(lines).rstrip()))
