"""Imports litellm as late, as cheaply and with as few side effects as it allows."""

import gc
import os
import warnings
from functools import cache
from types import ModuleType


@cache
def load_litellm() -> ModuleType:
    """Importing takes seconds, so it waits until a model is really called."""
    # otherwise the import downloads a price list, and a call to Anthropic a list of headers
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    # litellm pauses the collector for its import only in a process with one thread
    collecting, variables = gc.isenabled(), set(os.environ)
    gc.disable()
    try:
        import litellm

        # its million objects go straight to the oldest generation, which saves two walks over
        # them. not where a host has frozen objects, since those would thaw too
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
    finally:
        if collecting:
            gc.enable()
        # the import reads a .env file, which must not change our model or limits in mid-run
        for name in set(os.environ) - variables:
            if name.startswith(("OPWRIGHT_", "DF_")):
                del os.environ[name]
    # otherwise every error prints advice on stdout
    litellm.suppress_debug_info = True
    # older releases set this off with every reply, over a type of their own
    warnings.filterwarnings("ignore", "(?s)Pydantic serializer warnings.*`StreamingChoices`")
    return litellm
