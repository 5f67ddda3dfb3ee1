"""Writes docs/blocks.md from the blocks' own schemas, which are what DataGenFlow shows."""

import importlib
import inspect

from tests.docs.cli_reference import escaped
from tests.helpers import ROOT

OPENING = """# Block reference

<!-- Generated from the blocks. Change those, and run `make docs`. -->

These are the blocks that Opwright adds to DataGenFlow, with the descriptions that its editor shows.
Every option can be left empty. [The pack](datagenflow.md) and [Jobs in DataGenFlow](pack-jobs.md)
say how to use them."""


def blocks():
    for file in sorted(ROOT.glob("lib/blocks/builtin/*.py")):
        module = importlib.import_module(f"lib.blocks.builtin.{file.stem}")
        for _, block in inspect.getmembers(module, inspect.isclass):
            if block.__module__ == module.__name__:
                yield block.get_schema()


def section(block):
    needs = ", ".join(f"`{name}`" for name in block["inputs"])
    about = f"{block['description']}. It is `{block['type']}` in a template, and under "
    about += f"{block['category'].title()} in the palette."
    parts = [f"## {block['name']}", f"{about} It needs {needs}." if needs else about]
    rows = [
        f"| `{name}` | {option['type']} | {escaped(option['description'])} |"
        for name, option in block["config_schema"]["properties"].items()
    ]
    if rows:
        parts.append("\n".join(["| Option | Type | Meaning |", "|---|---|---|", *rows]))
    return parts


def render():
    return "\n\n".join([OPENING, *(part for block in blocks() for part in section(block))]) + "\n"
