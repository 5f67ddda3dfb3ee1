"""opwright match"""

import argparse
import sys
from contextlib import redirect_stdout
from functools import partial

from opwright.cli import arguments as shared
from opwright.cli.listing import print_lines, summary
from opwright.cli.output import print_json
from opwright.library.builtin import CATEGORIES, category_named
from opwright.library.ranking import Match, rank
from opwright.models.variables import variable
from opwright.store.catalog import references
from opwright.target import bounded_target, require_target
from opwright.text import encodable, printable

_LINES_SHOWN = 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="what the operator should do")
    parser.add_argument(
        "--category", default="Default", help=f"match only within: {', '.join(CATEGORIES)}"
    )
    shared.add_embedding_model(parser)
    parser.add_argument("--api-base", metavar="URL", help="the embedding model's server")
    parser.add_argument("--json", action="store_true", help="print the whole ranking as JSON")


def run(arguments: argparse.Namespace) -> int:
    target = bounded_target(encodable(arguments.target))
    require_target(target)
    library = references()
    ranking = rank(target, library, category_named(arguments.category))
    if arguments.embedding_model or variable("OPWRIGHT_EMBEDDING_MODEL"):
        ranking = _blended(target, ranking, arguments)
    if arguments.json:
        found = [{"name": m.name, "score": m.score} | summary(library[m.name]) for m in ranking]
        print_json(found)
    elif best := [found for found in ranking if found.score > 0][:_LINES_SHOWN]:
        print_lines([library[m.name] for m in best], [f"{m.score:6.2f}" for m in best])
    else:
        print("Nothing in the library matches. Try other words, or: opwright write")
    return 0


def _blended(target: str, ranking: list[Match], arguments: argparse.Namespace) -> list[Match]:
    # these take longer to import than a ranking by words takes in all
    from opwright.blocking import wait_for
    from opwright.library.blending import blend
    from opwright.models.embedding import configured_embedder
    from opwright.store.vectors import vectors_of

    embedder = configured_embedder(arguments.embedding_model, api_base=arguments.api_base)
    if embedder is None:
        return ranking
    blending = blend(target, references(), ranking, partial(vectors_of, embedder))
    # stdout is for the result alone, whatever a library prints
    with redirect_stdout(sys.stderr):
        ranking, warnings = wait_for(blending)
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if embedder.usage.calls:
        print(f"Embedding tokens: {embedder.usage.input_tokens:,}", file=sys.stderr)
    return ranking
