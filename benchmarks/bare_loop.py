"""The baseline for `apply`: one core, orjson, no sandbox. KIND INPUT OUTPUT"""

import sys

import orjson


def main(kind: str, source: str, target: str) -> None:
    with open(source, "rb") as lines, open(target, "wb") as out:  # noqa: PTH123
        if kind == "map":
            for line in lines:
                row = orjson.loads(line)
                row["n"] = len(row["text"])
                out.write(orjson.dumps(row) + b"\n")
        else:
            for line in lines:
                row = orjson.loads(line)
                if len(row["text"]) >= 200:
                    out.write(orjson.dumps(row) + b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
