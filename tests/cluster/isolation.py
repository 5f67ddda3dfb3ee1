from importlib.util import find_spec
from pathlib import Path

import psutil


def why_not_ray() -> str:
    """Why a test or a benchmark may not start Ray here, or nothing."""
    if not find_spec("ray"):
        return "the ray extra is not installed, as .ci/ray does it"
    up = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    if up != ["lo"] or not (Path.home() / "ray_bootstrap_config.yaml").exists():
        return "Ray would reach for the network outside .ci/isolated, where .ci/ray runs it"
    return ""
