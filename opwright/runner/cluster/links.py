"""Finds the rows that share a key of `linked_by`, in a shuffle of the keys."""

from typing import Any

import numpy as np

from opwright.runner.cluster.stream_tasks import Held


def by_key(count: int, held: Held) -> dict[int, bytes]:
    """A part's pairs of a key and a position, in `count` shares."""
    assert held.links
    pairs = np.fromfile(held.links, np.int64).reshape(-1, 2) + np.array([0, held.first])
    pairs = pairs[np.argsort(pairs[:, 0] % count)]
    numbers, starts = np.unique(pairs[:, 0] % count, return_index=True)
    shares = (share.tobytes() for share in np.split(pairs, starts[1:]))
    return dict(zip(numbers.tolist(), shares, strict=True))


def pairs_in(model: object, number: int, shares: list[bytes]) -> Any:
    """An array of pairs of positions, in which the rows with one key form a chain."""
    pairs = np.frombuffer(b"".join(shares), np.int64).reshape(-1, 2)
    keys, positions = pairs[np.lexsort((pairs[:, 1], pairs[:, 0]))].T
    is_repeat = keys[1:] == keys[:-1]
    return np.unique(np.stack([positions[:-1][is_repeat], positions[1:][is_repeat]], 1), axis=0)
