"""The engine against the dict-per-row reference."""

from copy import deepcopy
from dataclasses import replace

import polars as pl
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from step_sources import batch_sources, compiled, each_use_alone, filter_sources, row_sources

import phaser

CELLS = ["1", " 2 ", "3", "3.0", "-1", "x", "", None, "NULL", "2.5"]
MIXED = [*CELLS, 1, 2, 2.0, 2.5, float("nan")]
HOOKS = ["cast", "fix_value", "check_value", "check_values"]

policies = st.sampled_from(reference.POLICIES)
chunk_sizes = st.sampled_from([1, 2, 3, 100])


def tables(cells=CELLS):
    row = st.fixed_dictionaries(
        {
            "a": st.sampled_from(cells),
            "n": st.sampled_from([[1], [], None, [2, 3]]),
            "b": st.sampled_from(cells),
            "*": st.integers(0, 3),
            "^a$": st.sampled_from(["p", "q", None]),
        }
    )
    return st.lists(row, min_size=3, max_size=7) | st.lists(row, min_size=1, max_size=2)


@st.composite
def columns(draw):
    names = draw(st.lists(st.sampled_from(["a", "b", "absent"]), unique=True, min_size=1))
    declared = []
    for name in names:
        whole = draw(st.booleans())
        column = reference.Column(
            name,
            whole,
            null=draw(st.booleans()) or name == "absent",
            default=draw(st.sampled_from([None, 3 if whole else "3"])),
            allowed_values=draw(st.sampled_from([None, [1, 3, -1]])) if whole else None,
            min_value=draw(st.sampled_from([None, 2])) if whole else None,
            on_error=draw(st.none() | policies),
            unique=draw(st.booleans()),
            save=draw(st.sampled_from([True, True, False])),
        )
        errors = [None, ValueError, phaser.DropRowException, phaser.WarningException]
        hooks = draw(st.dictionaries(st.sampled_from(HOOKS), st.sampled_from(errors), max_size=3))
        declared.append(replace(column, hooks=hooks))
    return declared


steps = st.lists(
    st.one_of(
        st.tuples(st.just("row"), row_sources, st.just(False)),
        st.tuples(st.just("row"), row_sources, st.booleans()),
        st.tuples(st.just("row"), row_sources, st.just(False)).map(tuple),
        st.tuples(st.just("batch"), batch_sources, st.just(False)),
        st.tuples(st.just("filter"), filter_sources, st.just(False)),
        st.tuples(st.just("frame"), st.sampled_from(["pandas", "polars"]), st.just(False)),
    ),
    min_size=1,
    max_size=3,
)


def hook_for(name, error, seen):
    """A hook with state, which refuses every third value."""
    calls = []

    def hook(value):
        seen.append((name, repr(value)))
        calls.append(value)
        if name == "check_values":
            return dict.fromkeys(value[1::3], "no")
        if error and len(calls) % 3 == 0:
            raise error("no")
        return value + len(calls) % 2 if name != "check_value" and type(value) is int else value

    return hook


def with_hooks(column, seen):
    return replace(column, hooks={n: hook_for(n, e, seen) for n, e in column.hooks.items()})


def engine_column(column):
    base = phaser.IntColumn if column.whole else phaser.Column

    def method(name, hook):
        def overridden(self, value):
            result = getattr(base, name)(self, value)
            return hook(value if name.startswith("check") else result)

        return overridden

    kind = type("Hooked", (base,), {n: method(n, hook) for n, hook in column.hooks.items()})
    shared = ("null", "default", "allowed_values", "on_error", "unique", "save")
    options = {name: getattr(column, name) for name in shared}
    if column.whole:
        options["min_value"] = column.min_value
    return kind(column.name, required=False, **options)


def same_polars(frame: pl.DataFrame):
    return frame


def engine_step(kind, source, side_effect, seen):
    if kind == "frame":
        step = phaser.dataframe_step(same_polars if source == "polars" else lambda frame: frame)
    elif kind == "filter":
        step = phaser.filter_rows(compiled(source, seen))
    else:
        step = getattr(phaser, f"{kind}_step")(compiled(source, seen), side_effect=side_effect)
    step.__name__ = "step"
    return step


def reference_step(kind, source, side_effect, seen):
    function = None if kind == "frame" else compiled(source, seen)
    return reference.Step(kind, "step", function, side_effect)


def check_agreement(records, declared, sources, policy, chunk_rows, as_frame=False):
    expected_seen, seen, final = [], [], {}
    expected = reference.Run(
        deepcopy(records),
        [with_hooks(column, expected_seen) for column in declared],
        [reference_step(*source, expected_seen) for source in sources],
        policy,
    )

    def phase(seen):
        return phaser.Phase(
            columns=[engine_column(with_hooks(column, seen)) for column in declared],
            steps=[engine_step(*source, seen) for source in sources],
            error_policy=policy,
        )

    @phaser.batch_step
    def look(rows):
        final.update({row.row_num: dict(row) for row in rows})
        return rows

    before = repr(records)
    source = pl.DataFrame(records) if as_frame else records
    phases = [phase(seen), phaser.Phase("Look", [look])]
    result = phaser.Pipeline(source=source, phases=phases, chunk_rows=chunk_rows).run(check=False)

    assert result.events.select(reference.Event._fields).rows() == expected.events
    assert seen == expected_seen
    assert result.success != expected.failed
    counts = result.phases[0]
    assert (counts.rows_added, counts.rows_rejected, counts.rows_filtered, counts.rows_out) == (
        expected.added,
        expected.rejected,
        expected.filtered,
        len(expected.rows),
    )
    if not result.success and not expected.stopped:
        # Only a phase that is run alone shows the rows that a failure leaves.
        alone = phase([])
        alone.load_data(source)
        final = {row.row_num: dict(row) for row in alone.run()}
    if not expected.stopped:
        # `repr` tells 1 from 1.0 and True, and shows the order of rows and keys.
        assert repr(final) == repr(expected.rows)
    assert repr(records) == before


@pytest.mark.parametrize("source", dict.fromkeys(each_use_alone()))
def test_each_use_of_a_row_agrees_with_the_reference(source):
    records = [{"a": n, "n": [n], "b": "x", "*": None, "^a$": "p"} for n in range(4)]
    check_agreement(records, [], [("row", source, False)], reference.WARN, chunk_rows=1)


@settings(max_examples=settings().max_examples * 4)
@given(tables(), steps, policies, chunk_sizes, st.booleans())
def test_steps_agree_with_the_reference(records, sources, policy, chunk_rows, as_frame):
    check_agreement(records, [], sources, policy, chunk_rows, as_frame)


@settings(max_examples=settings().max_examples * 2)
@given(tables() | tables(MIXED), columns(), st.just([]) | steps, policies, chunk_sizes)
def test_columns_agree_with_the_reference(records, declared, sources, policy, chunk_rows):
    check_agreement(records, declared, sources, policy, chunk_rows)
