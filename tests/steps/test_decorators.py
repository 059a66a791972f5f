"""What the four decorators share, and context steps."""

from collections import defaultdict
from functools import partial

import pytest
from running import loaded, reported, rows_after, run

import phaser
from phaser import ExtraMapping, ExtraRecords, batch_step, context_step, dataframe_step, row_step

ROWS = [{"a": 1}]
DATA_STEPS = [row_step, batch_step, dataframe_step]
every = pytest.mark.parametrize("decorator", [*DATA_STEPS, context_step], ids=lambda d: d.__name__)
with_data = pytest.mark.parametrize("decorator", DATA_STEPS, ids=lambda d: d.__name__)


def passed_on(data):
    return None if isinstance(data, phaser.Context) else data


@every
def test_bare_or_called_a_step_keeps_its_name_and_docstring(decorator):
    def tidy(data):
        """Tidies."""
        return passed_on(data)

    for step in (decorator(tidy), decorator()(tidy)):
        assert (step.__name__, step.__doc__) == ("tidy", "Tidies.")
        assert rows_after(ROWS, step) == ROWS


@every
def test_extras_are_passed_by_name(decorator):
    @decorator(extra_sources=["rates"], extra_outputs=["notes"])
    def step(data, notes, rates):
        notes.append({"rate": rates["eur"]})
        return passed_on(data)

    sources = [ExtraMapping("rates", {"eur": 2})]
    result = run(ROWS, step, extra_sources=sources, extra_outputs=[ExtraRecords("notes")])
    assert result.extras["notes"] == [{"rate": 2}]


@with_data
@pytest.mark.parametrize(
    "function",
    [
        lambda data, context: context.add_variable("ran", True) or data,
        lambda data, *, context=None: context.add_variable("ran", True) or data,
        lambda data, **kwargs: kwargs["context"].add_variable("ran", True) or data,
    ],
)
def test_context_is_passed_to_steps_that_ask(decorator, function):
    phase = loaded(ROWS, decorator(function))
    assert phase.run() == ROWS
    assert phase.context.get("ran")


@with_data
def test_a_step_can_be_called_with_just_its_data(decorator):
    @decorator(extra_sources=["rates"], extra_outputs=["notes", "groups"])
    def step(data, context, rates, notes, groups):
        context.add_warning(step, None, rates.get("eur", "no rate"))
        notes.append({})
        groups["a"].append(1)
        return data

    data = ROWS[0] if decorator is row_step else ROWS
    groups = defaultdict(list)
    assert step(data) == step(data, groups=groups) == data
    assert groups == {"a": [1]}


@with_data
@pytest.mark.parametrize("result", [None, 5, "text"])
@pytest.mark.parametrize("policy", ["drop_row", "warn"])
def test_a_wrong_result_is_a_fault(decorator, result, policy):
    with pytest.raises(phaser.PhaserError, match=r"'<lambda>' returned .* It must return"):
        run(ROWS, decorator(lambda data: result), policy=policy)


@every
def test_a_parameter_that_nothing_supplies_is_refused_at_once(decorator):
    with pytest.raises(phaser.PhaserError, match="extra_sources="):
        phaser.Phase(steps=[decorator(lambda data, rates: data)])


@every
def test_async_functions_and_unknown_options_are_refused(decorator):
    async def later(data): ...

    with pytest.raises(phaser.PhaserError, match="ordinary function"):
        decorator(later)
    with pytest.raises(TypeError, match="sideeffect"):
        decorator(sideeffect=True)(passed_on)


@with_data
def test_methods_partials_and_callable_objects_are_steps(decorator):
    calls = []

    class Counted(phaser.Phase):
        def __init__(self):
            super().__init__(steps=[self.count, decorator(self), decorator(partial(self, mark=3))])

        @decorator
        def count(self, data):
            calls.append(1)
            return data

        def __call__(self, data, mark=2):
            calls.append(mark)
            return data

    assert phaser.Pipeline(source=ROWS, phases=[Counted]).run().to_records() == ROWS
    assert calls == [1, 2, 3]


@every
@pytest.mark.parametrize(("cell", "runs"), [("2", True), ("x", False)])
def test_side_effects_do_not_run_once_the_phase_has_an_error(decorator, cell, runs):
    calls = []
    step = decorator(side_effect=True)(lambda data: calls.append(1) or passed_on(data))
    run([{"n": "1"}, {"n": cell}], step, columns=phaser.IntColumn("n"))
    assert bool(calls) == runs


@pytest.mark.parametrize("decorator", [batch_step, dataframe_step])
@pytest.mark.parametrize(("check_size", "kept", "warnings"), [(1, 1, 1), (1, 2, 0), (0, 1, 0)])
def test_check_size_warns_if_the_row_count_changes(decorator, check_size, kept, warnings):
    result = run(ROWS * 2, decorator(check_size=bool(check_size))(lambda data: data[:kept]))
    assert reported(result).count(("WARNING", None, "check_size")) == warnings
    assert result.success


def test_a_context_step_runs_once_in_its_turn():
    count = context_step(lambda context: context.add_variable("n", context.get("n", 0) + 1))
    use = row_step(lambda row, context: {"n": context.get("n")})
    assert rows_after(ROWS * 2, count, use, count) == [{"n": 1}] * 2


def test_a_context_step_must_return_nothing():
    with pytest.raises(phaser.PhaserError, match="returns nothing"):
        run(ROWS, context_step(lambda context: 1))
