"""How often the matcher finds the right operator for a request in a user's words.

Only the tuning half's misses are listed, so that the held-out half stays unseen.
"""

import json
from pathlib import Path

from opwright.library.builtin import built_in
from opwright.library.ranking import rank

REQUESTS = Path(__file__).with_name("matching_requests.jsonl")


def main() -> None:
    cases = [json.loads(line) for line in REQUESTS.read_text(encoding="utf-8").splitlines()]
    for half, held_out in (("tuning", False), ("held-out", True)):
        places = []
        for case in (case for case in cases if case["held_out"] == held_out):
            names = [match.name for match in rank(case["request"], built_in())]
            places.append(names.index(case["operator"]) + 1)
            if places[-1] > 1 and not held_out:
                print(f"  {case['operator']} is #{places[-1]}, {names[0]} #1: {case['request']}")
        for top in (1, 4):
            hits = sum(place <= top for place in places)
            print(f"{half}: top-{top} {hits} of {len(places)} ({hits / len(places):.1%})")


if __name__ == "__main__":
    main()
