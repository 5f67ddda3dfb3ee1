"""Gathers public documents for `web_filters`, as JSON Lines. CORPORA EXTRACTIONS > documents.jsonl

CORPORA is the folder `corpora` of NLTK's data, with reuters, movie_reviews and abc unzipped.
EXTRACTIONS is the folder `output` of scrapinghub/article-extraction-benchmark: what many
extractors made of the same 181 web pages, menus and all.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path


def documents(corpora: Path, extractions: Path) -> Iterator[tuple[str, str]]:
    for name in ("reuters", "movie_reviews"):
        for file in sorted((corpora / name).glob("*/*")):
            yield name, file.read_text(encoding="latin-1")
    for file in sorted((corpora / "abc").glob("*.txt")):
        yield from (("abc", text) for text in file.read_text(encoding="latin-1").split("\n\n"))
    for file in sorted(extractions.glob("*.json")):
        pages = json.loads(file.read_bytes())
        yield from (("web", page["articleBody"]) for page in pages.get("output", pages).values())


if __name__ == "__main__":
    sources = {text: name for name, text in documents(*map(Path, sys.argv[1:])) if text}
    for number, (text, source) in enumerate(sources.items()):
        print(json.dumps({"id": str(number), "source": source, "text": text}))
