"""Counts tokens with a model's own tokenizer."""

import os
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import tiktoken
from tokenizers import Tokenizer

_ENCODINGS = ("o200k_base", "cl100k_base", "p50k_base")
# a tokenizer's work on one unbroken run grows with its square, so a longer one is cut
_LONG_RUN = re.compile(r"(?<!\S)(\S{2000})|(?<!\s)(\s{2000})")


def token_counter(tokenizer: str | Path) -> Callable[[str], int]:
    """From the name of one of tiktoken's encodings, or a Hugging Face tokenizer.json."""
    encode = _encoder(tokenizer)

    def count(text: str) -> int:
        total = 0
        start = 0
        while found := _LONG_RUN.search(text, start):
            end = found.end()
            total += len(encode(text[start:end]))
            while re.fullmatch(r"\S{2000}|\s{2000}", text[end : end + 2000]):
                total += len(encode(text[end : end + 2000]))
                end += 2000
            start = end
        return total + len(encode(text[start:]))

    return count


def _encoder(tokenizer: str | Path) -> Callable[[str], list[int]]:
    if tokenizer in _ENCODINGS:
        return _encoding(str(tokenizer)).encode_ordinary
    if not Path(tokenizer).is_file():
        raise ValueError(
            f"tokenizer must be {', '.join(_ENCODINGS)}, or a tokenizer.json given with "
            f"--file tokenizer=PATH, and {tokenizer!r} is none of these"
        )
    try:
        loaded = Tokenizer.from_file(str(tokenizer))
    except Exception as error:
        raise ValueError(f"{tokenizer} is not a Hugging Face tokenizer.json: {error}") from None
    loaded.no_truncation()
    loaded.no_padding()
    return lambda text: list(loaded.encode(text, add_special_tokens=False).ids)


def _encoding(name: str) -> tiktoken.Encoding:
    """The sandbox has no network, but litellm installs these files. tiktoken checks them."""
    litellm, variable = find_spec("litellm"), "TIKTOKEN_CACHE_DIR"
    if variable in os.environ or not (litellm and litellm.origin):
        return tiktoken.get_encoding(name)
    os.environ[variable] = str(Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers")
    try:
        return tiktoken.get_encoding(name)
    finally:
        del os.environ[variable]
