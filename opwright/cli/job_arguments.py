"""The flags that are about a job, or about the whole result."""

import argparse


def add_expect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--expect", metavar="FILE", help="a file with the expected result")
    parser.add_argument(
        "--ordered", action="store_true", help="with --expect, compare row order too"
    )


def add_step(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument("--step", metavar="STEP", help=f"in a job, by name or number: {summary}")
