"""Puts the pack's files into a DataGenFlow checkout, and takes them out again."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal

import yaml
from pydantic import BaseModel, Field, field_validator

from opwright.authoring.request import MAX_DEBUG_ROUNDS, Request
from opwright.datagenflow.pack import pack_folder
from opwright.errors import InputError
from opwright.storage import is_file, require_writable, write_atomically

MANIFEST = ".opwright-install.json"
FORMAT_VERSION = 1
DEFAULT_ROUNDS = Request().max_debug_rounds

# how many blocks make a repair round in each template
_ROUND_BLOCKS = {
    "operator_write": 2,
    "operator_review": 3,
    "operator_lookup": 2,
    "operator_private": 2,
    "operator_questions": 2,
}


class Manifest(BaseModel):
    version: int = FORMAT_VERSION
    rounds: int = Field(default=DEFAULT_ROUNDS, ge=0, le=MAX_DEBUG_ROUNDS)
    # each file's SHA-256 as it was installed, by its path in the checkout
    files: dict[str, str] = {}
    # those that had to be created
    folders: list[str] = []

    @field_validator("files", "folders")
    @classmethod
    def _inside(cls, names: dict[str, str] | list[str]) -> dict[str, str] | list[str]:
        for name in names:
            if not name.startswith("lib/") or ".." in PurePosixPath(name).parts or "\0" in name:
                raise ValueError(name)
        return names


# `edited` was left as the user has it; so was `outdated`, though the pack's file has changed
Action = Literal["added", "updated", "unchanged", "removed", "edited", "outdated"]
# by the file's path in the checkout
Actions = dict[str, Action]


def install(host: Path, rounds: int | None = None) -> tuple[Actions, int]:
    """Also returns the number of rounds: without `rounds`, that of an earlier install."""
    old = _read_manifest(host)
    rounds = old.rounds if rounds is None else rounds
    wanted = pack_files(rounds)
    hashes = {name: _hash(text.encode()) for name, text in wanted.items()}
    found = {name: _hash_of(host / name) for name in wanted}
    if foreign := [n for n in wanted if n not in old.files and found[n] not in (None, hashes[n])]:
        raise InputError(
            f"{host} already has {', '.join(foreign)}, which Opwright did not put there. "
            "Move that aside and install again. Nothing was changed."
        )
    actions = {name: _plan(found[name], old.files.get(name), hashes[name]) for name in wanted}
    to_write = [name for name, action in actions.items() if action in ("added", "updated")]
    for name in (MANIFEST, *to_write):
        require_writable(host / name)

    missing = {p.as_posix() for n in to_write for p in Path(n).parents if not (host / p).exists()}
    # new files are listed before they exist, so that an interrupted install can still be undone
    manifest = Manifest(
        rounds=rounds,
        files={name: hashes[name] for name in to_write} | old.files,
        folders=sorted({*old.folders, *missing}),
    )
    _save(host, manifest)
    for name in to_write:
        write_atomically(host / name, wanted[name])
    for name, action in actions.items():
        if action not in ("edited", "outdated") and name in manifest.files:
            manifest.files[name] = hashes[name]
    actions |= _remove(host, manifest, [name for name in old.files if name not in wanted])
    _save(host, manifest)
    return actions, rounds


def uninstall(host: Path) -> Actions:
    manifest = _read_manifest(host)
    actions = _remove(host, manifest, list(manifest.files))
    for folder in sorted(manifest.folders, reverse=True):
        with suppress(OSError):
            (host / folder).rmdir()
    if manifest.files:
        _save(host, manifest)
    else:
        _delete(host / MANIFEST)
    return actions


def pack_files(rounds: int) -> dict[str, str]:
    lib = pack_folder()
    files = {
        f"lib/{file.relative_to(lib).as_posix()}": file.read_text(encoding="utf-8")
        for file in sorted(lib.rglob("*"))
        if file.suffix in (".py", ".yaml", ".json")
    }
    if rounds == DEFAULT_ROUNDS:
        return files
    for name, size in _ROUND_BLOCKS.items():
        path = f"lib/templates/{name}.yaml"
        template = yaml.safe_load(files[path])
        blocks = template["blocks"]
        start = [block["type"] for block in blocks].index("DebugRewriter")
        each, last = blocks[start : start + size], blocks[start + size * DEFAULT_ROUNDS :]
        # copies, or the YAML would be written with aliases
        template["blocks"] = json.loads(json.dumps(blocks[:start] + each * rounds + last))
        for seed in template["example_seed"]:
            seed["metadata"]["max_debug_rounds"] = rounds
        files[path] = yaml.safe_dump(template, sort_keys=False)
        seeds = json.dumps(template["example_seed"], indent=2) + "\n"
        files[f"lib/templates/seeds/seed_{name}.json"] = seeds
    return files


def _plan(found: str | None, installed: str | None, wanted: str) -> Action:
    if found is None:
        return "added"
    if found == wanted:
        return "unchanged"
    if found == installed:
        return "updated"
    return "edited" if installed == wanted else "outdated"


def _remove(host: Path, manifest: Manifest, names: list[str]) -> Actions:
    """Drops from the manifest whatever is gone afterwards."""
    actions: Actions = {}
    for name in names:
        path = host / name
        found = _hash_of(path)
        if found not in (None, manifest.files[name]):
            actions[name] = "edited"
            continue
        for file in (path, *path.parent.glob(f"__pycache__/{path.stem}.*.pyc")):
            _delete(file)
        del manifest.files[name]
        if found:
            actions[name] = "removed"
    return actions


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot remove {path}: {error.strerror}. Mend that first.") from None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _hash_of(path: Path) -> str | None:
    """None when nothing is there. A link or a folder is never ours, so it matches no hash."""
    if path.is_symlink() or path.is_dir():
        return "not a file"
    try:
        return _hash(path.read_bytes()) if path.exists() else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Mend that first.") from None


def _read_manifest(host: Path) -> Manifest:
    if not (is_file(host / "app.py") and (host / "lib/blocks").is_dir()):
        raise InputError(
            f"{host} is not a DataGenFlow checkout. Give the folder with app.py and lib/blocks."
        )
    path = host / MANIFEST
    if not path.exists():
        return Manifest()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer Opwright. Upgrade to read it.")
        return Manifest.model_validate(stored)
    except (OSError, ValueError, TypeError, KeyError):
        raise InputError(
            f"{path} is damaged or unreadable. Delete it and the pack's files, and install again."
        ) from None


def _save(host: Path, manifest: Manifest) -> None:
    write_atomically(host / MANIFEST, manifest.model_dump_json(indent=2) + "\n")
