"""Parsing the command line, and turning outcomes into exit codes."""

import argparse
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from threading import current_thread, main_thread

from phaser.cli import commands
from phaser.cli.read_options import as_flags
from phaser.errors import DataException, PhaserError
from phaser.pipeline.problems import printable
from phaser.version import VERSION

BAD_DATA, BAD_USAGE, INTERRUPTED = 1, 2, 130


def build_parser(wanted: str | None = None) -> argparse.ArgumentParser:
    """If `wanted` is a command, the others are not imported."""
    parser = argparse.ArgumentParser(
        prog="phaser",
        description="Run batch data pipelines.",
        epilog="Exits 0 on success, 1 for bad data, 2 for bad usage or a fault.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"phaser {VERSION}")
    parsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else sorted(names, key=lambda name: name != "run"):
        module = import_module(f"{commands.__name__}.{name}")
        command = parsers.add_parser(
            name, help=module.HELP, description=module.HELP, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


def _parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """The arguments that phaser knows, and the rest, with `--NAME PATH` as `--NAME=PATH`."""
    parser = build_parser(next(iter(words), None))
    _, others = parser.parse_known_args(words)
    # Left apart, the path after an unknown option would be taken for the next argument.
    for flag in (word for word in others if word.startswith("--") and "=" not in word):
        at = words.index(flag)
        if at + 1 < len(words) and not words[at + 1].startswith("--"):
            words[at : at + 2] = [f"{flag}={words[at + 1]}"]
    return parser.parse_known_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    arguments, others = _parse(sys.argv[1:] if argv is None else list(argv))
    try:
        with _stoppable():
            return 0 if arguments.execute(arguments, others) else BAD_DATA
    except KeyboardInterrupt:
        _complain("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, `head` say, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BAD_USAGE
    except Exception as error:
        if isinstance(error, PhaserError | OSError | DataException) and not _through_user_code(
            error
        ):
            _complain(" ".join([str(error), *getattr(error, "__notes__", [])]))
        else:
            lines = "".join(traceback.format_exception(error)).splitlines()
            print(*map(printable, lines), sep="\n", file=sys.stderr)
        return BAD_USAGE


@contextmanager
def _stoppable() -> Iterator[None]:
    """A scheduler's SIGTERM acts as Ctrl-C does, so that the run is recorded and tidied."""
    if current_thread() is not main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _through_user_code(error: BaseException) -> bool:
    """Whether the traceback would show the user a line of their own."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if (
            package not in ("phaser", "polars", "filelock")
            and package not in sys.stdlib_module_names
        ):
            return True
    return False


def _complain(message: str) -> None:
    print(f"phaser: {as_flags(printable(message))}", file=sys.stderr)
