"""The flags that are about a job, or about the whole result."""

import argparse


def add_expect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--expect", metavar="FILE", help="the result wanted of all of --data")
    parser.add_argument("--ordered", action="store_true", help="the order of its rows counts too")


def add_step(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument("--step", metavar="STEP", help=f"in a job, by name or number: {summary}")
