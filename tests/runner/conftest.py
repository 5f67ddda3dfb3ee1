import pytest

from tests.helpers import operator


@pytest.fixture
def op(tmp_path, clean_environment):
    def save(name, method, body, top=""):
        (tmp_path / f"{name}.py").write_text(operator(method, body, top))
        return f"{name}.py"

    return save
