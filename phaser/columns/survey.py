"""Questions about a whole column, such as whether `1,234` is a little over one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple
from weakref import ref

import polars as pl

from phaser.errors import TableError
from phaser.table import Origin
from phaser.table.text import text_of
from phaser.table.typed_cells import TypedCell

_GLANCE = 500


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
        # What was inferred, under the name of the option that would have said so.
        self.inferred: dict[str, Any] = {}
        self._parts = parts
        self._floats: dict[int, pl.Series] = {}
        self._watched: list[ref[pl.Series]] = []
        self._numbers = numbers
        self._answers = dict(self.origin.settled.get(name, {}))

    def settle(self, question: str, answer: Callable[["Survey"], Any]) -> Any:
        if question not in self._answers:
            try:
                self._answers[question] = answer(self)
            except TableError as error:
                self._answers[question] = error
        if isinstance(found := self._answers[question], TableError):
            raise found.with_traceback(None)
        return found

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
