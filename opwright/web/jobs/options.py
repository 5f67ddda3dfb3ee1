"""The form for a step's options, and the step that it gives."""

from dataclasses import dataclass, replace
from typing import Any

from opwright.code import syntax
from opwright.code.arguments import argument_names
from opwright.data.typed import as_typed, typed_value
from opwright.errors import InputError
from opwright.pipelines.job import JobStep
from opwright.storage import require_readable
from opwright.store.catalog import references
from opwright.web import folder
from opwright.web.forms import Form


@dataclass(frozen=True)
class Option:
    name: str
    # as it is typed; empty where the step leaves it to the operator
    text: str
    default: str
    is_file: bool

    @property
    def key(self) -> str:
        return f"option.{self.name}"


def options_of(step: JobStep) -> list[Option]:
    """Not the side tables that are other steps' results, which only the job's file sets."""
    saved = step.saved
    operator = syntax.operator_in(saved.source)
    defaults: dict[str, Any] = (syntax.defaults(operator) if operator else {}) | saved.options
    reference = references().get(str(step.use)) if step.is_library else None
    files = {*step.files, *saved.file_paths, *(reference.needed_files if reference else ())}
    names = dict.fromkeys([*(argument_names(saved.source) or []), *step.options, *step.files])
    options = []
    for name in (name for name in names if name not in step.tables):
        if name in files:
            default = saved.file_paths[name].name if name in saved.file_paths else ""
            options.append(Option(name, str(step.files.get(name, "")), default, True))
        else:
            text = as_typed(step.options[name]) if name in step.options else ""
            default = as_typed(defaults[name]) if name in defaults else ""
            options.append(Option(name, text, default, False))
    return options


def with_options_in(form: Form, step: JobStep) -> JobStep:
    values, files = dict(step.options), dict(step.files)
    for option in options_of(step):
        text = form.get(option.key, option.text)
        if option.is_file and not text and not option.default:
            raise InputError(f"{option.name} needs a file. Give the name of one in the folder.")
        if text == option.text:
            continue
        if not text:
            values.pop(option.name, None)
            files.pop(option.name, None)
        elif option.is_file:
            files[option.name] = require_readable(folder.inside(text.strip()), option.name)
        else:
            values[option.name] = typed_value(text)
    return replace(step, options=values, files=files)
