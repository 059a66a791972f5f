"""Context, running, overrides and results."""

from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any

import polars as pl
import pytest

from phaser import Contract
from phaser.graph import (
    BoundInput,
    ContextSource,
    DefaultSource,
    Graph,
    GraphExecutionError,
    GraphOverrideError,
    Inject,
    Project,
    SchemaCoercionError,
    Strict,
    transform,
)


@dataclass
class Loan:
    amount: float


@dataclass
class Rate:
    value: float


class FixedRate(Rate): ...


class Outbox(list): ...


@dataclass
class Settings:
    interest: Rate
    outbox: Outbox


Loans = Annotated[pl.DataFrame, Strict(Loan)]


@transform
def load() -> Loans:
    return pl.DataFrame({"amount": [10.0, 30.0]})


@transform
def total(loans: Loans, rate: Annotated[Rate, Inject()], fee: float = 1.0) -> float:
    return loans["amount"].sum() * rate.value + fee


@transform(side_effect=True)
def send(amount: float, outbox: Annotated[Outbox, Inject()]) -> None:
    outbox.append(amount)


@pytest.fixture
def settings():
    return Settings(Rate(2.0), Outbox())


@pytest.fixture
def graph():
    graph = Graph(Settings)
    graph.add_step(load) >> graph.add_step(total) >> graph.add_step(send)
    return graph


@pytest.mark.parametrize(
    ("context_type", "why"),
    [
        (dict, "Give a dataclass"),
        (Rate(1), "Give a dataclass"),
        (make_dataclass("C", [("a", int), ("b", int)]), "C.a and C.b are both int"),
        *[
            (make_dataclass("C", [("a", hint)]), "C.a has the type .* a named class")
            for hint in (list[str], int | None, Any)
        ],
        (make_dataclass("C", [("a", "Nowhere")]), "cannot be resolved"),
    ],
)
def test_context_types_that_are_refused(context_type, why):
    with pytest.raises(TypeError, match=why):
        Graph(context_type)


def test_injection_goes_by_exact_type_and_never_by_name():
    @dataclass
    class Fixed:
        rate: "FixedRate"

    @transform
    def looked_up(any_name: Annotated[Rate, Inject(FixedRate)]) -> float:
        return any_name.value

    graph = Graph(Fixed)
    graph.add_step(looked_up)

    assert graph.run(Fixed(FixedRate(3.0)))["looked_up"] == 3.0
    with pytest.raises(TypeError, match=r"'total' injects Rate as 'rate'.*has rate: FixedRate"):
        graph.add_step(total)
    with pytest.raises(TypeError, match="the graph has no context"):
        Graph().add_step(total)


def test_the_context_must_be_the_declared_one(graph, settings):
    for run, why in [
        (graph.run, r"got no context. Call run\(Settings"),
        (lambda: graph.run(Rate(1)), "got a context of type Rate"),
        (lambda: Graph().run(settings), "takes none"),
    ]:
        with pytest.raises(TypeError, match=why):
            run()


def test_each_step_runs_once_in_order_until_one_fails():
    ran = []

    def step(name):
        @transform
        def noting(n: int = 0) -> int:
            ran.append(name)
            return 1 // (name != "bad")

        return graph.add_step(noting, name)

    graph = Graph()
    right, left, root = step("right"), step("left"), step("root")
    root >> [left, right]
    assert list(graph.run()) == ran == ["root", "right", "left"]

    ran.clear()
    step("bad"), step("never")
    with pytest.raises(GraphExecutionError, match=r"'bad' failed. ZeroDivisionError") as caught:
        graph.run()

    assert ran == ["root", "right", "left", "bad"]
    assert isinstance(caught.value, RuntimeError)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert (caught.value.step, list(caught.value.result)) == ("bad", ran[:3])


def test_a_broken_marker_is_the_cause_of_the_failure():
    @transform
    def wrong() -> Loans:
        return pl.DataFrame({"amount": [1]})

    graph = Graph()
    graph.add_step(wrong, "first")

    with pytest.raises(GraphExecutionError, match=r"(?s)'first' failed.*found Int64") as caught:
        graph.run()
    assert isinstance(caught.value.__cause__, SchemaCoercionError)


def test_every_unconnected_input_is_reported_before_anything_runs(graph, settings):
    graph.add_step(total, "second"), graph.add_step(send, "third")

    with pytest.raises(GraphExecutionError) as caught:
        graph.run(settings)

    assert "'second' needs loans: polars DataFrame[Loan] (strict)" in str(caught.value)
    assert "'third' needs amount: float" in str(caught.value)
    assert settings.outbox == []


def test_side_effects_can_be_left_out(graph, settings):
    graph.run(settings)
    graph.add_step(send, "unconnected")

    result = graph.run(settings, include_side_effects=False)

    assert settings.outbox == [81.0]
    assert [call.step.name for call in result.step_invocations] == ["load", "total"]
    with pytest.raises(KeyError, match="No step 'send' ran"):
        result.get_step_invocation("send")


def test_an_override_lasts_one_run(graph, settings):
    @transform
    def count(loans: Annotated[pl.DataFrame, Project(Loan)], fee: object = None) -> float:
        return float(loans.height)

    @transform
    def silent(amount: float) -> None: ...

    result = graph.run(settings, transform_overrides={"total": count, "send": silent})
    graph.run(settings)

    call = result.get_step_invocation("total")
    assert (call.output, call.transform, call.step.transform) == (2.0, count, total)
    assert settings.outbox == [81.0]


def renamed(rows: Loans, fee: float = 1.0) -> float: ...
def fewer(loans: Loans) -> float: ...
def lazy(loans: Annotated[pl.LazyFrame, Strict(Loan)], fee: float = 1.0) -> float: ...
def no_default(loans: Loans, fee: float) -> float: ...
def bare(loans, fee: float = 1.0) -> float: ...
def other_output(loans: Loans, fee: float = 1.0) -> int: ...
def no_output(loans: Loans, fee: float = 1.0) -> None: ...
def other_marker() -> Annotated[pl.DataFrame, Project(Loan)]: ...
def with_contract() -> Annotated[pl.DataFrame, Strict(Loan, contract=Contract("c"))]: ...
def more_context(rate: Annotated[Rate, Inject()]) -> Loans: ...


@pytest.mark.parametrize(
    ("name", "replacement", "why"),
    [
        ("totl", total, "no step's name.*The nearest is 'total'"),
        ("total", total.function, "is not a transform"),
        ("total", transform(renamed), "They must be 'loans', 'fee'"),
        ("total", transform(fewer), "They must be 'loans', 'fee'"),
        ("total", transform(lazy), "input 'loans' takes polars LazyFrame"),
        ("total", transform(no_default), "'fee' is not connected"),
        ("total", transform(bare), "'loans' have no annotation"),
        ("total", transform(other_output), "returns int.*float"),
        ("total", transform(no_output), "returns None.*float"),
        ("load", transform(other_marker), r"\(project\).*\(strict\)"),
        ("load", transform(with_contract), "with a contract"),
        ("load", transform(more_context), "'rate' injects Rate"),
    ],
)
def test_overrides_are_refused_up_front(graph, settings, name, replacement, why):
    with pytest.raises(GraphOverrideError, match=why) as caught:
        graph.run(settings, transform_overrides={name: replacement})

    assert isinstance(caught.value, ValueError)
    assert repr(name) in str(caught.value)
    assert settings.outbox == []


def test_an_override_cannot_add_a_side_effect():
    def nothing() -> None: ...

    graph = Graph()
    graph.add_step(transform(nothing))

    with pytest.raises(GraphOverrideError, match="has a side effect"):
        graph.run(transform_overrides={"nothing": transform(nothing, side_effect=True)})


def test_a_result_is_a_read_only_mapping_of_outputs(graph, settings):
    result = graph.run(settings)

    assert isinstance(result, Mapping)
    assert (list(result), len(result), result["total"]) == (["load", "total"], 2, 81.0)
    assert "send" not in result
    with pytest.raises(TypeError):
        result["total"] = 0
    assert Graph().run() == {}


def test_invocations_say_where_each_argument_came_from(graph, settings):
    steps = first, second, third = graph.get_steps_in_execution_order()

    result = graph.run(settings)

    assert result.step_invocations == tuple(map(result.get_step_invocation, steps))
    assert result.get_step_invocation("send").step is third
    inputs = result.get_step_invocation(second).inputs
    assert (inputs["loans"].value is result["load"], inputs["loans"].source) == (True, first)
    assert inputs["rate"] == BoundInput(settings.interest, ContextSource("interest"))
    assert inputs["fee"] == BoundInput(1.0, DefaultSource())


def test_outputs_and_inputs_are_checked_when_fetched(graph, settings):
    _, step, writer = graph.get_steps_in_execution_order()

    result = graph.run(settings)

    assert result.get_output(step) == result.get_output("total", float) == 81.0
    assert result.get_output(writer) is None
    assert result.get_input(step, "fee", float) == result.get_one_input("total", float) == 1.0
    assert result.get_one_input(step, Rate) is settings.interest
    for kind, why, fetch in [
        (TypeError, "Call get_output", lambda: result.get_output("total")),
        (TypeError, "Call get_output", lambda: result.get_output(step, float)),
        (TypeError, "Call get_output", lambda: result.get_output(total)),
        (TypeError, "is float, not int", lambda: result.get_output("total", int)),
        (TypeError, "is float, not int", lambda: result.get_input(step, "fee", int)),
        (KeyError, "nearest is 'total'", lambda: result.get_output("totl", float)),
        (KeyError, "another graph", lambda: result.get_output(Graph().add_step(load))),
        (KeyError, "no parameter 'tip'", lambda: result.get_input(step, "tip", float)),
        (LookupError, "has 0 inputs", lambda: result.get_one_input(step, str)),
        (LookupError, "has 3 inputs", lambda: result.get_one_input(step, object)),
    ]:
        with pytest.raises(kind, match=why):
            fetch()


def test_an_input_is_kept_as_it_was_before_coercion(model):
    both = model(a=int, b=int)

    @transform
    def backwards() -> Annotated[pl.DataFrame, Strict(both)]:
        return pl.DataFrame({"b": [1], "a": [2]})

    @transform
    def first(frame: Annotated[pl.DataFrame, Project(both)]) -> str:
        return frame.columns[0]

    graph = Graph()
    graph.add_step(backwards) >> graph.add_step(first)
    result = graph.run()

    assert result["first"] == "a"
    assert result.get_input("first", "frame", pl.DataFrame).columns == ["b", "a"]
