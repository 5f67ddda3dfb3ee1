"""opwright clear"""

import argparse

from opwright.pipelines.kept import DEFAULT_SIZE, SIZE_VARIABLE, kept_folder, shrink_to


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"They take at most {SIZE_VARIABLE}, which is {DEFAULT_SIZE} unless set."


def run(arguments: argparse.Namespace) -> int:
    removed, left = shrink_to(0)
    print(f"Deleted {removed / 1e6:,.1f} MB from {kept_folder()}.")
    if left:
        print(f"{left / 1e6:,.1f} MB is in use by a job that is running, and is left.")
    return 0
