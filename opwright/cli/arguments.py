"""The flags that several commands share."""

import argparse
import json
from typing import Any

from opwright.data.files import DataFile
from opwright.errors import InputError


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} must look like NAME=VALUE")
    return name, value


def typed_pair(text: str) -> tuple[str, Any]:
    """The value is JSON where it can be read as JSON, and otherwise text."""
    name, value = pair(text)
    try:
        return name, json.loads(value, parse_constant=int)
    except ValueError:
        return name, value


def add_pairs(parser: Any, flag: str, metavar: str, summary: str, typed: bool = True) -> None:
    kind = typed_pair if typed else pair
    parser.add_argument(flag, type=kind, action="append", default=[], metavar=metavar, help=summary)


def add_rows(parser: argparse.ArgumentParser, required: bool = False, piped: bool = True) -> None:
    # here, since `match` shares this file and reads no data
    from opwright.data.formats import FORMATS

    endings = ", ".join(format.extensions[0] for format in FORMATS)
    parser.add_argument(
        "--data",
        metavar="FILE",
        required=required,
        help=f"the rows: a file ({endings}), a folder or a quoted glob" + ", or -" * piped,
    )
    parser.add_argument("--encoding", metavar="NAME", help="the data's, like cp1252 or gb18030")
    parser.add_argument("--delimiter", metavar="CHAR", help="between CSV cells, like ';' or tab")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet to read in an xlsx workbook")


def add_data(parser: argparse.ArgumentParser, piped: bool = True) -> None:
    add_rows(parser, piped=piped)
    parser.add_argument(
        "--examples", metavar="FILE", help="inputs and expected outputs: JSON Lines, JSON or YAML"
    )


def data_from(arguments: argparse.Namespace) -> DataFile | None:
    options = {name: getattr(arguments, name) for name in ("encoding", "delimiter", "sheet")}
    if arguments.data is not None:
        return DataFile(arguments.data, **options)
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} says how to read --data. Give --data too.")
    return None


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the operator")
    add_pairs(group, "--set", "NAME=VALUE", "a constructor argument, as JSON or text")
    add_pairs(
        group, "--file", "NAME=PATH", "a constructor argument: a file it may read", typed=False
    )
    group.add_argument("--timeout", metavar="SECONDS", help="for one row (default: 10)")
    group.add_argument("--memory", metavar="SIZE", help="its address space (default: 2GB)")


def add_model(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model (its key goes in OPWRIGHT_API_KEY)")
    group.add_argument(
        "--model", help="a litellm name, or local/NAME (default: OPWRIGHT_MODEL, else embedded)"
    )
    group.add_argument("--api-base", metavar="URL", help="an OpenAI-compatible server's address")
    add_pairs(group, "--model-option", "KEY=VALUE", "passed to the model, like temperature=0")
    group.add_argument("--log", metavar="FILE", help="append every prompt and reply to this file")


def add_embedding_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embedding-model",
        metavar="MODEL",
        help="match by meaning too, with this litellm model (default: OPWRIGHT_EMBEDDING_MODEL)",
    )


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="write a page about the run")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value on stdout")
