import pytest

from benchmarks.limited import Bucket, Window, simulate
from opwright.models.throttle import Throttle


@pytest.mark.parametrize(
    "service, says_when",
    [
        (lambda: Bucket(8, 480), False),
        (lambda: Bucket(8, 480), True),
        (lambda: Bucket(20, 20), True),
        (lambda: Bucket(20, 2), False),
        (lambda: Bucket(20, 2), True),
        (lambda: Bucket(10, 1), True),
        (lambda: Window(20, 1), False),
        (lambda: Window(20, 1), True),
        (lambda: Window(0.25, 60), False),
        (lambda: Window(10, 10, fixed=True), True),
    ],
)
def test_a_limit_that_nobody_named_is_learned(service, says_when):
    service, calls = service(), 3000
    seconds, refused = simulate(Throttle(), service, calls, says_when=says_when)

    assert (calls - service.burst) / seconds > 0.9 * service.rate
    assert refused < 0.02 * calls


@pytest.mark.parametrize("given", [{"rpm": 300}, {"tpm": 30_000}])
def test_a_limit_that_was_given_is_used_to_the_full_and_never_passed(given):
    seconds, refused = simulate(Throttle(**given), Window(5, 60), 1000)

    assert (refused, 1000 / seconds > 0.97 * 5) == (0, True)


def test_it_speeds_up_again_when_the_limit_is_lifted():
    throttle, service = Throttle(), Bucket(5, 5)
    slow = service.wait
    service.wait = lambda now: slow(now) if now < 60 else 0
    seconds, _ = simulate(throttle, service, 20_000)

    assert 20_000 / seconds > 8 * service.rate


def test_refusals_of_long_ago_do_not_count_against_a_new_call():
    throttle = Throttle()
    throttle.refused(10, 9, 0)

    assert [throttle.seconds_refused(now) for now in (110, 3600)] == [100, 0]
