"""The core's ordered types, with exclusive bounds and the like."""

from typing import Any

from phaser.columns import DateColumn, DateTimeColumn, DecimalColumn, FloatColumn, IntColumn
from phaser.columns.typed import TypedColumn
from phaser.contracts.files.types.rules import HasZone, MultipleOf
from phaser.errors import PhaserError
from phaser.rules import MaxValue, MinValue, Rule


class Exclusive(TypedColumn):
    greater_than: Any = None
    less_than: Any = None

    def __init__(
        self, name: str, *, greater_than: Any = None, less_than: Any = None, **options: Any
    ) -> None:
        super().__init__(name, **options)
        self.greater_than = self._bound("greater_than", greater_than)
        self.less_than = self._bound("less_than", less_than)
        self._check_room()

    def _check_room(self) -> None:
        for pair in (
            ("greater_than", "less_than"),
            ("greater_than", "max_value"),
            ("min_value", "less_than"),
        ):
            low, high = (getattr(self, option) for option in pair)
            if low is not None and high is not None and low >= high:
                raise PhaserError(
                    f"Column {self.name!r} has {pair[0]}={low} and {pair[1]}={high}, "
                    "so no value could pass."
                )

    def rules(self) -> list[Rule]:
        bounds = ((MinValue, self.greater_than), (MaxValue, self.less_than))
        strict = [rule(bound, inclusive=False) for rule, bound in bounds if bound is not None]
        return [*super().rules(), *strict]


class _Stepped(Exclusive):
    multiple_of: Any = None

    def __init__(self, name: str, *, multiple_of: Any = None, **options: Any) -> None:
        self.multiple_of = multiple_of
        super().__init__(name, **options)

    def rules(self) -> list[Rule]:
        step = self.multiple_of
        return super().rules() + ([] if step is None else [MultipleOf(step)])


class LimitedIntColumn(_Stepped, IntColumn):
    pass


class LimitedFloatColumn(_Stepped, FloatColumn):
    pass


class LimitedDecimalColumn(_Stepped, DecimalColumn):
    pass


class LimitedDateColumn(Exclusive, DateColumn):
    pass


class LimitedDateTimeColumn(Exclusive, DateTimeColumn):
    def __init__(self, name: str, *, timezone: bool | None = None, **options: Any) -> None:
        self.timezone = timezone
        super().__init__(name, **options)

    def rules(self) -> list[Rule]:
        return super().rules() + ([] if self.timezone is None else [HasZone(self.timezone)])
