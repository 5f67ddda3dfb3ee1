"""Chooses between 8-bit and 4-bit weights, by what this CPU can run at a usable speed."""

import json
from importlib.metadata import version
from pathlib import Path

from opwright.storage import home
from opwright.text import digest

_CPU_INFO = Path("/proc/cpuinfo")


def four_bit_store(folder: Path) -> Path | None:
    """Where this model's 4-bit weights are kept, or None when it runs at 8 bits.

    The runtime's 8-bit kernels need VNNI. With AVX2 alone they read a prompt about seven times
    slower than its Q4K kernels, which in turn need widths that are multiples of 256.
    """
    flags = _CPU_INFO.read_text().split() if _CPU_INFO.exists() else []
    width = json.loads((folder / "config.json").read_bytes()).get("hidden_size", 1)
    if "avx2" not in flags or {"avx512_vnni", "avx_vnni"} & set(flags) or width % 256:
        return None
    weights = [(f.resolve(), f.stat().st_mtime_ns) for f in sorted(folder.glob("*.safetensors"))]
    return home() / "models" / f"q4k-{version('mistralrs')}-{digest(weights)[:12]}"
