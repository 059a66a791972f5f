"""What a table must be."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, Self

from phaser.columns import Column
from phaser.columns.headers import check_distinct
from phaser.contracts import files
from phaser.contracts.arguments import (
    items_of,
    require,
    require_choice,
    require_keys,
    require_text,
)
from phaser.contracts.documents import FilePath, as_yaml, located, plain, without_defaults
from phaser.contracts.schema import Schema, schema_of
from phaser.contracts.step import Step
from phaser.contracts.thresholds import ThresholdsLike, thresholds_of
from phaser.contracts.validation import Validation
from phaser.quality import quality_rules

SIDES: Final = ("source", "target")
MODES: Final = ("warn", "log", "raise")

_METADATA = ("name", "direction", "version", "owner", "consumers", "description", "on_violation")
_KEYS = (*_METADATA, "schema", "steps", "thresholds", "columns", "data_quality")


class Contract:
    """Columns to cast, a schema, steps and quality rules, for any kind of table.

    >>> orders = Contract(
    ...     "orders",
    ...     schema=Schema(id="Int64", total="Float64"),
    ...     steps=[Step("col_vals_gt", columns="total", value=0)],
    ... )
    >>> orders.validate([{"id": 1, "total": 9.5}, {"id": 2, "total": -3.0}]).n_failed()
    {1: 0, 2: 1}
    """

    def __init__(
        self,
        name: str,
        direction: str = "source",
        schema: Schema | Mapping[str, Any] | None = None,
        steps: Sequence[Step] | None = None,
        version: str | None = None,
        owner: str | None = None,
        consumers: str | Sequence[str] | None = None,
        description: str | None = None,
        thresholds: ThresholdsLike | None = None,
        on_violation: str = "warn",
        *,
        columns: Iterable[Column] | None = None,
        quality: Any = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"A contract's name must be text that is not blank, not {name!r}.")
        require_choice("direction", direction, SIDES)
        require_choice("on_violation", on_violation, MODES)
        require_text(version=version, owner=owner, description=description)
        self.name = name
        self.direction = direction
        self.schema = None if schema is None else schema_of(schema)
        self.steps: list[Step] = _list_of("steps", steps, Step)
        self.version = version
        self.owner = owner
        self.consumers = (
            consumers
            if isinstance(consumers, str | None)
            else _list_of("consumers", consumers, str)
        )
        self.description = description
        self.thresholds = thresholds_of(thresholds)
        self.on_violation = on_violation
        self.columns: list[Column] = _list_of("columns", columns, Column)
        check_distinct(self.columns)
        self.quality = quality_rules(quality)

    def all_steps(self) -> list[Step]:
        """The schema as a step, then the steps."""
        return ([Step("col_schema_match", schema=self.schema)] if self.schema else []) + self.steps

    def to_validate(self, data: Any, **read_options: Any) -> Validation:
        """A validation of a table or a file, which runs when `interrogate()` is called."""
        return Validation(self, data, read_options=read_options)

    def validate(self, data: Any, **read_options: Any) -> Validation:
        """Check a table or a file. `on_violation` plays no part; a `Boundary` applies it."""
        return self.to_validate(data, **read_options).interrogate()

    def to_dict(self) -> dict[str, Any]:
        """Plain data, without defaults. Raises `ValueError` for a step that holds code."""
        steps = []
        for number, step in enumerate(self.steps, 1):
            with located(f"Step {number} of contract {self.name!r}"):
                steps.append(step.to_dict())
        data = {key: getattr(self, key) for key in _METADATA} | {
            "schema": self.schema,
            "steps": steps or None,
            "thresholds": self.thresholds,
            "columns": files.columns_to_dicts(self.columns) or None,
            "data_quality": {"rules": [r.to_dict() for r in self.quality]}
            if self.quality
            else None,
        }
        return dict(plain(without_defaults(data, direction="source", on_violation="warn")))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], *, object_name: str | None = None) -> Self:
        """From our own spelling, a JSON Schema contract or ODCS, whose object can be named."""
        require("A contract", data, Mapping, "a mapping")
        if "contract" in data:
            require_keys("The document", data, ["contract"])
            if not (data := data["contract"]):
                raise ValueError("contract is empty. Indent its keys below it.")
        data = files.our_spelling(data, object_name=object_name)
        require_keys("The contract", data, _KEYS)
        given = {key: value for key, value in data.items() if value is not None}
        steps = []
        for index, step in enumerate(items_of("steps", given.get("steps", []))):
            with located(f"steps[{index}]"):
                steps.append(Step.from_dict(step))
        given["steps"] = steps
        return cls(
            given.pop("name", ""),
            columns=files.columns_from_dicts(given.pop("columns", None)),
            quality=given.pop("data_quality", None),
            **given,
        )

    def to_yaml(self, path: FilePath | None = None) -> str:
        """The contract as YAML, which is also written to `path` if there is one."""
        return as_yaml({"contract": self.to_dict()}, path)

    @classmethod
    def from_yaml(cls, path: FilePath, *, object_name: str | None = None) -> Self:
        """`from_dict` for a YAML or JSON file. Nothing in the file is run."""
        data = files.load_yaml(path)
        with located(path):
            return cls.from_dict(data, object_name=object_name)

    def to_odcs(self, path: FilePath | None = None) -> str:
        """`to_yaml` in the Open Data Contract Standard, version 3."""
        return as_yaml(files.to_odcs(self.to_dict()), path)

    def _comparable(self) -> dict[str, Any]:
        return vars(self) | {"columns": [(type(each), _options(each)) for each in self.columns]}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Contract) and self._comparable() == other._comparable()

    def __repr__(self) -> str:
        version = f", version={self.version!r}" if self.version else ""
        return f"Contract({self.name!r}{version}, steps={len(self.steps)})"


def _list_of(name: str, given: Any, kind: type) -> list[Any]:
    expected = f"a list of {'text' if kind is str else kind.__name__}"
    items = [] if given is None else items_of(name, given, expected)
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(f"{name} must be {expected}, but one item is {type(item).__name__}.")
    return items


def _options(column: Column) -> dict[str, Any]:
    return {name: value for name, value in vars(column).items() if not name.startswith("_")}
