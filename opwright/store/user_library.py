"""The user's own library: a folder of saved operators. It is read as text, and never run."""

import ast
import itertools
import keyword
import re
from pathlib import Path

from opwright.code import syntax
from opwright.code.copying import with_defaults
from opwright.errors import InputError
from opwright.library.builtin import CATEGORIES, Reference, built_in
from opwright.models.activity import listener
from opwright.operators.contract import WRITTEN_METHODS
from opwright.storage import require_writable
from opwright.store.names import NAME_RULE, library_folder, library_path, suggest_names
from opwright.store.notes import Notes, notes_of, save_operator
from opwright.store.saved import SavedOperator, notes_path, open_operator
from opwright.text import cut, encodable, show

_CATEGORY_OF_BASE = {"FilterOperator": "filter", "StreamOperator": "aggregator"}


def read_entries(files: list[Path]) -> dict[str, Reference]:
    entries = {}
    for file in files:
        try:
            entries[file.stem] = _read(file)
        except (InputError, OSError, ValueError, RecursionError) as error:
            listener.get().notice(f"{file.name} in your library is left out. {error}")
    return entries


def require_room(name: str | None, target: str) -> None:
    """Refuse now rather than after the model has been paid."""
    require_writable(library_folder() / "operator.py")
    if name is None:
        return
    if not (path := library_path(name)) or keyword.iskeyword(name):
        raise InputError(
            f"{show(name, 80)} cannot name an operator. Use {NAME_RULE}, and no Python keyword."
        )
    if name in built_in():
        raise InputError(f"{name} is the name of a built-in operator. Choose another.")
    # the same request again is most likely the same command again
    if path.exists() and not ((there := _open_or_none(path)) and notes_of(there).target == target):
        raise InputError(
            f"Your library already has a different {name}. Choose another name, "
            f"or first run: opwright library remove {name}"
        )


def add(name: str | None, code: str, notes: Notes) -> str:
    """Returns the name that it got, which has a number added if another operator has `name`."""
    stem = name or _name_from(code)
    for number in itertools.count(1):
        candidate = stem if number == 1 else f"{stem[:54]}_{number}"
        path = library_folder() / f"{candidate}.py"
        if candidate in built_in() or keyword.iskeyword(candidate):
            continue
        if _create_if_absent(path):
            try:
                save_operator(path, code, notes)
            except BaseException:
                path.unlink()
                raise
            break
        if (there := _open_or_none(path)) and _is_same(there, code, notes):
            kept = notes_of(there)
            new = [example for example in notes.examples if example not in kept.examples]
            if new or (notes.private and not kept.private):
                kept.examples += new
                kept.private |= notes.private
                save_operator(path, there.source, kept)
            break
    return candidate


def remove(name: str) -> None:
    path = library_path(name)
    if not path or not path.exists():
        if name in built_in():
            raise InputError(f"{name} is built in. Only your own operators can be removed.")
        advice = suggest_names(name, "List it with: opwright library")
        raise InputError(f"Your library has no {show(name, 80)}. {advice}")
    try:
        path.unlink()
        notes_path(path).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot remove {path}: {error.strerror}. Mend that.") from None


def _read(file: Path) -> Reference:
    if file.stem in built_in():
        raise InputError(f"A built-in operator has that name. Rename {file} and its notes.")
    if not library_path(file.stem):
        raise InputError(f"Give {file} a name of {NAME_RULE}.")
    saved = open_operator(file)
    notes, tree = notes_of(saved), syntax.parse(saved.source)
    cls = syntax.operator_class(tree)
    if not tree or not cls:
        raise InputError(f"{file} is not Python, or has no operator class. Mend it, or delete it.")
    # its base may be a class of its own, further up the file
    classes = [node for node in reversed(tree.body) if isinstance(node, ast.ClassDef)]
    base = next(
        name for node in classes for name in syntax.base_names(node) if name in WRITTEN_METHODS
    )
    if base == "TableOperator":
        base = "StreamOperator"
    summary = (ast.get_docstring(cls) or notes.target).partition("\n\n")[0]
    description = cut(" ".join(summary.split()), 300)
    categories = [_CATEGORY_OF_BASE.get(base, "mapper"), notes.category]
    return Reference(
        name=file.stem,
        base=base,
        description=description,
        source=with_defaults(saved.source, notes.options),
        description_zh=description if notes.language == "zh" else "",
        categories=[category for category in CATEGORIES[1:] if category in categories],
        requests=[encodable(notes.target) or description],
        requests_zh=[],
        examples=[example.model_dump() for example in notes.examples],
        path=file,
        files=tuple(notes.files),
    )


def _open_or_none(path: Path) -> SavedOperator | None:
    try:
        return open_operator(path)
    except InputError:
        return None


def _is_same(there: SavedOperator, code: str, notes: Notes) -> bool:
    files = {name: file.resolve() for name, file in notes.files.items()}
    same_code = syntax.fingerprint(there.source) == syntax.fingerprint(code)
    return same_code and (there.options, there.file_paths) == (notes.options, files)


def _create_if_absent(path: Path) -> bool:
    """Creating the file settles which of two commands that run at once gets the name."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        if isinstance(error, FileExistsError) and path.parent.is_dir():
            return False
        raise InputError(f"Cannot write {path}: {error.strerror}. Mend that.") from None
    return True


def _name_from(code: str) -> str:
    cls = syntax.operator_in(code)
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z][a-z\d]*", cls.name if cls else "")
    return "_".join(words).lower()[:60] or "operator"
