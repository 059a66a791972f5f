"""The one runner. Pipeline classes, YAML pipelines and graphs are all ordered and run here."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple


class Task(NamedTuple):
    name: str
    # For each input, the task whose output it is.
    inputs: Mapping[str, str]
    # Gets the inputs' values, in a dict that it may empty to let go of them.
    call: Callable[[dict[str, Any]], Any]
    # Tasks that must come first though they pass it nothing.
    after: Sequence[str] = ()


def in_order(parents: Mapping[str, Iterable[str]]) -> list[str]:
    """Each name after its parents, and otherwise as given. Raises `graphlib.CycleError`."""
    names = list(parents)
    position = {name: index for index, name in enumerate(names)}
    sorter = TopologicalSorter(parents)
    sorter.prepare()
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, position[name])
        ordered.append(names[heapq.heappop(ready)])
        sorter.done(ordered[-1])
    return ordered


def run_tasks(tasks: Sequence[Task]) -> Iterator[tuple[str, Any]]:
    """Run each task once, in order, yielding its name and output.

    An output is held only until its last reader starts. To stop early, stop iterating.
    """
    by_name = {task.name: task for task in tasks}
    readers = Counter(name for task in tasks for name in task.inputs.values())
    outputs: dict[str, Any] = {}
    for name in in_order({task.name: [*task.inputs.values(), *task.after] for task in tasks}):
        task = by_name[name]
        values = {parameter: outputs[parent] for parameter, parent in task.inputs.items()}
        for parent in task.inputs.values():
            readers[parent] -= 1
            if not readers[parent]:
                del outputs[parent]
        outputs[name] = task.call(values)
        yield name, outputs[name] if readers[name] else outputs.pop(name)
