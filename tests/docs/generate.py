"""Rewrites the pages that come from the code. `make docs` runs it."""

from tests.docs import block_reference, cli_reference, library_reference
from tests.helpers import ROOT

GENERATED = {
    "cli.md": cli_reference.render,
    "blocks.md": block_reference.render,
    "library-reference.md": library_reference.render,
}

if __name__ == "__main__":
    for name, render in GENERATED.items():
        (ROOT / "docs" / name).write_text(render(), encoding="utf-8")
