import json
from collections.abc import Mapping
from pathlib import Path

import jsonschema
import referencing

from opwright import FilterOperator, RejectRow, Row


def validator_of(schema: object) -> jsonschema.protocols.Validator:
    if isinstance(schema, str | Path) and Path(schema).is_file():
        schema = json.loads(Path(schema).read_text(encoding="utf-8-sig"))
    if not isinstance(schema, dict) or not schema:
        raise ValueError("give a JSON Schema: --set schema=JSON, or --file schema=PATH")
    draft = jsonschema.validators.validator_for(schema)
    try:
        draft.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"schema is no JSON Schema: {error.message}") from None
    # with an empty registry, a $ref is never fetched
    return draft(schema, format_checker=draft.FORMAT_CHECKER, registry=referencing.Registry())


class ValidateSchema(FilterOperator):
    """Keep the rows that fit your JSON Schema, and set the others aside with the reason."""

    def __init__(self, schema: Mapping[str, object] | str | Path = "", drop: bool = False) -> None:
        self.schema = schema
        self.drop = drop
        self.validator = validator_of(self.schema)

    def keep(self, row: Row) -> bool:
        # only NaN differs from itself
        values = {key: value if value == value else None for key, value in row.items()}
        error = next(self.validator.iter_errors(values), None)
        if error and not self.drop:
            cause = error.message if len(error.message) < 200 else f"it fails {error.validator}"
            raise RejectRow(f"{error.json_path}: {cause}")
        return error is None


ABOUT = {
    "description_zh": "保留符合 JSON Schema 的行，其余的连同原因单独放置。",
    "categories": ["filter"],
    "requests": [
        'Validate the rows against a JSON Schema, and drop those without an integer "id".',
        "check that records have the required fields and types",
        "enforce a data contract or structure",
    ],
    "requests_zh": [
        "用 JSON Schema 校验每一行，删除 id 不是整数的行。",
        "检查必填字段和结构是否合法",
    ],
    "examples": [
        {
            "options": {
                "schema": {
                    "type": "object",
                    "required": ["id"],
                    "properties": {"id": {"type": "integer"}},
                },
                "drop": True,
            },
            "input": {"id": 7},
            "output": True,
        },
        {
            "options": {
                "schema": {
                    "type": "object",
                    "required": ["id"],
                    "properties": {"id": {"type": "integer"}},
                },
                "drop": True,
            },
            "input": {"id": "七"},
            "output": False,
        },
        {
            "options": {
                "schema": {
                    "type": "object",
                    "required": ["id"],
                    "properties": {"id": {"type": "integer"}},
                }
            },
            "input": {"id": 7},
            "output": True,
        },
    ],
}
