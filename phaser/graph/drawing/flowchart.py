"""A drawing as Mermaid text."""

import re

from phaser.graph.drawing.model import COLOURS, INK, PLACEHOLDER, Card, Drawing, one_line

# All but letters, digits and the punctuation that neither Mermaid, Markdown nor HTML would read.
_SPECIAL = re.compile(
    r"""[^\w\ ,.:()\[\]-]
    | (?<![^\W_])[_-] | _(?![^\W_])  # emphasis and bullets
    | \.(?!\w) | :(?!\ ) | (?<=\])\( | (?<=\d)\)(?=\ )  # lists, icons and links
    """,
    re.VERBOSE,
)


def mermaid(model: Drawing) -> str:
    """The drawing as a Mermaid flowchart. Names are only ever text, never syntax.

    >>> print(mermaid(Drawing([Card("a", 'say "hi"')])))  # doctest: +ELLIPSIS
    flowchart LR
        n0["<b>say #34;hi#34;</b>"]:::frame
        classDef frame ...
    """
    ids = {card.key: f"n{position}" for position, card in enumerate(model.cards)}
    lines = [f'{ids[card.key]}["{_label(card)}"]:::{card.kind}' for card in model.cards]
    lines += [
        f'{ids[edge.source]} -->|"{_text(edge.input)}"| {ids[edge.target]}' for edge in model.edges
    ]
    for kind in dict.fromkeys(card.kind for card in model.cards):
        strong, pale = COLOURS[kind]
        lines.append(f"classDef {kind} fill:{pale},stroke:{strong},color:{INK}")
    return "\n    ".join(["flowchart LR", *(lines or [f'empty["{PLACEHOLDER}"]'])]) + "\n"


def _label(card: Card) -> str:
    lines = [f"<b>{_text(card.title)}</b>"]
    if card.subtitle:
        lines.append(f"<i>{_text(card.subtitle)}</i>")
    lines += [_text(str(given)) for given in card.inputs]
    lines += [_text(f"{given} (context)") for given in card.context]
    if card.output:
        lines.append(f"→ {_text(card.output)}")
    return "<br/>".join(lines)


def _text(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", one_line(text))
