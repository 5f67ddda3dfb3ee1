from tests.runner.conftest import op  # noqa: F401
