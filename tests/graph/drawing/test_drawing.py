import io
import re
import sys
from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import Annotated

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from phaser import ExtraMapping, ExtraRecords, IntColumn, Phase, PhaserError
from phaser.graph import Graph, Inject, Strict, transform
from phaser.graph.drawing import Card, Drawing, Edge, Input, draw, mermaid, phases_model
from phaser.phase.plan import PhasePlan


@dataclass
class Loan:
    amount: float


@dataclass
class Settings:
    rate: float


Loans = Annotated[pl.LazyFrame, Strict(Loan)]


@transform
def load() -> Loans:
    raise AssertionError("Drawing runs nothing.")


@transform
def fit(loans: Loans, rate: Annotated[float, Inject()], unconnected: str = "") -> int: ...


@transform
def check(n: int) -> None: ...


@transform(side_effect=True)
def save(loans: Loans, n: int) -> None: ...


@pytest.fixture
def graph():
    graph = Graph(Settings)
    loans = graph.add_step(load, "read loans")
    fitted = loans >> graph.add_step(fit)
    fitted >> graph.add_step(check)
    [loans, fitted] >> graph.add_step(save)
    return graph


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def cards(figure):
    return {patch.get_label(): patch for patch in figure.axes[0].patches if patch.get_label()}


def curves(figure):
    """Points along each arrow, in the cards' units."""
    steps = np.linspace(0, 1, 20)
    for patch in figure.axes[0].patches:
        if isinstance(patch, FancyArrowPatch):
            yield np.concatenate([part(steps) for part, _ in patch.get_path().iter_bezier()])


def assert_legible(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    axes = figure.axes[0]
    boxes = [card.get_window_extent(renderer).frozen() for card in axes.patches if card.get_label()]
    words = [text.get_window_extent(renderer) for text in axes.texts]

    def inside(inner, outer):
        return (outer.min <= inner.min).all() and (inner.max <= outer.max).all()

    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(word.padded(-1).count_overlaps(words) == 1 for word in words)
    assert all(inside(box, figure.bbox) for box in boxes)
    assert all(any(inside(word, box) for box in boxes) for word in words)
    for curve in curves(figure):
        points = axes.transData.transform(curve)
        assert not any(box.padded(-1).count_contains(points) for box in boxes)
        assert figure.bbox.count_contains(points) == len(points)


def test_cards_show_names_inputs_context_and_output(graph):
    figure = graph.visualize(show=False)

    assert isinstance(figure, Figure)
    assert pyplot.get_fignums() == []
    assert texts(figure)[:9] == [
        *["read loans", "load()", "→ polars LazyFrame[Loan] (strict)"],
        *["fit", "fit()", "loans", "polars LazyFrame[Loan] (strict)", "rate: float (context)"],
        "→ int",
    ]
    assert_legible(figure)


def test_cards_flow_left_to_right_in_the_colour_of_their_output(graph):
    drawn = cards(graph.visualize(show=False))

    assert drawn["read loans"].get_x() < drawn["fit"].get_x() < drawn["save"].get_x()
    assert {name: to_hex(card.get_edgecolor()) for name, card in drawn.items()} == {
        "read loans": "#0f766e",
        "fit": "#7e22ce",
        "check": "#666666",
        "save": "#d35400",
    }


def test_arrows_end_at_the_receiving_parameter(graph):
    figure = graph.visualize(show=False)
    places = [t.get_position() for t in figure.axes[0].texts if t.get_text() in ("loans", "n")]

    heads = [curve[curve[:, 0].argmax()] for curve in curves(figure)]

    assert len(heads) == len(places) == 4
    for x, y in places:
        assert any(0 < x - head[0] < 15 and abs(y - head[1]) < 0.5 for head in heads)


def test_show_opens_a_window(graph, monkeypatch):
    shown = []
    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gcf()))

    figure = graph.visualize()

    pyplot.close(figure)
    assert shown == [figure]


def test_without_the_extra_it_says_what_to_install(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)

    with pytest.raises(ImportError, match=r"pip install .*\[vis\].* pip install .matplotlib>="):
        graph.visualize(show=False)


def test_an_empty_graph_draws_a_placeholder():
    assert texts(Graph().visualize(show=False)) == ["No steps yet"]
    assert Graph().to_mermaid() == 'flowchart LR\n    empty["No steps yet"]\n'


@pytest.mark.parametrize("seed", range(2))
def test_fifteen_cards_with_long_names_stay_legible(seed):
    random = Random(seed)

    def name():
        words = ["customer", "WWWWWWWW", "quarterly", "il", "reconciliation" * 4]
        return "_".join(random.choices(words, k=random.randint(1, 3)))

    drawn, edges = [], []
    for n in range(15):
        parents = random.sample(range(n), min(n, random.randint(0, 3)))
        inputs = [Input(f"{name()}{parent}", "polars LazyFrame[Loan]") for parent in parents]
        drawn.append(Card(str(n), f"{name()}{n}", name(), inputs, name()))
        edges += [Edge(str(p), str(n), i.name) for p, i in zip(parents, inputs, strict=True)]

    figure = draw(Drawing(drawn, edges), show=False)

    assert len(cards(figure)) == 15
    assert all(card.title in "".join(texts(figure)) for card in drawn)
    assert_legible(figure)


def test_dollars_are_not_formulas():
    figure = draw(Drawing([Card("a", r"$\nonsense{$ and $5", "two\nlines")]), show=False)

    figure.savefig(io.BytesIO(), format="png")

    assert texts(figure)[:2] == [r"$\nonsense{$ and $5", "two lines"]


def test_mermaid(graph):
    assert graph.to_mermaid().splitlines()[:9] == [
        "flowchart LR",
        '    n0["<b>read loans</b><br/><i>load()</i><br/>'
        '→ polars LazyFrame[Loan] (strict)"]:::frame',
        '    n1["<b>fit</b><br/><i>fit()</i><br/>loans: polars LazyFrame[Loan] (strict)<br/>'
        'rate: float (context)<br/>→ int"]:::instance',
        '    n2["<b>check</b><br/><i>check()</i><br/>n: int"]:::none',
        '    n3["<b>save</b><br/><i>save()</i><br/>loans: polars LazyFrame[Loan] (strict)<br/>'
        'n: int"]:::side_effect',
        '    n0 -->|"loans"| n1',
        '    n1 -->|"n"| n2',
        '    n0 -->|"loans"| n3',
        '    n1 -->|"n"| n3',
    ]


@given(st.text(st.sampled_from('"<>&#;`$*_|\\%{}[]()-:. aé1'), min_size=1) | st.just("end"))
def test_names_are_only_text_in_mermaid(name):
    model = Drawing([Card("a", "a"), Card(name + "!", name, inputs=[])])

    [written] = re.findall(r'n1\["<b>(.*)</b>"\]:::frame\n', mermaid(model))

    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), written) == name
    assert not re.search(r'["<>&#;`$*|\\%{}]|__|\]\(', re.sub(r"#\d+;", "x", written))


def test_phases_and_their_extras():
    rates, totals = ExtraMapping("rates"), ExtraRecords("totals")
    phases = [
        Phase("Clean", columns=IntColumn("n"), extra_sources=[rates], extra_outputs=[totals]),
        Phase("Add", extra_sources=["totals", "rates"], extra_outputs=[totals]),
        Phase("Apart"),
    ]

    model = phases_model(
        list(map(PhasePlan.of, phases)), {"Clean": None, "Add": "Clean", "Apart": None}
    )

    titles = {card.key: card.title for card in model.cards}
    assert [(titles[edge.source], titles[edge.target]) for edge in model.edges] == [
        ("rates", "Clean"),
        ("Clean", "totals"),
        ("Clean", "Add"),
        ("totals", "Add"),
        ("rates", "Add"),
        ("Add", "totals"),
    ]
    figure = draw(model, show=False)
    assert {"Apart", "phase, 1 column", "extra source", "→ records"} <= set(texts(figure))
    assert_legible(figure)


def test_a_phase_in_a_graph_shows_its_columns():
    graph = Graph()
    graph.add_step(Phase("Wide", columns=[IntColumn(name) for name in "abcdefgh"]))

    assert (
        "phase, 8 columns</i><br/>→ polars DataFrame[a, b, c, d, e, f, 2 more]"
        in graph.to_mermaid()
    )


@pytest.mark.parametrize(
    ("drawn", "edges"),
    [([Card("a", "a")] * 2, []), ([Card("a", "a"), Card("b", "b")], [Edge("a", "b", "table")])],
)
def test_a_drawing_that_makes_no_sense_is_refused(drawn, edges):
    with pytest.raises(PhaserError, match="key"):
        Drawing(drawn, edges)
