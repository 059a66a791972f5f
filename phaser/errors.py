"""Bad data and faults in a program are different exceptions."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any


class PhaserError(Exception):
    """phaser was used wrongly. No error policy hides this."""


class MissingExtraError(PhaserError, ImportError):
    """A feature needs one of the package's extras."""


class DataException(Exception):
    """Something is wrong with the data. A failed run raises this with `result` set."""

    def __init__(self, message: str = "", row: Any = None, *, code: str = "raised") -> None:
        super().__init__(message)
        self.message = message
        self.row = row
        self.code = code
        # What is wrong with a cell, without the column and value that `message` may add.
        self.remark: str | None = None
        self.result: Any = None


class DataErrorException(DataException):
    """A bad row, handled as the error policy says."""


class DropRowException(DataException):
    """Reject this row and go on, whatever the policy."""


class WarningException(DataException):
    """Report this row and keep it, whatever the policy."""


class TableError(DataErrorException):
    """A problem with a whole table or file, which fails the run under every policy."""

    def __init__(
        self, message: str, *, code: str, column: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message, code=code)
        self.column = column
        self.line = line


_FAULTS = (PhaserError, OSError, MemoryError, ImportError, NameError)

# Drivers share no base class, but PEP 249 fixes these names, and Django and SQLAlchemy keep them.
_OUTAGES = {
    "DatabaseError", "InterfaceError", "InternalError", "NotSupportedError", "OperationalError",
    "ProgrammingError", "DisconnectionError", "ConnectionFailure", "ConnectionDoesNotExist",
    "SynchronousOnlyOperation",
}  # fmt: skip
_ABOUT_THE_ROW = {"DataError", "IntegrityError"}
_NETWORK = {"ConnectionError", "TimeoutError", "TransportError"}


def is_fault(error: BaseException) -> bool:
    """Whether `error` is about the program or its surroundings rather than a row."""
    if isinstance(error, _FAULTS):
        return True
    if isinstance(error, BaseExceptionGroup) and any(map(is_fault, error.exceptions)):
        return True
    for link in _chain(error):
        names = {kind.__name__ for kind in type(link).__mro__}
        if names & _OUTAGES and not names & _ABOUT_THE_ROW:
            return True
        # A step may judge a row by a dead link, but only by saying so with a DataException.
        if names & _NETWORK and not isinstance(error, DataException):
            return True
    return False


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def describe(error: BaseException) -> str:
    """An exception's words, with its class where that adds meaning."""
    if isinstance(error, DataException):
        return str(error.message)
    if type(error) is Exception and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def listing(names: Iterable[object], most: int = 30) -> str:
    """Names as quoted text for a message, cut short when there are many."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return (", ".join(shown[:most]) or "none") + rest


def suggestion(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    by_folded = {other.casefold(): other for other in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" The nearest is {by_folded[nearest[0]]!r}." if nearest else ""
