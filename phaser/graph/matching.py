"""Which input of a step takes another step's output."""

from phaser.errors import listing, suggestion
from phaser.graph.errors import GraphConnectionError
from phaser.graph.node import Node


def refused(upstream: Node, downstream: Node, why: str) -> GraphConnectionError:
    return GraphConnectionError(f"Cannot connect {upstream.name!r} to {downstream.name!r}: {why}")


def matching_input(upstream: Node, downstream: Node, param: str | None) -> str:
    output, inputs = upstream.transform.output, downstream.transform.inputs
    if output is None:
        raise refused(
            upstream,
            downstream,
            f"{upstream.name!r} returns None, so it has nothing to pass on. "
            "Annotate its return type, or connect the step that feeds it.",
        )
    refusals = {name: output.refusal_by(port) for name, port in inputs.items()}
    candidates = [name for name, refusal in refusals.items() if refusal is None]
    if param in candidates or (param is None and len(candidates) == 1):
        return param or candidates[0]

    if param in downstream.transform.injected:
        why = f"the parameter {param!r} is injected from the context, so no step can feed it."
    elif param is not None and param not in inputs:
        why = f"there is no input {param!r}.{suggestion(str(param), inputs)}"
    elif param is not None:
        why = f"the input {param!r} does not accept the output."
    elif candidates:
        why = f"the inputs {listing(candidates)} all accept the output."
    else:
        why = "no input accepts the output."
    lines = [why, f"  {upstream.name!r} returns {output}"]
    for name, port in inputs.items():
        lines.append(f"  {downstream.name!r} takes {name}: {port}")
        if refusals[name]:
            lines.append(f"    {refusals[name]}")
    if not inputs:
        lines.append(f"  {downstream.name!r} has no inputs. Give it a parameter of that type.")
    if candidates:
        choices = " or ".join(f"param={name!r}" for name in candidates)
        lines.append(f"Call connect with {choices}.")
    raise refused(upstream, downstream, "\n".join(lines))
