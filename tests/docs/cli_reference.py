"""Writes docs/cli.md from the argument parsers. `make docs` runs it."""

import argparse
import re
from collections import Counter

from opwright.cli.main import COMMANDS, build_parser

OPENING = """# Command-line reference

<!-- Generated from the argument parsers. Change those, and run `make docs`. -->

This page lists every command and flag, as `opwright COMMAND --help` does. Flags that several
commands share are listed once, [at the end](#shared-flags). [Commands and Python](commands.md) has
the exit statuses, the Python names and a link to each command's guide.
"""


def parser_of(command):
    [commands] = [a for a in build_parser(command)._actions if a.dest == "command"]
    return commands.choices[command]


def escaped(text):
    return re.sub(r"([\\|*<])", r"\\\1", text)


def row_of(action):
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    if action.option_strings and action.nargs == "?":
        value = f"[{value}]"
    words = action.option_strings if action.nargs == 0 else [*action.option_strings, value]
    name = " ".join(words).replace("|", "\\|")
    return f"| `{name}` | {escaped(action.help)} |"


def groups_of(parser: argparse.ArgumentParser):
    """Each group's title and rows. Those that argparse makes itself have no title here."""
    for group in parser._action_groups:
        is_default = group in (parser._positionals, parser._optionals)
        rows = tuple(row_of(action) for action in group._group_actions if action.dest != "help")
        yield "" if is_default else group.title, rows


def table(rows):
    return "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def sentence(text):
    return f"{text[0].upper()}{text[1:]}."


def section(command, parser, shared):
    usage = " ".join(parser.format_usage().split()[1:])
    parts = [f"## {command}", sentence(parser.description), f"```text\n{usage}\n```"]
    groups = list(groups_of(parser))
    if own := [row for group in groups if group not in shared for row in group[1]]:
        parts.append(table(own))
    if names := [group[0].partition(" (")[0] for group in groups if group in shared]:
        links = ", ".join(f"[{name}](#flags-for-{name.replace(' ', '-')})" for name in names)
        parts.append(f"It also takes the flags for {links}.")
    if parser.epilog:
        parts.append(escaped(parser.epilog))
    return parts


def render():
    parsers = {command: parser_of(command) for command in COMMANDS}
    uses = Counter(group for parser in parsers.values() for group in groups_of(parser))
    shared = [(title, rows) for (title, rows), count in uses.items() if title and count > 1]
    parts = [OPENING.rstrip()]
    for command, parser in parsers.items():
        parts += section(command, parser, shared)
    parts.append("## Shared flags")
    for title, rows in shared:
        name, _, remark = title.removesuffix(")").partition(" (")
        parts += [f"### Flags for {name}", *([sentence(remark)] if remark else []), table(rows)]
    return "\n\n".join(parts) + "\n"
