import json
import os

import pytest
from hypothesis import HealthCheck, settings

import opwright
from opwright.cli.main import main
from opwright.sandbox.preflight import confinement_problem
from tests.helpers import ROWS
from tests.scripted import ScriptedModel

# otherwise importing litellm downloads a price list, and reads a developer's .env
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("OPWRIGHT_", "DF_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPWRIGHT_HOME", str(tmp_path / "opwright-home"))
    # a test that forgets its scripted model must fail, not download the embedded one
    monkeypatch.setenv("OPWRIGHT_MODEL", "local//no/model/in/tests")
    if confinement_problem():
        monkeypatch.setenv("OPWRIGHT_ALLOW_UNCONFINED", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(monkeypatch, clean_environment):
    server = ScriptedModel()
    monkeypatch.setenv("OPWRIGHT_MODEL", "scripted-7b")
    monkeypatch.setenv("OPWRIGHT_API_BASE", server.url)
    yield server
    server.close()


@pytest.fixture
def check(tmp_path):
    def check_source(source, data=ROWS, **options):
        path = tmp_path / "op.py"
        path.write_text(source, encoding="utf-8")
        return opwright.check(path, data, **options)

    return check_source


class Finished:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """The command line in this process, which saves importing litellm for every test."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capsys.readouterr())

    return run
