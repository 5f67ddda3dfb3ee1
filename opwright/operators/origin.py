"""What a loaded operator was made of, so that it can be made again elsewhere."""

from dataclasses import dataclass
from typing import Any

# the attribute that holds it
ORIGIN = "_opwright_origin"


@dataclass(frozen=True)
class Origin:
    name: str
    source: str
    filename: str
    # with its files, as paths
    arguments: dict[str, Any]
    # its attributes of the same names as its arguments, as they were once it was built
    attributes: dict[str, Any]
    has_own_serving: bool
    is_private: bool

    def arguments_of(self, operator: object) -> dict[str, Any]:
        """With those that have been set on the operator since."""
        now = {name: getattr(operator, name) for name in self.attributes}
        return self.arguments | {k: v for k, v in now.items() if v is not self.attributes[k]}
