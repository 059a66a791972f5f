import functools
import inspect
from dataclasses import dataclass
from typing import Annotated, Any, Optional, Protocol, TypedDict

import pandas as pd
import polars as pl
import pytest

from phaser.graph import Graph, Inject, Project, Strict, Transform, transform


@dataclass
class Point:
    x: int


class Special(Point): ...


class Sender(Protocol):
    def send(self): ...


class Options(TypedDict):
    x: int


@pytest.mark.parametrize("decorator", [transform, transform(), transform(side_effect=True)])
def test_name_docstring_and_signature_survive(decorator):
    def note(text: str) -> None:
        """Take a note."""

    decorated = decorator(note)

    assert isinstance(decorated, Transform)
    assert (decorated.__name__, decorated.__doc__) == ("note", "Take a note.")
    assert inspect.signature(decorated) == inspect.signature(note)
    assert decorated("a") is None


@pytest.mark.parametrize(
    "value", [Special(1), pl.DataFrame({"any": [1]}), pl.LazyFrame(), pd.DataFrame()], ids=type
)
def test_instances_and_unmarked_frames_pass_untouched(value):
    kind = Point if isinstance(value, Point) else type(value)

    @transform
    def same(value: Annotated[kind, "a note"]) -> kind:
        return value

    assert same(value) is value
    assert same(value=value) is value
    with pytest.raises(TypeError, match="'same', parameter 'value': found str; expected"):
        same("text")


def test_a_result_of_the_wrong_class_is_refused():
    @transform
    def load() -> Annotated[pl.DataFrame, Strict(Point)]:
        return pd.DataFrame({"x": [1]})

    with pytest.raises(TypeError, match="return value: found pandas DataFrame; expected polars"):
        load()


def test_with_no_return_type_the_result_must_be_none():
    def declared() -> None:
        return 1

    for function in (declared, lambda: 1):
        with pytest.raises(TypeError, match="found int; expected None"):
            transform(function)()
    assert transform(lambda: None)() is None


def test_a_side_effect_must_declare_none():
    def counts() -> int: ...

    def undeclared(): ...

    for function in (counts, undeclared):
        with pytest.raises(TypeError, match="must declare `-> None`"):
            transform(side_effect=True)(function)


@pytest.mark.parametrize(
    "hint",
    [list[str], int | str, Optional[int], Any, Annotated[list[str], Inject()], Sender, Options],  # noqa: UP045
    ids=str,
)
def test_other_annotations_are_refused_at_decoration(hint):
    def takes(value: hint) -> None: ...

    def gives() -> hint: ...

    for function in (takes, gives):
        with pytest.raises(TypeError, match="Use a named class"):
            transform(function)


@pytest.mark.parametrize(
    ("hint", "why"),
    [
        (Annotated[Point, Strict(Point)], "Markers are for"),
        (Annotated[pl.DataFrame, Strict], r"Write Strict\(Model\)"),
        (Annotated[int, Inject], r"Write Inject\(\)"),
        (Annotated[int, Inject(list[int])], "Use a named class"),
        (Annotated[pl.DataFrame, Strict(Point), Project(Point)], "Keep one"),
        ("Nowhere", "cannot be resolved"),
    ],
)
def test_misplaced_markers_are_refused_at_decoration(hint, why):
    def takes(value: hint) -> None: ...

    with pytest.raises(TypeError, match=f"transform 'takes', parameter 'value'.*{why}"):
        transform(takes)


def test_functions_that_cannot_be_transforms():
    async def later() -> None: ...

    def many(*values: int) -> None: ...

    def injects() -> Annotated[int, Inject()]: ...

    for function, why in [
        (later, "ordinary function"),
        (True, "ordinary function"),
        (many, "parameter of its own"),
        (injects, "only for parameters"),
    ]:
        with pytest.raises(TypeError, match=why):
            transform(function)


def test_string_annotations_can_use_local_names():
    @dataclass
    class Inner:
        x: int

    @dataclass
    class Outer:
        inner: "Inner"

    @transform
    def count(frame: "Annotated[pl.DataFrame, Project(Outer)]") -> "int":
        return frame.width

    assert count(pl.DataFrame({"inner": [{"x": 1}], "spare": [1]})) == 1


def test_every_kind_of_parameter_works_in_a_call_and_in_a_graph():
    @transform
    def total(a: int, /, b: float = 2, *, c: Point = None) -> str:
        return f"{a} {b} {c}"

    @transform
    def one() -> int:
        return 1

    graph = Graph()
    graph.add_step(one) >> graph.add_step(total)

    assert total(1) == graph.run()["total"] == "1 2 None"
    with pytest.raises(TypeError, match="'total': missing a required argument: 'a'"):
        total()


def test_a_default_frame_is_held_to_its_marker():
    wide = pl.DataFrame({"x": [1], "y": [2]})

    @transform
    def width(frame: Annotated[pl.DataFrame, Project(Point)] = wide) -> int:
        return frame.width

    assert width() == 1


def test_a_direct_call_passes_dependencies_normally():
    @transform
    def send(point: Annotated[Point, Inject()], sender: Annotated[Sender, Inject(str)]) -> int:
        return point.x

    assert send(Point(3), object()) == 3
    with pytest.raises(TypeError, match="parameter 'point'"):
        send(3, object())


def test_methods_partials_and_callable_objects_can_be_transforms():
    class Scaler:
        factor = 2

        @transform
        def scale(self, n: int) -> int:
            return n * self.factor

        def __call__(self, n: "int", by: int = 2) -> int:
            return n * by

    forms = [Scaler().scale, transform(Scaler()), transform(functools.partial(Scaler(), by=2))]

    assert [form(4) for form in forms] == [8, 8, 8]
    assert [Graph().add_step(form).name for form in forms] == ["scale", "Scaler", "Scaler"]
