"""The flags that several commands share."""

import argparse
import json
import shlex
from typing import Any

from opwright.cli.parser import AppendPair
from opwright.data.files import DataFile, DataFiles, one_or_several
from opwright.errors import InputError

_READING = ("encoding", "delimiter", "sheet", "all_rows", "type", "backslashes")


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


def add_pairs(
    parser: Any,
    flag: str,
    metavar: str,
    summary: str,
    typed: bool = True,
    same_names: tuple[str, ...] = (),
) -> None:
    """`same_names` are the flags, this one included, among which a name may be given once."""
    parser.add_argument(
        flag,
        type=typed_pair if typed else pair,
        action=AppendPair,
        const=same_names,
        default=[],
        metavar=metavar,
        help=summary,
    )


def add_rows(parser: argparse.ArgumentParser, required: bool = False, piped: bool = True) -> None:
    # here, since `match` shares this file and reads no data
    from opwright.data.formats import FORMATS

    endings = ", ".join(format.extensions[0] for format in FORMATS)
    or_piped = ", or -" if piped else ""
    parser.add_argument(
        "--data",
        action="append",
        metavar="FILE",
        required=required,
        help=f"the rows: a file ({endings}), a folder or a quoted glob{or_piped}; repeatable",
    )
    group = parser.add_argument_group("reading the data")
    add = group.add_argument
    add("--encoding", metavar="NAME", help="the text encoding, like cp1252 or gb18030")
    add("--delimiter", metavar="CHAR", help="the character between CSV cells, like ';' or tab")
    add("--sheet", metavar="NAME", help="the sheet to read in an xlsx workbook")
    add("--all-rows", action="store_true", help="read a table's totals, notes and units as data")
    summary = "read a table's column as int, float, bool or text; repeatable"
    add_pairs(group, "--type", "COLUMN=TYPE", summary, typed=False)
    add("--backslashes", action="store_true", help='a quote in a CSV cell is written as \\"')


def add_data(parser: argparse.ArgumentParser, piped: bool = True) -> None:
    add_rows(parser, piped=piped)
    parser.add_argument(
        "--examples",
        action="append",
        metavar="FILE",
        help="inputs and expected outputs: JSON Lines, JSON or YAML; repeatable",
    )


def data_from(arguments: argparse.Namespace) -> DataFile | DataFiles | None:
    options = {name: getattr(arguments, name) for name in _READING}
    if arguments.data:
        options["types"] = options.pop("type")
        return one_or_several([DataFile(path, **options) for path in arguments.data])
    for name, value in options.items():
        if value not in (None, False, []):
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{flag} says how to read --data. Give --data too.")
    return None


def examples_from(arguments: argparse.Namespace) -> DataFile | DataFiles | None:
    return one_or_several([*map(DataFile, arguments.examples)]) if arguments.examples else None


def review_command(
    arguments: argparse.Namespace, operator: str, flags: tuple[str, ...] = ()
) -> str:
    """The command that goes on to the questions, on the same data and with these other flags."""
    words = ["opwright", "review", operator]
    for name in ("data", *_READING, "private", *flags):
        flag, given = "--" + name.replace("_", "-"), getattr(arguments, name)
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(flag)
            elif isinstance(value, tuple):
                is_text = name in ("file", "type")
                text = value[1] if is_text else json.dumps(value[1], ensure_ascii=False)
                words += [flag, f"{value[0]}={text}"]
            elif value:
                words += [flag, value]
    return shlex.join(words)


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the operator")
    for flag, metavar, summary, typed in (
        ("--set", "NAME=VALUE", "set one of its options, as JSON or text", True),
        ("--file", "NAME=PATH", "give an option a side table or other file to read", False),
    ):
        add_pairs(group, flag, metavar, summary, typed, same_names=("set", "file"))
    add_limits(group)


def add_limits(group: Any) -> None:
    group.add_argument("--timeout", metavar="SECONDS", help="time limit for a row (default: 10)")
    group.add_argument("--memory", metavar="SIZE", help="memory limit for a worker (default: 2GB)")


def add_model(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model (its key goes in OPWRIGHT_API_KEY)")
    group.add_argument(
        "--model", help="a litellm name, or local/NAME (default: OPWRIGHT_MODEL, else embedded)"
    )
    group.add_argument("--api-base", metavar="URL", help="an OpenAI-compatible server's address")
    add = group.add_argument
    add("--private", action="store_true", help="show the writing model only made-up values")
    add("--max-cost", type=float, metavar="DOLLARS", help="stop before this command spends more")
    add_pairs(group, "--model-option", "KEY=VALUE", "passed to the model, like max_tokens=500")
    add("--log", metavar="FILE", help="append every prompt and reply to this file")
    add("--row-model", metavar="MODEL", help="answers an operator's own calls (default: --model)")
    add("--row-api-base", metavar="URL", help="its address; its key is OPWRIGHT_ROW_API_KEY")
    add_pairs(group, "--row-model-option", "KEY=VALUE", "passed to the row model")
    add("--rpm", type=float, metavar="N", help="the most requests a minute to a model")
    add("--tpm", type=float, metavar="N", help="the most tokens a minute to a model")
    add("--send-rows", action="store_true", help="with --private, let rows go to a hosted model")


def call_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those of `add_model`'s flags that make a `CallSettings`."""
    names = ("row_model", "row_api_base", "max_cost", "rpm", "tpm", "private", "send_rows")
    given = {name: getattr(arguments, name) for name in names}
    return given | {"row_model_options": dict(arguments.row_model_option)}


def add_embedding_model(parser: Any) -> None:
    parser.add_argument(
        "--embedding-model",
        metavar="MODEL",
        help="match by meaning too, with this litellm model (default: OPWRIGHT_EMBEDDING_MODEL)",
    )


def add_debug_rounds(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "--max-debug-rounds", type=int, default=3, metavar="N", help=f"{summary} (default: 3)"
    )


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="write an HTML report of the run")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value on stdout")
