"""What other programs keep in a dataset's folder besides its rows."""

from collections.abc import Iterable
from pathlib import Path

from opwright.errors import InputError

# of Hugging Face, Frictionless, Kaggle and Croissant; then CSV on the Web
_DESCRIPTIONS = (
    *("dataset_info.json", "dataset_infos.json", "dataset_dict.json"),
    *("datapackage.json", "dataset-metadata.json", "croissant.json"),
)
_CSV_DESCRIPTION = "csv-metadata.json"
# where Spark and Hadoop keep the parts that a job has not finished
_UNFINISHED = "_temporary"
# only the log says which of such a table's files and rows are current
_LOGS = {
    "_delta_log": "Delta Lake",
    ".hoodie": "Hudi",
    "metadata/[v0-9]*[0-9a-f].metadata.json": "Iceberg",
}


def is_bookkeeping(file: Path, given: Path) -> bool:
    """`given` is the folder or the glob that led to it."""
    if file.name in _DESCRIPTIONS or file.name.endswith(_CSV_DESCRIPTION):
        return True
    if file.name == "state.json":
        return file.with_name("dataset_info.json").exists()
    return _UNFINISHED in file.parts and _UNFINISHED not in given.parts


def require_no_table_log(files: Iterable[Path]) -> None:
    parents = {parent.resolve() for parent in {file.parent for file in files}}
    for folder in sorted({above for parent in parents for above in (parent, *parent.parents)}):
        for pattern, kind in _LOGS.items():
            if any(folder.glob(pattern)):
                raise InputError(
                    f"{folder} is a table of {kind}, whose files also hold rows that were deleted "
                    "or replaced. Export the table to Parquet with a program that reads its log, "
                    "or name single files."
                )
