"""Questions about a whole column, such as whether `1,234` is a little over one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from weakref import ref

import polars as pl

from phaser.errors import TableError
from phaser.table import Origin
from phaser.table.joined_files import FILES, files_in
from phaser.table.names import header_key
from phaser.table.text import text_of
from phaser.table.typed_cells import TypedCell

_GLANCE = 500
# Among a column's conventions: it came from a file that left its decimal mark open.
DOUBTED = "doubted"
# Among a table's conventions: the keys of the columns that had a decimal comma when they were read.
COMMAS = "__phaser_commas__"


class Witness(NamedTuple):
    """A cell that proves something."""

    text: str
    line: int | None

    def __str__(self) -> str:
        return repr(self.text) + (f" on line {self.line}" if self.line else "")


class Survey:
    """Settles a column's convention from all of its cells, once, and only if a cell needs it."""

    def __init__(
        self,
        name: str,
        parts: Sequence[pl.Series],
        numbers: Sequence[pl.Series] = (),
        origin: Origin | None = None,
        embedded: bool = False,
    ) -> None:
        self.name = name
        self.origin = origin or Origin()
        # A custom `cast` may cut the value out of longer text, so look inside cells too.
        self.embedded = embedded
        self.earlier = self.origin.conventions.get(name, {})
        self.had_commas = header_key(name) in self.origin.conventions.get(COMMAS, ())
        if self.earlier.get(DOUBTED):
            self.origin = replace(self.origin, semicolons=True)
        # What was inferred, under the name of the option that would have said so.
        self.inferred: dict[str, Any] = {}
        self._parts = parts
        self._floats: dict[int, pl.Series] = {}
        self._watched: list[ref[pl.Series]] = []
        self._numbers = numbers
        self._answers = dict(self.origin.settled.get(name, {}))

    def settle(
        self,
        question: str,
        answer: Callable[["Survey"], Any],
        at_stake: Callable[["Survey"], Witness | None] | None = None,
    ) -> Any:
        """`at_stake` finds a cell that the answer bears on. Each file that has one must agree."""
        if question not in self._answers:
            try:
                self._answers[question] = (
                    self._agreed(question, answer, at_stake)
                    if at_stake and FILES in self.origin.conventions
                    else answer(self)
                )
            except TableError as error:
                self._answers[question] = error
        if isinstance(found := self._answers[question], TableError):
            raise found.with_traceback(None)
        return found

    def _agreed(
        self,
        question: str,
        answer: Callable[["Survey"], Any],
        at_stake: Callable[["Survey"], Witness | None],
    ) -> Any:
        if not (witness := at_stake(self)):
            return answer(self)
        advice = f"Set the column's {question}=, or read and convert each file in its own step."
        if not (self._numbers and self.origin.conventions[FILES]):
            why = f"{witness} goes by the rest of its file, but which file that is has been lost."
            raise self.ambiguous(witness, f"{why} {advice}")
        found: dict[Any, str] = {}
        for place, alone in self._each_file():
            if witness := at_stake(alone):
                try:
                    found.setdefault(answer(alone), f"{witness} of {place}")
                except TableError as error:
                    error.message = f"In {place}, {error.message}"
                    raise
                if len(found) > 1:
                    why = f"{' and '.join(found.values())} are not spelt the same way."
                    raise self.ambiguous(witness, f"{why} {advice}")
        [self.inferred[question]] = found
        return self.inferred[question]

    def _each_file(self) -> Iterator[tuple[str, "Survey"]]:
        spans = [(numbers.min(), numbers.max()) for numbers in self._numbers]
        for file in files_in(self.origin):
            parts, numbers = [], []
            for index, (low, high) in enumerate(spans):
                if isinstance(low, int) and isinstance(high, int) and file.overlaps(low, high):
                    own = self._numbers[index].is_between(file.first, file.last)
                    parts.append(self._parts[index].filter(own))
                    numbers.append(self._numbers[index].filter(own))
            origin = replace(self.origin, semicolons=file.semicolons, conventions=file.conventions)
            alone = Survey(self.name, parts, numbers, origin, self.embedded)
            alone.had_commas = self.had_commas
            yield file.place, alone

    def first(self, test: Callable[[pl.Series], pl.Series]) -> Witness | None:
        """The first text cell for which `test` is true."""
        for index, text in self._texts():
            # Proof, if there is any, nearly always comes early.
            for stretch in (text.head(_GLANCE), text)[index > 0 or len(text) <= _GLANCE :]:
                if (hits := test(stretch).arg_true()).len():
                    return Witness(stretch[hits[0]], self._line(index, hits[0]))
        return None

    def as_floats(self, text: pl.Series) -> pl.Series:
        """`text` as Polars casts it, kept because a survey and the cast both need it."""
        if id(text) not in self._floats:
            self._floats[id(text)] = text.cast(pl.Float64, strict=False)
            # Text that was loaded from disk must not leave its floats in memory.
            self._watched.append(ref(text, partial(self._floats.pop, id(text))))
        return self._floats[id(text)]

    def ambiguous(self, witness: Witness, why: str) -> TableError:
        return TableError(
            f"{self.name}: {why}", code="ambiguous", column=self.name, line=witness.line
        )

    def _texts(self) -> Iterator[tuple[int, pl.Series]]:
        for index, part in enumerate(self._parts):
            if part.dtype == pl.Object:
                cells = [
                    text_of(cell)
                    if isinstance(cell, str) and not isinstance(cell, TypedCell)
                    else None
                    for cell in part.to_list()
                ]
                yield index, pl.Series(cells, dtype=pl.String)
            elif part.dtype in (pl.String, pl.Categorical, pl.Enum):
                yield index, part if part.dtype == pl.String else part.cast(pl.String)

    def _line(self, index: int, position: int) -> int | None:
        if not self._numbers:
            return None
        line: int | None = self.origin.lines_of(self._numbers[index].slice(position, 1))[0]
        return line
