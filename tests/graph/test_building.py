"""Adding steps and connecting them."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
import polars as pl
import pytest

from phaser.graph import (
    Graph,
    GraphConnectionError,
    GraphCycleError,
    Inject,
    Node,
    Project,
    Strict,
    transform,
)


@dataclass
class Loan:
    amount: float


@dataclass
class Twin:
    amount: float


class Mortgage(Loan): ...


@transform
def number() -> int:
    return 1


@transform
def word() -> str:
    return "a"


@transform
def double(n: int) -> int:
    return 2 * n


@transform
def repeat(n: int, text: str) -> str:
    return n * text


@transform
def subtract(left: int, right: int) -> int:
    return left - right


@pytest.fixture
def graph():
    return Graph()


def edges(graph):
    return {
        (parent.name, step.name)
        for step in graph.get_steps_in_execution_order()
        for parent in graph.get_upstream_steps(step)
    }


def test_a_step_is_named_after_its_function_and_can_be_added_again(graph):
    first, second = graph.add_step(double), graph.add_step(double, name="again")

    assert isinstance(first, Node)
    assert [(n.name, n.transform) for n in (first, second)] == [
        ("double", double),
        ("again", double),
    ]
    assert graph.add_step(transform(lambda: None), "named").name == "named"


@pytest.mark.parametrize(
    ("arguments", "kind", "why"),
    [
        ([number], ValueError, "already has a step named 'number'"),
        ([transform(lambda: None)], ValueError, "lambda has no name"),
        ([word, " "], ValueError, "not blank"),
        ([number.function], TypeError, "'number' is not a transform.*@transform"),
        ([transform(lambda bare: None), "f"], TypeError, "'f' has no annotation on 'bare'"),
    ],
)
def test_steps_that_are_refused(graph, arguments, kind, why):
    only = graph.add_step(number)

    with pytest.raises(kind, match=why):
        graph.add_step(*arguments)
    assert graph.get_steps_in_execution_order() == [only]


def pair(output, taken):
    def give() -> output: ...

    def take(value: taken, other: bytes) -> None: ...

    graph = Graph()
    return graph, graph.add_step(transform(give)), graph.add_step(transform(take))


LAZY_LOANS = Annotated[pl.LazyFrame, Strict(Loan)]


@pytest.mark.parametrize(
    ("output", "taken"),
    [
        (LAZY_LOANS, LAZY_LOANS),
        (LAZY_LOANS, Annotated[pl.LazyFrame, Project(Loan)]),
        (Mortgage, Loan),
        (pl.DataFrame, pl.DataFrame),
    ],
)
def test_outputs_that_match(output, taken):
    graph, give, take = pair(output, taken)

    assert graph.connect(give, take) is None
    assert graph.get_upstream_steps(take) == {give}


@pytest.mark.parametrize(
    ("output", "taken", "advice"),
    [
        (LAZY_LOANS, Annotated[pl.LazyFrame, Project(Twin)], "Loan and Twin are different model"),
        (LAZY_LOANS, Annotated[pl.LazyFrame, Strict(Mortgage)], "different model"),
        (LAZY_LOANS, Annotated[pl.DataFrame, Strict(Loan)], "call .collect() first"),
        (LAZY_LOANS, Annotated[pd.DataFrame, Strict(Loan)], "call .collect().to_pandas() first"),
        (LAZY_LOANS, pl.LazyFrame, "Mark the input: Strict(Loan)"),
        (LAZY_LOANS, object, "Marked and unmarked frames never match"),
        (pl.LazyFrame, LAZY_LOANS, "Mark the output: Strict(Loan)"),
        (Loan, Mortgage, "must be Mortgage or a subclass"),
        (Loan, LAZY_LOANS, "It needs a polars LazyFrame"),
    ],
)
def test_outputs_that_do_not_match(output, taken, advice):
    graph, give, take = pair(output, taken)

    with pytest.raises(GraphConnectionError) as caught:
        graph.connect(give, take)

    assert advice in str(caught.value)
    assert edges(graph) == set()


def test_a_refusal_shows_the_output_and_every_input():
    _, give, take = pair(LAZY_LOANS, Annotated[pl.DataFrame, Project(Loan)])

    with pytest.raises(GraphConnectionError) as caught:
        give >> take

    assert str(caught.value).splitlines() == [
        "Cannot connect 'give' to 'take': no input accepts the output.",
        "  'give' returns polars LazyFrame[Loan] (strict)",
        "  'take' takes value: polars DataFrame[Loan] (project)",
        "    Frames are never converted for you: call .collect() first.",
        "  'take' takes other: bytes",
        "    The output must be bytes or a subclass. Change one of the annotations.",
    ]


def test_several_matches_need_param_even_when_one_is_free(graph):
    one, two = graph.add_step(number), graph.add_step(double)
    difference = graph.add_step(subtract)
    graph.connect(one >> two, difference, param="right")

    with pytest.raises(GraphConnectionError, match="param='left' or param='right'"):
        graph.connect(one, difference)
    graph.connect(one, difference, param="left")
    assert graph.run()["subtract"] == -1


def test_one_step_can_feed_two_inputs_and_repeating_does_nothing(graph):
    one, difference = graph.add_step(number), graph.add_step(subtract)
    for param in ("left", "right", "left"):
        graph.connect(one, difference, param=param)

    assert graph.get_upstream_steps(difference) == {one}
    assert graph.run()["subtract"] == 0


def test_other_connections_that_are_refused():
    @dataclass
    class Settings:
        factor: int

    @transform
    def scale(text: str, factor: Annotated[int, Inject()]) -> None: ...

    graph = Graph(Settings)
    one, other = graph.add_step(number), graph.add_step(number, "other")
    joined, scaled = one >> graph.add_step(repeat), graph.add_step(scale)
    stranger = Graph().add_step(number)

    for upstream, downstream, param, why in [
        (stranger, joined, None, "'number' belongs to another graph"),
        (one, Graph().add_step(double), None, "'double' belongs to another graph"),
        (scaled, joined, None, "'scale' returns None"),
        (one, joined, "txt", "no input 'txt'. The nearest is 'text'"),
        (one, joined, "text", "(?s)'text' does not accept.*param='n'"),
        (one, scaled, "factor", "'factor' is injected"),
        (one, scaled, None, "no input accepts"),
        (one, other, None, "'other' has no inputs"),
        (other, joined, None, "n: int is already fed by 'number'"),
    ]:
        with pytest.raises(GraphConnectionError, match=why):
            graph.connect(upstream, downstream, param=param)
    assert edges(graph) == {("number", "repeat")}
    with pytest.raises(ValueError, match="another graph"):
        graph.get_upstream_steps(stranger)


def test_cycles_are_refused_and_shown(graph):
    a, b, c = (graph.add_step(double, name) for name in "abc")
    a >> b >> c

    with pytest.raises(GraphCycleError, match="'c' -> 'a' -> 'b' -> 'c'"):
        c >> a
    with pytest.raises(GraphCycleError, match="'a' -> 'a'"):
        a >> a
    assert edges(graph) == {("a", "b"), ("b", "c")}


@pytest.mark.parametrize(
    ("expression", "connected", "returned"),
    [
        ("a >> b", "ab", "b"),
        ("b << a", "ab", "a"),
        ("a >> [b, c]", "ab ac", "[b, c]"),
        ("[b, c] << a", "ab ac", "a"),
        ("[a, w] >> c", "ac wc", "c"),
        ("c << [a, w]", "ac wc", "[a, w]"),
        ("graph.connect_many([a, w], c)", "ac wc", "None"),
        ("a >> (b,) >> c", "ab bc", "c"),
    ],
)
def test_arrows(graph, expression, connected, returned):
    steps = {"a": number, "w": word, "b": double, "c": repeat}
    names = {name: graph.add_step(step, name) for name, step in steps.items()} | {"graph": graph}

    assert eval(expression, names) == eval(returned, names)
    assert edges(graph) == set(map(tuple, connected.split()))


@pytest.mark.parametrize(
    "form", ["a >> {}", "a << {}", "{} >> a", "{} << a", "graph.connect_many({}, a)"]
)
@pytest.mark.parametrize(
    ("operand", "kind"),
    [("[]", ValueError), ("3", TypeError), ("[b, 'c']", TypeError), ("double", TypeError)],
)
def test_arrows_need_steps(graph, form, operand, kind):
    names = {name: graph.add_step(double, name) for name in "ab"}

    with pytest.raises(kind, match=r"is empty|is not a step"):
        eval(form.format(operand), names | {"graph": graph, "double": double})
    assert edges(graph) == set()


def test_a_failure_adds_no_edges_and_keeps_the_old_ones(graph):
    one, other, text = graph.add_step(number), graph.add_step(number, "other"), graph.add_step(word)
    old, new, joined = graph.add_step(double), graph.add_step(double, "new"), graph.add_step(repeat)
    one >> old

    with pytest.raises(GraphConnectionError):
        one >> [old, new, text]
    with pytest.raises(GraphConnectionError, match="already fed"):
        [text, one, other] >> joined
    assert edges(graph) == {("number", "double")}


def test_the_order_is_topological_with_ties_by_insertion(graph):
    late, text, one = graph.add_step(double), graph.add_step(word), graph.add_step(number)
    last = graph.add_step(double, "last")
    one >> late >> last

    assert graph.get_steps_in_execution_order() == [text, one, late, last]
    assert graph.get_upstream_steps(last) == {late}
