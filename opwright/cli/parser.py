"""An argument parser in which a flag that is given twice never loses its first value."""

import argparse
from collections.abc import Iterable
from typing import Any


class Parser(argparse.ArgumentParser):
    """Its commands' parsers are of this class too. A flag that takes several uses `append`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_ShortUsage, **options)
        self.register("action", None, _StoreOnce)
        self.register("action", "store", _StoreOnce)


class _ShortUsage(argparse.HelpFormatter):
    """The usage line has only what is required, so the common flags are on the first screen."""

    def add_usage(
        self,
        usage: str | None,
        actions: Iterable[argparse.Action],
        groups: Any,
        prefix: str | None = None,
    ) -> None:
        given = list(actions)
        shown = [action for action in given if action.required or not action.option_strings]
        if shown != given:
            shown.insert(0, argparse.Action(["options"], dest="", nargs=0))
        super().add_usage(usage, shown, [], prefix)


class _StoreOnce(argparse.Action):
    _stored_in: argparse.Namespace | None = None

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if self._stored_in is namespace and (first := getattr(namespace, self.dest)) != value:
            raise argparse.ArgumentError(
                self, f"it takes one value, but is given {str(first)!r} and {str(value)!r}"
            )
        self._stored_in = namespace
        setattr(namespace, self.dest, value)


class AppendPair(argparse.Action):
    """For NAME=VALUE. `const` lists the destinations that share one set of names."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, pair: Any, flag: str | None = None
    ) -> None:
        for destination in self.const or [self.dest]:
            for earlier in getattr(namespace, destination):
                # by repr, because 1 == True
                if earlier[0] == pair[0] and (
                    destination != self.dest or repr(earlier) != repr(pair)
                ):
                    raise argparse.ArgumentError(self, f"{pair[0]!r} is given two values; keep one")
        setattr(namespace, self.dest, [*getattr(namespace, self.dest), pair])
