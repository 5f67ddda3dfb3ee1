"""The two limits of a filter."""

import math
from typing import Any


def limits(low: Any, high: Any, usual: tuple[float, float]) -> tuple[float, float]:
    """One that is given alone leaves the other side open. With neither, they are `usual`."""
    if low is None and high is None:
        return usual
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if float(low) > float(high):
        raise ValueError(f"Nothing is from {low} to {high}. Give the lower limit as the minimum.")
    return low, high
