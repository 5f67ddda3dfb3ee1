"""The worker's entry point, run as a script: FDS PARENT_PID BAIT_FOLDER BAIT_PORT IMPORT_PATH...

It imports `opwright` from its own location, because putting the folder above on `sys.path`
would, in a checkout, let operators import whatever else lies there.
"""

import gc
import importlib.util
import sys
from pathlib import Path


def boot() -> None:
    # imports make no garbage, and what they do make need never be walked again
    gc.disable()
    descriptors, parent, bait, port, *sys.path[:] = sys.argv[1:]
    package = Path(__file__).parents[2]
    spec = importlib.util.spec_from_file_location("opwright", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["opwright"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["opwright"])

    from opwright.sandbox.child.main import serve

    gc.freeze()
    gc.enable()
    del sys.argv[1:]
    serve(int(parent), Path(bait), int(port), *map(int, descriptors.split(",")))


if __name__ == "__main__":
    boot()
