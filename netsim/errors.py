"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the mend."""


class PartError(InputError):
    """A policy, warden strategy or channel broke its contract."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The mend for a name that is not among `known`."""
    names = list(known)
    nearest = get_close_matches(word, names, n=1)
    if "," in word:
        return "Give one name at a time, and repeat the option for each; or in a list, put each in quotes."
    if nearest:
        return f"Did you mean {nearest[0]}?"
    if not names:
        return "Remove it, or choose a kind that takes it."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


class PointsFailed(UserWarning):
    """Some points of a sweep failed. The others are in its table."""
