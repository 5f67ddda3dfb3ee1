from pathlib import Path

import pytest

from tests.jobs.shop import AMOUNT, CUSTOMERS, JOB, ORDERS, PAID, TOTAL


@pytest.fixture
def shop():
    """A job that reads amounts, keeps paid orders, drops repeats and adds up by customer."""
    Path("steps").mkdir()
    for name, text in {
        "orders.csv": ORDERS,
        "customers.csv": CUSTOMERS,
        "job.yaml": JOB,
        "steps/amount.py": AMOUNT,
        "steps/paid.py": PAID,
        "steps/total.py": TOTAL,
    }.items():
        Path(name).write_text(text)
