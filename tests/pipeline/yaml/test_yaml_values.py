"""Operations give right values or report the row, however the table is cut up."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from phaser import DataException, Pipeline

BIG = 2**62


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def declared(rows, *operations, variables=None, **options):
    Path("rows.json").write_text(json.dumps(rows))
    steps = [
        {"id": "read", "type": "extract", "source": "rows.json"},
        {"id": "tidy", "type": "transform", "input": "read", "operations": list(operations)},
    ]
    Path("p.yaml").write_text(yaml.safe_dump({"steps": steps}, sort_keys=False))
    return Pipeline.from_file("p.yaml", variables, **options)


def added(expression, rows, *before, **options):
    """The values, and the rows that were reported."""
    result = declared(
        rows, *before, {"add": {"x": expression}}, error_policy="warn", **options
    ).run()
    reported = result.events.filter(code="arithmetic")["row_num"].to_list()
    return [row["x"] for row in result.to_records()], reported


def column(name, *values):
    return [{name: value} for value in values]


PAIRS = [{"a": BIG, "b": 4}, {"a": 6, "b": 0}, {"a": 6, "b": 2}, {"a": None, "b": 0}]


@pytest.mark.parametrize("chunk_rows", [1, 7])
@pytest.mark.parametrize(
    ("expression", "values", "reported"),
    [
        ("a * b", [None, 0, 12, None], [1]),
        ("a + a + b", [None, 12, 14, None], [1]),
        ("-a - a - b", [None, -12, -14, None], [1]),
        ("ABS(-a - a)", [None, 12, 12, None], [1]),
        ("-(-a - a)", [None, 12, 12, None], [1]),
        ("POW(a, 2)", [None, 36, 36, None], [1]),
        ("a * b > 0", [None, False, True, None], [1]),
        ("'n' || CAST(a * b AS TEXT)", [None, "n0", "n12", None], [1]),
        ("a / b", [BIG / 4, None, 3.0, None], [2]),
        ("a % b", [0, None, 0, None], [2]),
        ("MOD(a, b) + DIV(a, b)", [BIG // 4, None, 3, None], [2]),
        ("COALESCE(a / b, 0)", [BIG / 4, None, 3.0, 0.0], [2]),
        ("LN(b) > 0", [True, None, True, None], [2, 4]),
        ("b * 1e308 > 0", [None, False, None, False], [1, 3]),
        ("a / NULLIF(b, 0)", [BIG / 4, None, 3.0, None], []),
        ("CASE WHEN b = 0 THEN -1 ELSE a / b END", [BIG / 4, -1.0, 3.0, -1.0], []),
        ("CASE b WHEN 0 THEN -1 WHEN 2 THEN a * b ELSE a * b END", [None, -1, 12, -1], [1]),
        ("IF(b <> 0, a / b, 0)", [BIG / 4, 0.0, 3.0, 0.0], []),
        ("COALESCE(a, a / b)", [BIG, 6, 6, None], []),
        ("b <> 0 AND a / b > 3", [True, False, False, False], []),
        ("b = 0 OR a / b BETWEEN 1 AND 3", [False, True, True, True], []),
        ("a / b > 1 OR a / b < 1", [True, None, True, None], [2]),
        ("CAST(a AS DECIMAL(38, 0)) * b", [BIG * 4, 0, 12, None], []),
        ("SUM(a) + SUM(a) + SUM(DISTINCT b)", [2 * BIG + 30] * 4, []),
        ("SUM(a * b)", [None, 12, 12, 12], [1]),
        ("b - MAX(b)", [0, -4, -2, -4], []),
        ("COUNT(*) * 2", [8] * 4, []),
    ],
)
def test_arithmetic_is_right_or_reported(expression, values, reported, chunk_rows):
    assert added(expression, PAIRS, chunk_rows=chunk_rows) == (values, reported)


def test_a_decimal_zero_costs_only_its_own_row():
    rows, convert = column("d", "0.00", "2.00"), {"convert": {"d": "decimal"}}

    assert added("1 / d", rows, convert) == ([None, Decimal("0.5")], [1])
    assert added("CASE WHEN d = 0 THEN 0 ELSE 1 / d END", rows, convert) == ([0, 0.5], [])


def test_a_column_may_be_named_like_a_keyword():
    rows = [{"rows": BIG, "end": 4}, {"rows": 1, "end": 4}]

    assert added('rows * "end"', rows) == ([None, 4], [1])


def test_a_row_with_no_value_follows_the_policy():
    ratio = {"filter": "a / b > 3"}
    with pytest.raises(DataException, match="'a / b > 3' divides by zero"):
        declared(PAIRS, ratio).run()

    dropped = declared(PAIRS, ratio, error_policy="drop_row").run()

    assert (dropped.to_records(), dropped.rows_rejected) == (PAIRS[:1], 1)
    assert declared(PAIRS, ratio, error_policy="warn").run().to_records() == PAIRS[:2]


WHOLE = st.integers(-(2**63), 2**63 - 1) | st.sampled_from([0, 1, -1, 2**32, 2**63 - 1, -(2**63)])


@settings(max_examples=25)
@given(st.lists(st.tuples(WHOLE, WHOLE), min_size=1, max_size=9), st.sampled_from("+-*"))
def test_whole_numbers_agree_with_python(pairs, sign):
    exact = [{"+": a + b, "-": a - b, "*": a * b}[sign] for a, b in pairs]
    expected = [value if -(2**63) <= value < 2**63 else None for value in exact]

    values, reported = added(f"a {sign} b", [{"a": a, "b": b} for a, b in pairs])

    assert (values, reported) == (expected, [n for n, v in enumerate(expected, 1) if v is None])


@pytest.mark.parametrize("numbers", [("8", "9", "10", "100"), (8, 9, 10, 100)])
@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("n > ${M}", [10, 100]),
        ("${M} < n", [10, 100]),
        ("n > '${M}'", [10, 100]),
        ("n >= ${M} + 0.5", [10, 100]),
        ("n NOT BETWEEN ${M} AND '10.50'", [8, 100]),
        ("n * ${M} > 81", [10, 100]),
        ("GREATEST(n, ${M}) = 9", [8, 9]),
        ("COALESCE(n, ${M}) > ${M}", [10, 100]),
        ("n = ${M}", [9]),
        ("n NOT IN (${M}, '10') AND n > 0", [8, 100]),
        ("'10' > ${M}", [8, 9, 10, 100]),
    ],
)
def test_a_text_variable_is_a_number_beside_numbers(numbers, condition, kept):
    result = declared(column("n", *numbers), {"filter": condition}, variables={"M": "9"}).run()

    assert [int(row["n"]) for row in result.to_records()] == kept


def test_decimals_are_never_compared_as_text():
    def kept(condition, value):
        operations = {"convert": {"n": "decimal"}}, {"filter": condition}
        run = declared(column("n", "9.50", "10.00"), *operations, variables={"M": value}).run()
        return [row["n"] for row in run.to_records()]

    assert kept("n > ${M}", "9.50") == [10]
    assert kept("n = ${M}", "9.5") == kept("n IN (${M})", "9.5") == [9.5]
    with pytest.raises(DataException, match="cannot compare text with a number"):
        kept("n > ${M}", "9,5")


@pytest.mark.parametrize(
    "condition", ["n = 1.5", "n IN (1.5, 3)", "NOT n = 2", "n = 1.5 AND LENGTH(n) = 4 AND ref <> 0"]
)
def test_numerals_equal_a_number_however_they_are_spelt(condition):
    rows = [{"n": "1.50", "ref": "void"}, {"n": "2.0", "ref": "1"}]

    assert declared(rows, {"filter": condition}).run().to_records() == rows[:1]


def test_words_are_not_put_in_order_beside_a_fraction():
    with pytest.raises(DataException, match="cannot compare text with a number"):
        declared(column("n", "10", "a", "b"), {"filter": "n > 9.5"}).run()


def test_a_variable_in_quotes_stays_text_beside_text():
    rows = [{"v": "1.1", "n": 10}, {"v": "1.10", "n": 10}]
    condition = {"filter": "v = '${V}' AND n > ${M} AND n <> ${M}"}

    assert (
        declared(rows, condition, variables={"V": "1.10", "M": "9"}).run().to_records() == rows[1:]
    )


@pytest.mark.parametrize("text", ["9 OR 1=1", "9' OR '1'='1", "nine", "n"])
def test_other_text_is_never_taken_for_a_number_or_for_sql(text):
    with pytest.raises(DataException, match="cannot be evaluated"):
        declared(column("n", "8", "10"), {"filter": "n > ${M}"}, variables={"M": text}).run()


@pytest.mark.parametrize(
    "ordered",
    [
        ["-3", "9", "10", "100", ""],
        ["0.5", "9", "9.25", "1e2"],
        ["9", "1,000", "20,000.5"],
        ["9", str(2**70), str(2**70 + 1)],
        ["9", "10", "100", "12a", "x", ""],
        ["10", "9", "a", "b", "c"],
    ],
)
def test_sort_puts_numerals_in_order_by_number(ordered):
    def run(sort):
        rows = declared(column("n", *reversed(ordered)), {"sort": sort}, chunk_rows=2).run()
        return [row["n"] for row in rows.to_records()]

    assert run("n") == ordered
    empty = [""] * ordered.count("")
    assert run({"by": "n", "descending": True}) == [*filter(None, reversed(ordered)), *empty]


@pytest.mark.parametrize(
    "operation",
    [
        {"add": {"x": "n * 2", "y": "n || '!'", "z": "n - AVG(n)", "w": "mixed + 1"}},
        {"add": {"x": "CASE WHEN code = '7' THEN n END"}},
        {"filter": "n > 1"},
        {"filter": "code = '7'"},
        {"defaults": {"n": 0, "mixed": 0, "late": 5, "none": 1}},
        {"convert": {"mixed": "text", "late": "text"}},
        {"sort": ["code", "n"]},
    ],
)
def test_chunk_size_never_changes_a_result(operation):
    cells = zip(
        ["1", "2", "", "10", "3", "9", "4", "2.5"],
        ["7", "8", "9", "10", "7", "07", "x", "7"],
        [1, 2, None, 4, 5, 6, 7, 7.5],
        [None] * 7 + [1],
        [None] * 8,
        strict=True,
    )
    rows = [dict(zip(["n", "code", "mixed", "late", "none"], row, strict=True)) for row in cells]

    results = [declared(rows, operation, chunk_rows=size).run() for size in (1, 2, 7, 99)]

    assert len({repr((r.to_records(), r.phases[-1].types)) for r in results}) == 1


def test_a_step_says_whether_any_part_of_a_table_will_do():
    operations = [
        {"rename": {"a": "b"}},
        {"defaults": {"b": 1}},
        {"add": {"k": "'loan'", "x": "b + 1", "y": "MAX(b)"}},
    ]

    steps = declared([], *operations).plans()[-1].steps

    assert [step.by_row for step in steps] == [True, True, True, False, False]
    assert [step.options for step in steps[-2:]] == [
        {"name": "x", "expression": "b + 1", "columns": ["b"], "aggregates": False},
        {"name": "y", "expression": "MAX(b)", "columns": ["b"], "aggregates": True},
    ]


def test_only_iso_dates_are_put_in_order_as_text():
    late = {"filter": "day > '2024-02-15'"}

    assert declared(column("day", "2024-03-01", "2024-01-31"), late).run().rows_written == 1
    result = declared(column("day", "31/01/2024", "01/03/2024"), late).run()
    assert result.to_records() == column("day", "01/03/2024")


def test_names_and_values_keep_the_spelling_that_yaml_would_lose():
    Path("in.csv").write_text("a,2024,NO\n1,2,3\n")
    Path("p.yaml").write_text(
        "steps:\n- {id: a, type: extract, source: in.csv}\n"
        "- {id: b, type: transform, input: a, operations: [{select: [NO, a, 2024]}, {drop: 2024},\n"
        "   {rename: {a: 2025}}, {add: {zip: 010, land: NO, at: 12:30, n: 7, ok: true}}]}"
    )

    assert Pipeline.from_file("p.yaml").run().to_records() == [
        {"NO": "3", "2025": "1", "zip": "010", "land": "NO", "at": "12:30", "n": 7, "ok": True}
    ]
