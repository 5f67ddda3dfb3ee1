"""The same one-field map in other tools, run by a Python that has them. TOOL INPUT OUTPUT_FOLDER"""

import importlib
import shutil
import sys
from collections.abc import Iterator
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


def datatrove(source: Path, folder: Path) -> None:
    """One task, since datatrove shares out whole files and this is one file."""
    readers, writers, executor = (
        importlib.import_module(f"datatrove.{name}")
        for name in ("pipeline.readers", "pipeline.writers", "executor")
    )
    steps = [
        readers.JsonlReader(str(source.parent), glob_pattern=source.name),
        _measure,
        writers.JsonlWriter(str(folder), compression=None),
    ]
    executor.LocalPipelineExecutor(steps, logging_dir=str(folder / "logs")).run()


if __name__ == "__main__":
    shutil.rmtree(sys.argv[3], ignore_errors=True)
    {"dataflow": dataflow, "datatrove": datatrove}[sys.argv[1]](
        Path(sys.argv[2]), Path(sys.argv[3])
    )
