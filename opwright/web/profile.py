"""What each field of a file holds: its shapes, its nulls and its commonest values."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from opwright.data import shapes
from opwright.data.readers import Record, Unreadable
from opwright.errors import InputError
from opwright.web.dataset import Dataset

MAX_FIELDS = 1000
_BATCH_ROWS, _BATCH_CHARACTERS = 2000, 4 << 20
# a field with more different values than this forgets its rarer ones
_MAX_VALUES, _VALUES_KEPT = 2000, 100
# text with more layouts than this is free text, and a longer value is no label
_MAX_LAYOUTS, _LONGEST_LABEL = 12, 100
_SHOWN = 3
BLANK_KINDS = ("empty text", shapes.PLACEHOLDER, "NaN")


@dataclass(frozen=True)
class FieldSummary:
    kinds: list[tuple[str, int]]
    # a text for each way in which it is written, where there are only a few
    layouts: list[tuple[str, int]]
    # rows where it is null or missing
    nulls: int
    # those, and rows where it is empty or a placeholder such as n/a
    blanks: int
    # only values that repeat
    commonest: list[tuple[Any, int]]
    # false when the counts of values may be too low
    is_exact: bool


@dataclass(frozen=True)
class Profile:
    rows: int = 0
    unreadable: int = 0
    fields: dict[str, FieldSummary] = field(default_factory=dict)
    is_whole: bool = False
    # why the rest of the file could not be read
    problem: str = ""
    # a sentence on each title, total or footnote that is not read as a row
    left_out: list[str] = field(default_factory=list)
    first_unreadable: Unreadable | None = None


class Profiler:
    """Profiles the first rows at once, and the others in a thread once it is told to go on."""

    def __init__(self, dataset: Dataset) -> None:
        self.profile = Profile()
        self._fields: dict[str, _Field] = defaultdict(_Field)
        self._rows = self._unreadable = 0
        self._stopped = False
        self._left_out: list[str] = []
        self._first_unreadable: Unreadable | None = None
        steps = self._steps(dataset)
        next(steps, None)
        self._rest = threading.Thread(target=list, args=[steps], daemon=True)

    def go_on(self) -> None:
        """Not before the first rows are on show, since the thread slows every request."""
        if self._rest.ident is None:
            self._rest.start()

    def stop(self) -> None:
        self._stopped = True

    def _steps(self, dataset: Dataset) -> Iterator[None]:
        items, size, shown_at = dataset.items(self._left_out.append), 200, 0.0
        try:
            while not self._stopped and (batch := list(islice(items, size))):
                self._add(batch)
                if len(batch) < size:
                    break
                size = max(1, min(_BATCH_ROWS, _BATCH_CHARACTERS // len(repr(batch[-1]))))
                if time.monotonic() - shown_at > 1:
                    self._publish()
                    shown_at = time.monotonic()
                    yield
        except InputError as error:
            self._publish(problem=str(error))
        else:
            self._publish(is_whole=not self._stopped)

    def _add(self, batch: list[Record | Unreadable]) -> None:
        rows = [item.row for item in batch if isinstance(item, Record)]
        self._rows += len(rows)
        self._unreadable += len(batch) - len(rows)
        if self._unreadable and not self._first_unreadable:
            self._first_unreadable = next(item for item in batch if isinstance(item, Unreadable))
        columns: dict[tuple[str, type], list[Any]] = defaultdict(list)
        for row in rows:
            for name, value in row.items():
                columns[name, type(value)].append(value)
        for (name, _), values in columns.items():
            if name in self._fields or len(self._fields) < MAX_FIELDS:
                self._fields[name].add(values)

    def _publish(self, is_whole: bool = False, problem: str = "") -> None:
        fields = {name: known.summary(self._rows) for name, known in self._fields.items()}
        left_out = list(self._left_out)
        self.profile = Profile(
            self._rows,
            self._unreadable,
            fields,
            is_whole,
            problem,
            left_out,
            self._first_unreadable,
        )


class _Field:
    def __init__(self) -> None:
        self._column = shapes.Column()
        self._kinds: Counter[str] = Counter()
        self._layouts: Counter[str] | None = Counter()
        self._first_of_layout: dict[str, str] = {}
        # by type, since 1 equals True
        self._values: dict[type, Counter[Any]] = defaultdict(Counter)
        self._is_exact = True

    def add(self, values: list[Any]) -> None:
        """They are all of one type."""
        kind = type(values[0])
        if values[0] is None:
            return
        self._kinds.update(self._column.examine(values)[0])
        if kind is str:
            self._add_layouts(values)
            values = [text for text in values if len(text) <= _LONGEST_LABEL]
        if kind not in (list, dict):
            self._values[kind].update(values)
            if len(self._values[kind]) > _MAX_VALUES:
                self._values[kind] = Counter(dict(self._values[kind].most_common(_VALUES_KEPT)))
                self._is_exact = False

    def summary(self, rows: int) -> FieldSummary:
        counts = [pair for values in self._values.values() for pair in values.most_common(_SHOWN)]
        counts.sort(key=lambda pair: -pair[1])
        nulls = rows - self._kinds.total()
        # a value that a long file holds twice is chance
        least = 2 if rows < 20 else 3
        return FieldSummary(
            kinds=self._kinds.most_common(),
            layouts=self._ways_of_writing(),
            nulls=nulls,
            blanks=nulls + sum(self._kinds[kind] for kind in BLANK_KINDS),
            commonest=[(value, times) for value, times in counts[:_SHOWN] if times >= least],
            is_exact=self._is_exact,
        )

    def _ways_of_writing(self) -> list[tuple[str, int]]:
        layouts = (self._layouts or Counter()).most_common()
        # the layouts of words are mere punctuation
        if len(layouts) < 2 or not any("9" in layout for layout, _ in layouts):
            return []
        return [(self._first_of_layout[layout], times) for layout, times in layouts]

    def _add_layouts(self, texts: list[str]) -> None:
        if self._layouts is None:
            return
        if max(map(len, texts)) <= _LONGEST_LABEL:
            layouts = shapes.layouts_of(texts)
            self._layouts.update(layouts)
            for layout in self._layouts.keys() - self._first_of_layout.keys():
                self._first_of_layout[layout] = texts[layouts.index(layout)]
            if len(self._layouts) <= _MAX_LAYOUTS:
                return
        self._layouts = None
