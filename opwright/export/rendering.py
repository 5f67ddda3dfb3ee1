"""Fills a target's template for an operator, and writes the file."""

import builtins
import keyword
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

import opwright
from opwright.code import syntax
from opwright.code.arguments import argument_names
from opwright.code.inputs import inputs_of
from opwright.code.packages import distributions_of
from opwright.errors import InputError
from opwright.export import literals
from opwright.export.bundling import OPERATOR_CLASS, bundle
from opwright.export.columns import columns_of
from opwright.export.joining import joined
from opwright.export.reading import shape_of
from opwright.library import builtin
from opwright.operators.side_tables import reading_options_of
from opwright.pipelines.assembling import job_of
from opwright.pipelines.job import is_job
from opwright.sandbox.side_tables import side_tables
from opwright.storage import is_file, require_operator_path, require_unused, write_atomically
from opwright.store.notes import notes_of
from opwright.store.saved import SavedOperator, notes_path, open_operator
from opwright.text import encodable

_MOST_TABLE_BYTES = 5 << 20
_TEMPLATES = Path(__file__).parent / "templates"
TARGETS = sorted(path.stem for path in _TEMPLATES.glob("[a-z]*.j2"))
UNCONFINED = "Exported code runs unconfined, with the rights of the program that imports it."


@dataclass(frozen=True)
class Exported:
    name: str
    packages: list[str]
    # read at run time, so they must be there wherever the export runs
    files: list[Path]
    # the side tables that it holds a copy of
    tables: list[str]


def export(
    operator: str | os.PathLike[str],
    target: str,
    out: Path,
    options: dict[str, Any],
    files: dict[str, str],
    name: str | None = None,
    output: str | None = None,
) -> Exported:
    """`output` is one of a job's named outputs."""
    if is_job(operator):
        job = joined(job_of(operator, options, files), output)
        saved, inputs, options = job.operator, job.inputs, job.options
        files = {name: str(path) for name, path in job.files.items()}
    elif output is not None:
        raise InputError("--output names an output of a job. For the file to write, give --out.")
    else:
        saved = open_operator(operator)
        inputs = inputs_of(saved.source)
    paths = saved.files([*options, *files]) | {k: Path(v).resolve() for k, v in files.items()}
    for key, path in paths.items():
        if not is_file(path):
            raise InputError(f"{path}, given as {key}, is not a file. Check the path.")
    original = saved.path or Path(builtin.__file__).parent / "operators" / f"{operator}.py"
    require_unused([require_operator_path(out)], [original, notes_path(original), *paths.values()])
    given = saved.options | options | {key: str(path) for key, path in paths.items()}
    tables = _copied_tables(saved.source, given, paths)
    unused = reading_options_of(tables) - set(argument_names(saved.source) or ())
    given = {key: value for key, value in given.items() if key not in unused}
    paths = {key: path for key, path in paths.items() if key not in tables}

    shape = shape_of(saved.source, given)
    name = name or f"Exported{shape.name}"
    if not name.isidentifier() or keyword.iskeyword(name) or hasattr(builtins, name):
        raise InputError(f"{name!r} cannot name a class. Give a --name such as CleanText.")
    english, chinese = _descriptions(saved, os.fspath(operator), shape.docstring or shape.name)
    context = {
        "name": name,
        "shape": shape,
        "is_job": is_job(operator),
        "source": saved.source,
        "columns": columns_of(saved.source, shape),
        "inputs": inputs,
        "model": syntax.calls_model(saved.source),
        "files": paths,
        "reads_tables": syntax.reads_tables(saved.source),
        "tables": tables,
        "description": english,
        "description_zh": chinese,
        "module": out.stem if out.stem.isidentifier() else "this_file",
        "operator_class": OPERATOR_CLASS,
    }
    adapter: Any = _environment().get_template(f"{target}.j2").make_module(context)
    bundled = bundle(saved.source, shape.name, str(adapter), adapter.public)
    if out.stem in bundled.modules:
        raise InputError(f"{out} would hide the module {out.stem}, which it imports. Rename it.")
    if problem := getattr(adapter, "refusal", None):
        raise InputError(problem)
    packages = _packages(bundled.modules, adapter.distributions)
    context |= {"version": opwright.__version__, "unconfined": UNCONFINED, "packages": packages}
    file = _environment().get_template("_file.j2")
    write_atomically(out, file.render(context, bundled=bundled, target=adapter))
    return Exported(name, packages, list(paths.values()), list(tables))


def _copied_tables(source: str, options: dict[str, Any], paths: dict[str, Path]) -> dict[str, str]:
    """As JSON Lines. An export has none of our readers, so it carries the rows themselves."""
    tables = side_tables(source, options, paths)
    if sum(table.size for table in tables.values()) > _MOST_TABLE_BYTES:
        raise InputError(
            f"An export holds a copy of its side tables, and these come to over "
            f"{_MOST_TABLE_BYTES >> 20} MB. Use `opwright apply` or `opwright.load`."
        )
    return {name: b"".join(table.chunks()).decode() for name, table in tables.items()}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        literal=literals.literal, prose=literals.prose, as_json=literals.as_json, words=_words
    )
    environment.tests.update(json=literals.fits_json)
    return environment


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", name).strip()


def _descriptions(saved: SavedOperator, name: str, docstring: str) -> tuple[str, str]:
    """In English and in Chinese, where the operator has both; no model translates."""
    own = " ".join(docstring.partition("\n\n")[0].split())
    reference = None if saved.path else builtin.built_in()[name]
    request = notes_of(saved).target if notes_of(saved).language == "zh" else ""
    return encodable(own), encodable(reference.description_zh if reference else request or own)


def _packages(modules: set[str], distributions: dict[str, str | None]) -> list[str]:
    """What to install for these modules. A target's None marks a module of its host."""
    hosts = filter(None, map(distributions.get, modules))
    return sorted({*hosts, *distributions_of(modules - distributions.keys())})
