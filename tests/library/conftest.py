import warnings

import pytest

import opwright


@pytest.fixture
def run():
    """The rows that an operator gives in this process, and the reasons for those set aside."""

    def run(name, rows, **options):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "row .* was set aside")
            output = opwright.load(name, **options)(rows)
            return list(output), [entry["reason"] for entry in output.rejects]

    return run


@pytest.fixture
def edited(run):
    return lambda name, text, **options: run(name, [{"text": text}], **options)[0][0]["text"]
