"""Fetches a model's files into the hub's own cache, going on from where a download stopped."""

import fcntl
import re
from pathlib import Path

from opwright.errors import RefusedError
from opwright.storage import checksum

_SHA256 = re.compile("[0-9a-f]{64}")


def blobs_of(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]), "blobs")


def bytes_here(name: str) -> int:
    """Of an earlier download that did not finish."""
    return sum(file.stat().st_size for file in blobs_of(name).glob("*"))


def fetch(name: str, file: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # the hub's client would begin a file anew in each run, but uses a whole one that it finds
    if file.endswith(".safetensors"):
        url = hf_hub_url(name, file)
        about = get_hf_file_metadata(url)
        if _SHA256.fullmatch(about.etag or ""):
            _fetch_blob(url, blobs_of(name) / about.etag, about.size, file)
    return Path(hf_hub_download(name, file))


def _fetch_blob(url: str, blob: Path, size: int, shown_as: str) -> None:
    """A blob is named by its SHA-256."""
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers

    partial = blob.with_suffix(".partial")
    blob.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("a+b") as file:
        # another run may be fetching it
        fcntl.flock(file, fcntl.LOCK_EX)
        if blob.exists():
            partial.unlink(missing_ok=True)
            return
        http_get(
            url,
            file,
            resume_size=file.seek(0, 2),
            headers=build_hf_headers(),
            expected_size=size,
            displayed_filename=shown_as,
        )
        file.flush()
        if checksum(partial) != blob.name:
            partial.unlink()
            raise RefusedError(f"{shown_as} was damaged on its way. Run the command again.")
        partial.rename(blob)
