import math

from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.numbers import is_missing, read_number

UNITS: list[dict[str, float]] = [
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"g": 1, "kg": 1000, "t": 1e6, "oz": 28.349523125, "lb": 453.59237, "斤": 500},
    {"ml": 0.001, "l": 1, "us_gal": 3.785411784},
    {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "day": 86400},
    {"K": 1, "C": 1, "F": 5 / 9},
]
OFFSETS = {"C": 273.15, "F": 459.67}


class ConvertUnits(MapOperator):
    """Convert a length, mass, volume, time or temperature to another unit."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "value",
        output_key: str = "converted",
        unit: str = "mi",
        to: str = "km",
    ) -> None:
        if not any(unit in kind and to in kind for kind in UNITS):
            kinds = "; ".join(", ".join(kind) for kind in UNITS)
            raise ValueError(f"cannot convert {unit} to {to}. Choose two of one kind: {kinds}")
        self.input_key = input_key
        self.output_key = output_key
        self.unit = unit
        self.to = to
        self.sizes = next(kind for kind in UNITS if self.unit in kind)

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        if is_missing(value):
            return {self.output_key: None}
        if isinstance(value, str):
            # otherwise the K of "300 K" would be a thousand
            value = value.strip().removesuffix(self.unit).removesuffix("°")
        number = float(read_number(value))
        base = (number + OFFSETS.get(self.unit, 0)) * self.sizes[self.unit]
        result = base / self.sizes[self.to] - OFFSETS.get(self.to, 0)
        if not math.isfinite(result):
            raise RejectRow(f"{value!r:.60} is too large to convert")
        return {self.output_key: round(result, 9)}


ABOUT = {
    "description_zh": "把长度、质量、体积、时间或温度换算为另一种单位。",
    "categories": ["mapper"],
    "requests": [
        'Convert "value" from miles to kilometres, in "converted".',
        "imperial to metric",
        "weight in pounds, ounces or kilograms; height in feet, inches or meters",
        "Fahrenheit to Celsius, gallons to liters, seconds to hours; multiply by a factor",
    ],
    "requests_zh": [
        "把 value 从英里换算为公里，放入 converted。",
        "单位换算：磅、斤、千克，英寸、厘米，华氏度、摄氏度",
    ],
    "examples": [
        {"input": {"value": 10}, "output": {"converted": 16.09344}},
        {
            "options": {"unit": "F", "to": "C"},
            "input": {"value": "212"},
            "output": {"converted": 100},
        },
        {
            "options": {"unit": "斤", "to": "kg"},
            "input": {"value": 3},
            "output": {"converted": 1.5},
        },
        {"input": {"value": None}, "output": {"converted": None}},
    ],
}
