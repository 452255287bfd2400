"""Errors whose message is the whole story, shown without a traceback."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

_LISTED = 200
_NAMED = 5


class InputError(Exception):
    """Something that the user gave cannot be used."""


class DamagedStoreError(Exception):
    """A group of one of our stores has a missing or altered part."""

    def __init__(self, message: str, group: Path) -> None:
        super().__init__(message, group)
        self.group = group

    def __str__(self) -> str:
        return str(self.args[0])


def listing(source: object, problems: list[str]) -> InputError:
    """One error that lists all the problems of one input."""
    if len(problems) == 1:
        return InputError(f"{source}: {problems[0]}")
    more = [f"and {len(problems) - _LISTED} more"] * (len(problems) > _LISTED)
    return InputError("\n  ".join([f"{source} has {len(problems)} problems:", *problems[:_LISTED], *more]))


def refuse_if_any(source: object, problems: Iterable[str]) -> None:
    if found := list(problems):
        raise listing(source, found)


def some_of(names: Iterable[str]) -> str:
    """The first few, quoted, for a message."""
    first = [*islice(names, _NAMED + 1)]
    return ", ".join(map(repr, first[:_NAMED])) + (", …" if len(first) > _NAMED else "")
