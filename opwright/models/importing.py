"""Imports litellm as late, as cheaply and with as few side effects as it allows."""

import gc
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType


@cache
def load_litellm() -> ModuleType:
    """Importing takes seconds, so it waits until a model is really called."""
    # otherwise the import downloads a price list, and a call to Anthropic a list of headers
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    # litellm pauses the collector for its import only in a process with one thread
    collecting = gc.isenabled()
    gc.disable()
    try:
        with _without_dotenv():
            import litellm

        # its million objects go straight to the oldest generation, which saves two walks over
        # them. not where a host has frozen objects, since those would thaw too
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
    finally:
        if collecting:
            gc.enable()
    # otherwise every error prints advice on stdout
    litellm.suppress_debug_info = True
    # older releases set this off with every reply, over a type of their own
    warnings.filterwarnings("ignore", "(?s)Pydantic serializer warnings.*`StreamingChoices`")
    # a call that Ctrl-C cancels while litellm is making it ready
    warnings.filterwarnings("ignore", "coroutine '.*completion.*' was never awaited")
    return litellm


@contextmanager
def _without_dotenv() -> Iterator[None]:
    """In its default mode litellm exports a `.env` file, whose address would then be sent a key
    from the shell. `variables.py` reads that file, and keeps the two apart."""
    mode = os.environ.get("LITELLM_MODE")
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    try:
        yield
    finally:
        if mode is None:
            del os.environ["LITELLM_MODE"]
        else:
            os.environ["LITELLM_MODE"] = mode
