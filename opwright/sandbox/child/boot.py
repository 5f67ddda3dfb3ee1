"""The fork server's entry point, and so every worker's. Run as a script: SOCKET IMPORT_PATH...

It imports `opwright` from its own location, because putting the folder above on `sys.path`
would, in a checkout, let operators import whatever else lies there.
"""

import gc
import importlib.util
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path


def boot() -> None:
    # imports make no garbage, and what they do make need never be walked again
    gc.disable()
    requests, *sys.path[:] = sys.argv[1:]
    del sys.argv[1:]
    package = Path(__file__).parents[2]
    spec = importlib.util.spec_from_file_location("opwright", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["opwright"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["opwright"])

    from opwright.sandbox.child.forking import fork_on_request
    from opwright.sandbox.child.main import serve

    # each worker would import these to confine itself, and says why if it cannot
    for name in ("pyseccomp", "landlock"):
        with suppress(Exception):
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    server = os.getpid()
    start = fork_on_request(socket.socket(fileno=int(requests)))
    serve(server, Path(os.fsdecode(start.bait)), start.port, start.channel)


if __name__ == "__main__":
    boot()
