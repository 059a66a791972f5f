"""A pipeline's phases and extras as cards to draw."""

from collections.abc import Mapping, Sequence

from phaser.extras import Extra, ExtraMapping, ExtraRecords
from phaser.graph.drawing.model import Card, Drawing, Edge, Input, Kind
from phaser.phase.plan import PhasePlan


def phases_model(plans: Sequence[PhasePlan], inputs: Mapping[str, str | None]) -> Drawing:
    """Phases in the order they run, and their extras. `inputs` has each one's upstream phase.

    >>> from phaser import Phase
    >>> plans = [PhasePlan.of(Phase(name)) for name in ("Clean", "Total")]
    >>> phases_model(plans, {"Clean": None, "Total": "Clean"}).edges
    [Edge(source='phase Clean', target='phase Total', input='table')]
    """
    cards: list[Card] = []
    edges: list[Edge] = []
    # An extra that is written twice gets two cards, or its arrows would make a cycle.
    latest: dict[str, Card] = {}

    def add_extra(name: str, holder: Extra | None, subtitle: str, fed: Sequence[Input]) -> Card:
        key = f"extra {len(cards)}"
        latest[name] = Card(key, name, subtitle, fed, _holds(holder), "instance")
        cards.append(latest[name])
        return latest[name]

    for plan in plans:
        key, fed = f"phase {plan.name}", []
        if (upstream := inputs.get(plan.name)) is not None:
            fed.append(Input("table"))
            edges.append(Edge(f"phase {upstream}", key, "table"))
        for name, holder in plan.sources.items():
            # In YAML, a lookup reads another phase's rows.
            looked_up = next((card for card in cards if card.key == f"phase {name}"), None)
            extra = latest.get(name) or looked_up or add_extra(name, holder, "extra source", ())
            fed.append(Input("table (extra)" if name == "table" else name, extra.output or ""))
            edges.append(Edge(extra.key, key, fed[-1].name))
        kind: Kind = "side_effect" if any(step.side_effect for step in plan.steps) else "frame"
        cards.append(Card(key, plan.name, summary(plan), fed, "table", kind))
        for output in plan.outputs:
            extra = add_extra(output.name, output, "extra output", [Input("written")])
            edges.append(Edge(key, extra.key, "written"))
    return Drawing(cards, edges)


def summary(plan: PhasePlan) -> str:
    counts = {"column": len(plan.columns), "step": len(plan.steps)}
    parts = [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
    return ", ".join(["phase", *parts])


def _holds(holder: Extra | None) -> str:
    if isinstance(holder, ExtraMapping):
        return "mapping"
    return "records" if isinstance(holder, ExtraRecords) else "extra"
