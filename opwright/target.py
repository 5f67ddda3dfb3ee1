"""What a request's text must be. Light on imports, since `match` uses it."""

from opwright.errors import InputError

MAX_TARGET_CHARACTERS = 4000


def bounded_target(target: str) -> str:
    if len(target) > MAX_TARGET_CHARACTERS:
        raise InputError(
            f"The request is over {MAX_TARGET_CHARACTERS:,} characters. Shorten it, "
            "and give rows as data or examples."
        )
    return target.strip()


def require_target(target: str) -> None:
    if not target:
        raise InputError(
            'The request (target) is empty. Say what the operator should do: "count the words".'
        )
