import inspect
import typing
from abc import ABC, abstractmethod
from typing import Any

from lib.entities.block_execution_context import BlockExecutionContext

_JSON_TYPES = {int: "integer", float: "number", bool: "boolean", dict: "object"}
_HINTS = {
    "enum": "_config_enums",
    "description": "_config_descriptions",
    "format": "_config_formats",
}


class BaseBlock(ABC):
    name = "Base Block"
    description = ""
    category = "general"
    inputs: list[str] = []
    outputs: list[str] = []

    @abstractmethod
    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]: ...

    @classmethod
    def get_required_fields(cls, config: dict[str, Any]) -> list[str]:
        return [] if "*" in cls.inputs else cls.inputs

    @classmethod
    def get_config_schema(cls) -> dict[str, Any]:
        annotations = typing.get_type_hints(cls.__init__)
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        properties: dict[str, dict[str, Any]] = {}
        for parameter in parameters:
            name = parameter.name
            option = properties.setdefault(name, {"type": _json_type(annotations.get(name))})
            if parameter.default is not parameter.empty:
                option["default"] = parameter.default
            for key, attribute in _HINTS.items():
                if name in getattr(cls, attribute, ()):
                    option[key] = getattr(cls, attribute)[name]
            if name in getattr(cls, "_field_references", ()):
                option["isFieldReference"] = True
        required = [name for name, option in properties.items() if "default" not in option]
        return {"type": "object", "properties": properties, "required": required}

    @classmethod
    def get_schema(cls) -> dict[str, Any]:
        names = ("name", "description", "category", "inputs", "outputs")
        return {name: getattr(cls, name) for name in names} | {
            "type": cls.__name__,
            "config_schema": cls.get_config_schema(),
            "is_multiplier": False,
        }


def _json_type(annotation: Any) -> str:
    # like the real host, this sees through Optional[X] but not through `X | None`
    if typing.get_origin(annotation) is typing.Union:
        annotation = next(a for a in typing.get_args(annotation) if a is not type(None))
    origin = typing.get_origin(annotation)
    return "array" if origin is list else _JSON_TYPES.get(origin or annotation, "string")
