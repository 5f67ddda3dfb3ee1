"""Reads a pipeline template and its seeds."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from opwright.data.readers import open_text, read_rows
from opwright.datagenflow.pack import pack_folder
from opwright.errors import InputError
from opwright.storage import is_file

MAX_REPETITIONS = 10_000


class BlockEntry(BaseModel):
    type: str
    config: dict[str, Any] = {}


class Template(BaseModel):
    name: str
    blocks: list[BlockEntry] = Field(min_length=1)


class Seed(BaseModel):
    repetitions: int = Field(1, ge=0, le=MAX_REPETITIONS)
    metadata: dict[str, Any]


def read_template(id_or_path: str) -> Template:
    shipped = {file.stem: file for file in (pack_folder() / "templates").glob("*.yaml")}
    path = shipped.get(id_or_path, Path(id_or_path))
    if not is_file(path):
        names = ", ".join(sorted(shipped, reverse=True))
        raise InputError(f"There is no template {id_or_path}. Give a path, or {names}.")
    with open_text(path) as file:
        text = file.read()
    try:
        return Template.model_validate(yaml.safe_load(text))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {_first(error)}. A template has a name and blocks.") from None


def read_seeds(path: Path) -> list[Seed]:
    seeds = []
    for number, row in read_rows(path):
        try:
            seeds.append(Seed.model_validate(row))
        except ValidationError as error:
            raise InputError(
                f"{path}, seed {number}: {_first(error)}. A seed looks like "
                '{"repetitions": 1, "metadata": {"target": "..."}}.'
            ) from None
    if not any(seed.repetitions for seed in seeds):
        raise InputError(f"{path} holds no seeds to run. Add one.")
    return seeds


def _first(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or 'the file'}: {problem['msg'].lower()}"
