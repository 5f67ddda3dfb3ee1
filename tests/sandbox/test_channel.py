import json
import threading
from concurrent.futures import Future

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright.sandbox import channel
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program, Worker
from tests.helpers import operator

texts = st.text(st.characters(exclude_categories=())) | st.sampled_from(
    ["a\u2028b\u2029\x85", "null"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**80), 2**80) | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
rows = st.dictionaries(texts, values, max_size=4)
messages = st.one_of(
    st.builds(channel.Results, st.lists(st.integers(0, 9)), st.just([])),
    st.builds(channel.Ask, st.integers(0, 99), st.just(-1), st.lists(st.text()), st.text()),
    st.builds(channel.Output, st.just("done")),
)


@given(st.lists(st.tuples(messages, st.binary())), st.integers(1, 50))
def test_frames_arrive_whole_however_the_pipe_splits_them(frames, size):
    data = b"".join(b"".join(channel.frame(*frame)) for frame in frames)
    reader = channel.FrameReader()

    assert [f for i in range(0, len(data), size) for f in reader.feed(data[i : i + size])] == frames


@given(st.binary() | values.map(lambda value: json.dumps(value).encode()))
def test_nonsense_in_a_frame_is_a_channel_error_and_nothing_else(payload):
    with pytest.raises(channel.ChannelError):
        channel.FrameReader().feed(len(payload).to_bytes(4, "big") + bytes(4) + payload)


def test_untouched_fields_keep_their_values_and_places():
    with Worker(Program(operator("map", "return {'added field': 1}")), Limits()) as worker:
        worker.load(server=None)

        @given(st.lists(rows, max_size=5))
        def round_trip(chunk):
            lines = [json.dumps(row) for row in chunk]
            result = worker.run("".join(f"{line}\n" for line in lines).encode(), server=None)
            got = [json.dumps(json.loads(line)) for line in result.lines.split(b"\n")[:-1]]
            assert got == [json.dumps({**json.loads(line), "added field": 1}) for line in lines]

        round_trip()
        line = '{"id":"9007199254740993","zip":"00420","n":18446744073709551617,'
        line += '"s":"a\u2028b","e":1e400'
        result = worker.run(f"{line}}}\n".encode(), server=None)

    assert result.lines.decode() == line + ',"added field":1}\n'


def test_each_row_has_its_own_result_or_fault():
    source = operator("expand", "return [{'i': i} for i in range(row['n'])]")
    with Worker(Program(source), Limits()) as worker:
        worker.load(server=None)
        result = worker.run(b'{"n":2}\n{"n":null}\n{"n":0}\n{"n":1}\n', server=None)

    assert result.counts == [2, 0, 0, 1]
    assert result.lines == b'{"i":0}\n{"i":1}\n{"i":0}\n'
    assert {row: fault.exception for row, fault in result.faults.items()} == {1: "TypeError"}


def test_rows_on_several_threads_wait_at_once_and_get_their_own_answers():
    waiting = []

    def server(question):
        # nothing is answered until all eight have asked, and then the last first
        waiting.append((question.prompt, Future()))
        if len(waiting) == 8:
            for delay, (prompt, future) in enumerate(reversed(waiting)):
                threading.Timer(delay / 100, future.set_result, [prompt * 2]).start()
        return waiting[-1][1]

    source = operator("map", "return {'a': self.llm_serving.generate(row['q'])}")
    with Worker(Program(source), Limits()) as worker:
        worker.load(server)
        result = worker.run(b"".join(b'{"q":"%d"}\n' % i for i in range(8)), server, threads=8)

    assert [json.loads(line)["a"] for line in result.lines.split()] == [f"{i}{i}" for i in range(8)]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("method", ["map", "keep", "expand"])
def test_rows_and_faults_keep_their_places_when_the_results_take_several_frames(method, threads):
    value = {"map": "{}", "keep": "True", "expand": "[row]"}[method]
    source = operator(method, f"1 / (row['n'] % 3); return {value}")
    lines = [b'{"n":%d,"s":"%s"}\n' % (n, b"x" * 2000 * (n < 1500)) for n in range(5000)]
    with Worker(Program(source), Limits()) as worker:
        worker.load(server=None)
        result = worker.run(b"".join(lines), None, threads)

    assert result.lines == b"".join(line for n, line in enumerate(lines) if n % 3)
    assert result.counts == [min(n % 3, 1) for n in range(5000)]
    assert list(result.faults) == list(range(0, 5000, 3))


def test_a_row_is_judged_as_it_was_when_returned_though_a_later_row_changes_a_shared_value():
    body = "s = vars(self).setdefault('s', [0]); s[0] = float(row['x']); return {'s': s}"
    with Worker(Program(operator("map", body)), Limits()) as worker:
        worker.load(server=None)
        result = worker.run(b'{"x":"nan"}\n{"x":1,"y":null}\n{"x":2}\n', server=None)

    assert result.lines == b'{"x":1,"y":null,"s":[1.0]}\n{"x":2,"s":[2.0]}\n'
    assert "holds nan" in result.faults[0].message
