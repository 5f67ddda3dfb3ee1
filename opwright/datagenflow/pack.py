"""Where the pack's files are, and how the stand-in host is put under them."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

EMBEDDED = Path(__file__).parent / "embedded"


def pack_folder() -> Path:
    """The pack's `lib`: inside an installed package, or beside it in a checkout."""
    installed = Path(__file__).parent / "pack" / "lib"
    return installed if installed.is_dir() else Path(__file__).parents[2] / "lib"


def activate_stand_in() -> None:
    """Takes over the names `lib` and `app`, so only a process of our own may call this."""
    # a regular `lib` package anywhere on the path would beat a namespace, so the path is explicit
    spec = ModuleSpec("lib", None, is_package=True)
    spec.submodule_search_locations = [str(pack_folder()), str(EMBEDDED / "lib")]
    sys.modules["lib"] = module_from_spec(spec)
    sys.path.insert(0, str(EMBEDDED))
