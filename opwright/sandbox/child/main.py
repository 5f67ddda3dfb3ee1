"""The worker's life: confine, load, then run rows until the parent goes away."""

import mmap
import os
import sys
import threading
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import cast

from opwright.operators.bases import Operator
from opwright.operators.contract import bound_method
from opwright.operators.loading import base_of, build
from opwright.operators.partitions import has_links, partition_fields
from opwright.operators.side_tables import SideTables, chunks_in
from opwright.sandbox import channel
from opwright.sandbox.child.codec import decode
from opwright.sandbox.child.confine import confine
from opwright.sandbox.child.faults import FILENAME, fault_from
from opwright.sandbox.child.link import Link, ParentServing
from opwright.sandbox.child.proof import unproved
from opwright.sandbox.child.rows import OnLines, row_loop, run_ahead, run_rows
from opwright.sandbox.child.stream import StreamRun


def serve(parent: int, bait: Path, port: int, descriptors: tuple[int, ...]) -> None:
    commands, answers, replies, file, progress = descriptors
    link = Link(commands, replies, file)
    slots = memoryview(mmap.mmap(progress, channel.SLOTS.size)).cast("q")
    serving = ParentServing(link, answers, slots)
    os.close(progress)
    # stacks count against the address space, and the default is 8 MB each
    threading.stack_size(2 << 20)

    settings, _ = link.receive()
    assert isinstance(settings, channel.Confine)
    link.send(channel.Confined(confine(settings, parent) or unproved(bait, port)))

    load, options = link.receive()
    assert isinstance(load, channel.Load)

    tables = None
    if load.tables is not None:
        given = load.tables.items()
        tables = SideTables(
            {n: partial(chunks_in, t) if isinstance(t, int) else t for n, t in given}
        )

    def fresh_operator() -> Operator:
        return build(load.source, FILENAME, decode(options), serving, tables)

    try:
        operator = fresh_operator()
        base = cast(channel.Base, base_of(operator))
        method = bound_method(operator, base)
        loaded = channel.Loaded(base, partition_fields(operator), has_links(operator))
    except BaseException as error:
        link.send(channel.Failed(fault_from(error)))
        sys.exit(1)
    link.send(loaded)

    loop, used = row_loop(method, base), False
    while True:
        command, body = link.receive()
        if isinstance(command, channel.Rows):
            lines = BytesIO(body).readlines() if command.threads > 1 else []
            threads = min(command.threads, len(lines))
            serving.one_row_at_a_time = threads <= 1
            ready = run_ahead(loop, lines, threads, slots, serving.thread) if threads > 1 else loop
            run_rows(link, ready, body, slots, threads <= 1 and not isinstance(method, OnLines))
            continue
        assert isinstance(command, channel.Stream)
        serving.in_stream = True
        try:
            # a stream may keep state anywhere, its module included, so each run gets a new one
            StreamRun(link, slots, command).run(fresh_operator() if used else operator)
        except BaseException as error:
            link.send(channel.Failed(fault_from(error, slots[0] - 1)))
        slots[0], used = 0, True
