"""An answer or a reference may come with its working."""

import pytest

WORKING = "Tom has 5*6 = <<5*6=30>>30 eggs.\nHe keeps 30-12 = <<30-12=18>>18.\n#### 18"
BOXED = "Halving both sides of $2x = 1$ gives $x = \\boxed{\\frac{1}{2}}$, as required."
ROOTS = "The roots are $\\boxed{1}$ and $\\boxed{4}$."


@pytest.mark.parametrize(
    ("short", "worked", "is_same"),
    [
        ("18", WORKING, True),
        (18.0, "Count them. " * 200 + WORKING, True),
        ("30", WORKING, False),
        ("1200", "600 * 2 = 1200\n#### 1,200", True),
        ("0.5", BOXED, True),
        ("1", BOXED, False),
        ("So the answer is 18.", WORKING, True),
        ("B", "Copper conducts, so the answer is (B).", True),
        ("1, 4", ROOTS, True),
        ("4", ROOTS, False),
    ],
)
def test_the_final_answers_are_compared(run, short, worked, is_same):
    rows = [{"answer": short, "reference": worked}, {"answer": worked, "reference": short}]

    assert run("keep_correct_answers", rows) == (rows * is_same, [])
