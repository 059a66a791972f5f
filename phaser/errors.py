"""Bad data and faults in a program are different exceptions."""

import sys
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
# Django's words for a mistake in the program.
_DJANGO_FAULTS = ("ImproperlyConfigured", "AppRegistryNotReady", "FieldError", "FieldDoesNotExist")
# libpq's status for a transaction in which a statement has failed.
_IN_ERROR = 3
_BROKEN = (
    "This left the surrounding database transaction unusable, so the run cannot go on. To reject "
    "just the row, put the query in a `with transaction.atomic():` block of its own."
)


def is_fault(error: BaseException) -> bool:
    """Whether `error` is about the program or its surroundings rather than a row.

    So is any error that has spoilt the caller's database transaction; it gets a note that says so.
    """
    if isinstance(error, _FAULTS) or _is_djangos(error, *_DJANGO_FAULTS):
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
    if not _transaction_is_broken():
        return False
    if _BROKEN not in getattr(error, "__notes__", ()):
        error.add_note(_BROKEN)
    return True


def _is_djangos(error: BaseException, *names: str) -> bool:
    # A program that has not imported these cannot have raised one.
    module = sys.modules.get("django.core.exceptions")
    return module is not None and isinstance(error, tuple(getattr(module, n) for n in names))


def _transaction_is_broken() -> bool:
    """Whether Django is in a transaction that can now only roll back, and would do so silently."""
    db = sys.modules.get("django.db")
    if db is None or not sys.modules["django.conf"].settings.configured:
        return False
    for wrapper in db.connections.all(initialized_only=True):
        info = getattr(wrapper.connection, "info", None)
        if wrapper.needs_rollback or getattr(info, "transaction_status", None) == _IN_ERROR:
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
        inner: object = error.message
        return describe(inner) if isinstance(inner, BaseException) else str(inner)
    if _is_djangos(error, "ValidationError"):
        return _validation_messages(error)
    if (type(error) is Exception or _is_djangos(error, "ObjectDoesNotExist")) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _validation_messages(error: Any) -> str:
    """As text, a Django `ValidationError` is the repr of a list or a dict."""
    by_field = getattr(error, "message_dict", None) or {"__all__": error.messages}
    return " ".join(
        str(message) if field == "__all__" else f"{field}: {message}"
        for field, messages in by_field.items()
        for message in messages
    )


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
