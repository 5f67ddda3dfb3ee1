"""opwright save"""

import argparse
import sys
from pathlib import Path

from opwright.datagenflow.exported_records import save_record
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("export", type=Path, metavar="EXPORT", help="the file from Export All")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a .py to write")
    parser.add_argument("--id", type=int, metavar="N", help="the record, if there are several")


def run(arguments: argparse.Namespace) -> int:
    chosen, record = save_record(arguments.export, arguments.id, arguments.out)
    print(printable(f"Record {chosen}\nSaved as {arguments.out}, with its notes."))
    for warning in record.cautions():
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    return 0
