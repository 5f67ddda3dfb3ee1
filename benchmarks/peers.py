"""The same work in other tools, run by a Python that has them. TOOL INPUT OUTPUT_FOLDER"""

import importlib
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any


def dataflow(source: Path, folder: Path) -> None:
    storage = importlib.import_module("dataflow.utils.storage").FileStorage(
        str(source), cache_path=str(folder), file_name_prefix="out", cache_type="jsonl"
    )
    step = storage.step()
    frame = step.read("dataframe")
    frame["n"] = frame["text"].str.len()
    step.write(frame)


def _measure(documents: Iterator[Any], rank: int = 0, world_size: int = 1) -> Iterator[Any]:
    for document in documents:
        document.metadata["n"] = len(document.text)
        yield document


def datatrove(source: Path, folder: Path, steps: Sequence[Any] = (_measure,)) -> None:
    """One task, since datatrove shares out whole files and this is one file."""
    readers, writers, executor = (
        importlib.import_module(f"datatrove.{name}")
        for name in ("pipeline.readers", "pipeline.writers", "executor")
    )
    reader = readers.JsonlReader(str(source.parent), glob_pattern=source.name)
    pipeline = [reader, *steps, writers.JsonlWriter(str(folder), compression=None)]
    executor.LocalPipelineExecutor(pipeline, logging_dir=str(folder / "logs")).run()


def datatrove_filters(source: Path, folder: Path) -> None:
    """As datatrove's own FineWeb example sets them up."""
    filters = importlib.import_module("datatrove.pipeline.filters")
    writer = importlib.import_module("datatrove.pipeline.writers").JsonlWriter
    options: dict[str, dict[str, bool]] = {
        "GopherRepetitionFilter": {},
        "GopherQualityFilter": {},
        "C4QualityFilter": {"filter_no_terminal_punct": False},
        "FineWebQualityFilter": {},
    }
    steps = [
        getattr(filters, name)(
            exclusion_writer=writer(str(folder / "dropped"), f"{name}.jsonl", compression=None),
            **own,
        )
        for name, own in options.items()
    ]
    datatrove(source, folder, steps)


if __name__ == "__main__":
    shutil.rmtree(sys.argv[3], ignore_errors=True)
    tools: dict[str, Callable[[Path, Path], None]] = {
        tool.__name__: tool for tool in (dataflow, datatrove, datatrove_filters)
    }
    tools[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
