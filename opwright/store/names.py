"""The names that stand for library operators, and where the user's own are kept."""

import re
from pathlib import Path

from opwright.library.builtin import built_in
from opwright.storage import home

NAME_RULE = "up to 60 lower-case letters, digits and underscores, starting with a letter"


def library_folder() -> Path:
    return home().absolute() / "library"


def library_path(name: str) -> Path | None:
    """Where the user's operator of this name would be; None if it breaks the rule for names."""
    return library_folder() / f"{name}.py" if re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name) else None


def is_library_name(name: str) -> bool:
    own = library_path(name)
    return name in built_in() or bool(own and own.is_file())


def suggest_names(name: str, otherwise: str = "Check the path.") -> str:
    import difflib

    own = (file.stem for file in library_folder().glob("*.py") if library_path(file.stem))
    near = difflib.get_close_matches(name, {*built_in(), *own}, 3)
    return f"The library has {', '.join(near)}." if near else otherwise
