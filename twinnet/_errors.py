"""The one error that a user can cause, and the phrases its messages share."""

from collections.abc import Iterable


class TwinnetError(Exception):
    """A mistake in a model, a query, a study or a file. The message says what, where and what to do."""


class LimitError(TwinnetError):
    """A job past one of the stated limits."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return 'Did you mean "x"?' for the known name nearest to `name`, or "" if none is near."""
    import difflib

    folded = {str(candidate).casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    return f'Did you mean "{folded[nearest[0]]}"?' if nearest else ""


def listing(items: Iterable[object], last: str = "and", most: int = 12) -> str:
    """Return "a, b and c", cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def unknown(what: str, name: str, known: Iterable[str]) -> TwinnetError:
    """Return the error for a name that is not among the known ones, with the nearest or else all of them."""
    choices = list(known)
    hint = suggestion(name, choices) or (f"Choose from {listing(choices, 'or')}." if choices else "There are none.")
    return TwinnetError(f'unknown {what} "{name}". {hint}')
