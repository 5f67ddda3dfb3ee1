import os
from pathlib import Path

import pytest

from lib import workflow
from tests.host.hosts import RealHost, StandIn
from tests.host.probes import Probe

# read now, because each test runs in a folder and an environment of its own
CHECKOUT = os.environ.get("DATAGENFLOW_DIR") and Path(os.environ["DATAGENFLOW_DIR"]).resolve()
ENVIRONMENT = dict(os.environ)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    if not CHECKOUT:
        pytest.skip("needs the real DataGenFlow: set DATAGENFLOW_DIR to a checkout with its .venv")
    host = RealHost(CHECKOUT, tmp_path_factory.mktemp("datagenflow"))
    host.start(ENVIRONMENT)
    try:
        host.wait_until_ready()
        yield host
    finally:
        host.stop()


@pytest.fixture
def real(server, model):
    # the endpoint as the host's own example spells it, and a name that litellm does not know
    server.use_model("scripted-7b", f"{model.url}/chat/completions")
    return server


@pytest.fixture
def stand_in(model, monkeypatch, tmp_path):
    known = workflow.block_types() | {"Probe": Probe}
    monkeypatch.setattr(workflow, "block_types", lambda: known)
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path / "data"))
    return StandIn(tmp_path / "data")


@pytest.fixture(params=["stand_in", "real"])
def host(request):
    return request.getfixturevalue(request.param)
