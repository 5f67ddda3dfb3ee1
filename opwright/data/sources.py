"""Where the sample comes from: the data, else the examples' inputs, else built-in rows."""

import os
from dataclasses import replace
from pathlib import Path

from opwright.data.examples import Example
from opwright.data.readers import Data, read_rows
from opwright.data.sampling import Sample, choose_sample
from opwright.errors import InputError

_BUILT_IN = Path(__file__).with_name("built_in_rows.jsonl")
_MAX_NOTICES = 12


def load_sample(data: Data | None, examples: list[Example]) -> Sample:
    if data is not None:
        notices: list[str] = []
        sample = choose_sample(read_rows(data, notices.append))
        if not sample.total:
            name = data if isinstance(data, str | os.PathLike) else "The data"
            raise InputError(f"{name} is empty: it holds no rows. Give data with at least one.")
        shown = notices[:_MAX_NOTICES]
        if len(notices) > _MAX_NOTICES:
            shown.append("More was left out, which `apply` lists.")
        return replace(sample, note=" ".join([*shown, sample.note]).strip())
    inputs = [row for example in examples for row in example.rows]
    these = "the examples' inputs" if inputs else "20 built-in raw_content rows"
    note = f"No data was given, so {these} stand in."
    return replace(choose_sample(read_rows(inputs or _BUILT_IN), note), stands_in=True)
