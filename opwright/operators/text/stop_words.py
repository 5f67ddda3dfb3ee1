"""The everyday words of about forty languages."""

from collections.abc import Sequence

import stopwords


def stop_words(languages: Sequence[str]) -> list[str]:
    known, words = stopwords.LANGUAGE_MAPPING, list[str]()
    for language in [languages] if isinstance(languages, str) else languages:
        if language not in known:
            raise ValueError(
                f"There are no stop words for {language!r}. Give your own as words, or choose "
                f"from: {', '.join(sorted(known))}"
            )
        words += filter(None, stopwords.get_stopwords(language))
    return words
