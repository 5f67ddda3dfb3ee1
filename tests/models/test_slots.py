"""Calls are made ready ahead, yet no more requests are at the service than there are slots."""

import asyncio
import threading
import time

import pytest

from opwright.blocking import wait_for
from opwright.errors import ModelError
from opwright.models import retrying, slots
from opwright.models.chat import configured_chat
from opwright.models.settings import CallSettings
from tests.scripted import failure


class Peak:
    def __init__(self):
        self.now, self.most, self._lock = 0, 0, threading.Lock()

    def __enter__(self):
        with self._lock:
            self.now += 1
            self.most = max(self.most, self.now)

    def __exit__(self, *_):
        with self._lock:
            self.now -= 1


@pytest.fixture
def peaks(model, monkeypatch):
    """Of the calls under way and of the requests at the service, with four slots."""
    monkeypatch.setattr(slots, "_QUICK_SECONDS", 60)
    calls, requests, full = Peak(), Peak(), threading.Barrier(4, timeout=60)

    def answer(prompt):
        with requests:
            full.wait()
            time.sleep(0.1)
        return failure(400) if prompt in ("9", "10") else prompt

    async def ask(chat, four, number):
        async with four.call():
            with calls:
                return await chat.answer(str(number))

    async def ask_all(limits):
        chat, four = configured_chat(None, None, None, False, limits), slots.Slots(4)
        asking = (ask(chat, four, number) for number in range(24))
        return await asyncio.gather(*asking, return_exceptions=True)

    def run(**limits):
        model.fallback = answer
        answers = wait_for(ask_all(CallSettings(**limits)))
        assert [isinstance(answer, ModelError) for answer in answers].count(True) == 2
        return calls.most, requests.most

    return run


def test_a_spare_call_waits_just_before_it_is_sent(peaks):
    calls, requests = peaks()

    assert calls > requests == 4


def test_without_the_hook_there_is_no_spare_call(peaks, monkeypatch):
    monkeypatch.setattr(slots, "_session", lambda loop: None)

    assert peaks() == (4, 4)


def test_under_a_rate_limit_there_is_no_spare_call(peaks):
    assert peaks(rpm=60_000) == (4, 4)


def test_a_call_that_waits_to_try_again_leaves_its_slot(model, monkeypatch):
    """Under --max-cost, it may be waiting for money that a call without a slot has claimed."""
    free = []

    def backoff(*_):
        free.append(not slots._current.get()._requests.locked())
        return 0

    def answer(prompt):
        if not free:
            raise ConnectionError
        return prompt

    async def ask():
        async with slots.Slots(1).call():
            return await configured_chat(None, None, None, may_download=False).answer("hello")

    monkeypatch.setattr(retrying, "backoff", backoff)
    model.fallback = answer

    assert (wait_for(ask()), free) == ("hello", [True])
