import pytest

from opwright.runner.pacing import Pace


def delays(pace, calls, now=100.0):
    return [pace.delay(now) for _ in range(calls)]


def test_the_first_calls_start_at_once():
    assert delays(Pace(16), 16) == [0] * 16


def test_a_bunch_is_spread_over_less_than_the_fastest_call_takes():
    pace = Pace(16)
    for seconds in (0.2, 30):
        pace.took(seconds)
    spread = delays(pace, 17)

    assert spread == sorted(set(spread)) and spread[0] == 0
    assert 0.15 < spread[-1] < 0.2
    assert pace.delay(101.0) == 0


def test_calls_to_a_slow_model_are_held_back_by_no_more_than_their_cpu_time():
    pace = Pace(2)
    pace.took(60)

    assert delays(pace, 2) == pytest.approx([0, 0.015])
