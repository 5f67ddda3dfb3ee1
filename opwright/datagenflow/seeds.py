"""From the host's state, which starts as an untrusted seed, to a request and its data."""

import json
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from opwright.authoring.request import Request, make_request
from opwright.blocking import in_daemon_thread
from opwright.data.examples import Answer, Example, read_answers, read_examples
from opwright.data.readers import Data, list_files
from opwright.data.sampling import Sample
from opwright.data.sources import load_sample
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.paths import own_seeds, seed_input, seed_path
from opwright.datagenflow.record import FIELDS as RESULT_FIELDS
from opwright.datagenflow.tables import tables_in
from opwright.errors import InputError
from opwright.helper_process import ExhaustedError, call_in_process
from opwright.sandbox.limits import Limits
from opwright.storage import require_operator_path
from opwright.text import cut, digest

# what a seed may set. The rest of a request, like its limits, is not the seed's to choose
REQUEST_FIELDS = (
    *("target", "examples", "category", "language", "output_path"),
    *("need_debug", "max_debug_rounds", "max_reviews"),
)
_FIELDS = (*REQUEST_FIELDS, "samples", "json_file", "tables", "answers", "private")
# read by the matcher and used by every later block; few, because a sample can be large
SAMPLES = TraceCache(max_entries=8)
_LARGE_FILE_BYTES = 1 << 20


def with_usual_names(seed: dict[str, Any]) -> dict[str, Any]:
    """A seed may also call its fields as the command line and Python do."""
    usual = {"data": "samples" if isinstance(seed.get("data"), list) else "json_file"}
    usual |= {"out": "output_path", "file": "tables", "files": "tables"}
    renamed = dict(seed)
    for name, field in usual.items():
        # any other kind of value is meant for another block
        if not isinstance(seed.get(name), dict if field == "tables" else (str, list)):
            continue
        if field in renamed:
            raise InputError(f"The seed has both {name} and {field}. Give one of them.")
        renamed[field] = renamed.pop(name)
    return renamed


def near_misses(given: Iterable[str], fields: Iterable[str] = _FIELDS) -> dict[str, str]:
    """For each name that is nearly that of a field which the seed lacks, that field."""
    names, known = list(given), [*fields, "data", "out", "files"]
    lacking = [field for field in known if field not in names]
    found = {}
    for name in names:
        if name in (*known, "file", *RESULT_FIELDS):
            continue
        close = get_close_matches(name.lower().replace("-", "_"), lacking, 1, 0.8)
        if close == ["private"]:
            raise InputError(f"The seed has {name}, and so is not private. Name the field private.")
        if close:
            found[name] = close[0]
    return found


def ignored(misses: dict[str, str]) -> list[str]:
    return [f"The seed's {name} was ignored. Did you mean {to}?" for name, to in misses.items()]


def in_short(target: str) -> str:
    return cut(" ".join(target.split()), 200)


def data_in(seed: dict[str, Any]) -> Data | None:
    if "samples" in seed and "json_file" in seed:
        raise InputError("The seed has both samples and json_file. Give one of them.")
    if "json_file" in seed:
        return seed_input("json_file", seed["json_file"])
    if not isinstance(seed.get("samples", []), list):
        raise InputError("samples must be a list of rows. To name a file, use json_file.")
    return seed.get("samples")


def request_in(seed: dict[str, Any], limits: Limits) -> Request:
    examples = seed.get("examples")
    if examples is not None and not isinstance(examples, list):
        examples = seed_input("examples", examples)
    fields = {name: seed.get(name) for name in REQUEST_FIELDS}
    fields |= {"examples": read_examples(examples), "limits": limits, "files": tables_in(seed)}
    if "output_path" in seed:
        path = require_operator_path(seed_path("output_path", seed["output_path"]))
        fields["output_path"] = str(path)
    return make_request(**fields)


def answers_in(seed: dict[str, Any]) -> list[Answer]:
    """Questions with the right `output`, or with `"set_aside": true` in its place."""
    given = seed.get("answers", [])
    if not isinstance(given, list) or not all(isinstance(item, dict) for item in given):
        raise InputError('answers must be a list, like [{"input": {...}, "output": {...}}].')
    return read_answers(given)


def require_storable(seed: dict[str, Any]) -> None:
    """A job's record holds its seed, and one bad record breaks Review for the whole pipeline."""
    for name, value in seed.items():
        try:
            json.dumps({name: value}, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            raise InputError(
                f"The seed's {name} holds NaN, Infinity or half of a surrogate pair, which "
                "DataGenFlow cannot keep in a record. Remove it, or give such rows in a json_file."
            ) from None
        except TypeError:
            # not from a seed file, so another block's affair
            continue


def identity(data: Data | None) -> Any:
    return (str(data), _stamps(data)) if isinstance(data, Path) else data


def _stamps(path: Path) -> list[tuple[str, int, int]]:
    """A file that has gone since it was sampled has none, and reading it will say so."""
    with suppress(OSError, InputError):
        found = [(file.path.resolve(), file.path.stat()) for file in list_files(path)]
        return [(str(name), status.st_mtime_ns, status.st_size) for name, status in found]
    return []


async def sample_of(data: Data | None, examples: list[Example], trace_id: str) -> Sample:
    if isinstance(data, Path) and sum(size for *_, size in _stamps(data)) > _LARGE_FILE_BYTES:
        # the sample depends on the file alone, so executions that name the same one share it
        remember = SAMPLES.memo("", digest(identity(data)))
        return await remember("", lambda: in_daemon_thread(_load_large, data))
    remember = SAMPLES.memo(trace_id, digest(identity(data), examples))
    return await remember("", lambda: in_daemon_thread(load_sample, data, examples))


def _load_large(path: Path) -> Sample:
    if own_seeds.get():
        return load_sample(path, [])
    # in a thread, parsing would hold the interpreter's lock, and with it the whole server
    try:
        return call_in_process(load_sample, path, [])
    except ExhaustedError as error:
        raise InputError(f"Reading {path} failed: {error}. Give a smaller file.") from None
