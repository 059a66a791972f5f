from datetime import date

import polars as pl
import pytest

from phaser.quality import QualityRule, evaluate_quality

FRAME = pl.DataFrame(
    {
        "n": [1, 2, None],
        "word": ["select", "it's", "--"],
        "numeral": ["9", "10", ""],
        "limit": ["10", "9", "1"],
        "code": ["007", "7", "07"],
        "day": [date(2024, 1, 1)] * 3,
    }
)


def rule(expression):
    return {"name": "r", "type": "expression", "expression": expression}


def outcome(expression, frame=FRAME):
    return evaluate_quality([rule(expression)], frame).outcomes[0]


@pytest.mark.parametrize(
    ("expression", "failing"),
    [
        ("n > 1", 2),
        ("n > 0 OR n IS NULL", 0),
        ("COUNT(*) = 3", 0),
        ("SUM(n) > 5", 1),
        ("n <= MAX(n)", 1),
        ("word IN ('select', 'it''s', '--')", 0),
        ("EXTRACT(year FROM day) = 2024", 0),
        ("day >= '2024-01-01'", 0),
        ("MAX(day) BETWEEN '2025-01-01' AND '2026-01-01'", 1),
        ("numeral > 9", 2),
        ('numeral < "limit"', 2),
        ("numeral = '9'", 2),
        ("numeral IN ('9', '10')", 1),
        ('LENGTH(numeral) = 2 AND "limit" > 5', 2),
        ("code = '007'", 2),
        ("NULL", 1),
    ],
)
def test_rows_for_which_the_condition_is_not_true(expression, failing):
    found = outcome(expression)
    assert (found.observed, found.failure_count, found.passed) == (failing, failing, not failing)


def test_no_rows_break_no_condition():
    assert outcome("n > 1", FRAME.clear()).passed


@pytest.mark.parametrize("expression", ["n > 1", "n LIKE 'a%'", "EXTRACT(year FROM n) > 1"])
def test_a_column_of_no_type_suits_any_condition(expression):
    assert outcome(expression, pl.DataFrame({"n": [None]})).observed == 1
    assert outcome(expression, pl.DataFrame()).passed


def test_numbers_of_mixed_types_are_compared():
    assert outcome("n > 1", pl.DataFrame([pl.Series("n", [1, 2.5], pl.Object)])).observed == 1


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("m > 1", "no column 'm'"),
        ("n + 1", "not true or false"),
        ("word > 1", "word is String"),
        ("CAST(word AS INT) > 1", "cannot be evaluated"),
    ],
)
def test_a_condition_that_does_not_suit_the_data_fails(expression, words):
    found = outcome(expression)
    assert (found.passed, found.observed) == (False, None)
    assert words in found.message


@pytest.mark.parametrize(
    "expression",
    [
        "n IN (SELECT n FROM read_csv('{}'))",
        "n IN (sElEcT n FROM \"read_csv\"('{}'))",
        "n IN (FROM '{}')",
        "n IN ((WITH t AS (FROM '{}') FROM t))",
        "EXISTS (SELECT 1 FROM read_parquet('{}'))",
        "n /* ' */ IN (SELECT n FROM '{}') /* ' */",
        "word = E'\\'' OR n IN (SELECT n FROM '{}') OR word = E'\\''",
        "word = $$'$$ OR n IN (SELECT n FROM '{}') OR word = $$'$$",
    ],
)
def test_a_file_is_out_of_reach_and_the_engine_never_sees_the_text(
    expression, tmp_path, monkeypatch
):
    (file := tmp_path / "n.csv").write_text("n\n1\n")
    monkeypatch.setattr(pl, "sql_expr", lambda text: pytest.fail("the text was parsed"))
    with pytest.raises(ValueError, match=r"rule\.expression: (found a query|cannot read)"):
        QualityRule.from_dict(rule(expression.format(file)))


@pytest.mark.parametrize(
    "expression",
    ["", "n >", "n > 1 ANDD", "n > 1; n", "n > 1) OR (1", "word = 'a", "__import__('os')", "*"],
)
def test_what_is_not_one_expression_is_refused(expression):
    with pytest.raises(ValueError, match=r"rule\.expression: "):
        QualityRule.from_dict(rule(expression))


def test_a_long_expression_works_up_to_the_limit():
    assert outcome(" AND ".join(["n > 0"] * 100)).observed == 1
    assert outcome(f"n IN ({', '.join(map(str, range(5000)))})").observed == 1
    with pytest.raises(ValueError, match="limit is 200 operators"):
        QualityRule.from_dict(rule("n" + " + 1" * 5000))


@pytest.mark.parametrize(
    ("expression", "failing"),
    [
        ("a * b >= 0", 1),
        ("NOT a * b < 0", 1),
        ("a / b > 0", 1),
        ("b = 0 OR a / b > 0", 0),
        ("CASE WHEN b > 0 THEN LN(a / b) > 0 ELSE true END", 0),
        ("SUM(a) > 0 AND SUM(a) * 2 > 0", 0),
        ("small + small = 400", 0),
        ("b < '10'", 0),
    ],
)
def test_a_row_never_passes_or_fails_by_a_wrong_number(expression, failing):
    small = pl.Series([200] * 3, dtype=pl.UInt8)
    frame = pl.DataFrame({"a": [2**62, 2**62, 6], "b": [4, 0, 2], "small": small})

    assert outcome(expression, frame).observed == failing


def test_an_aggregate_of_wrong_numbers_is_no_measurement():
    found = outcome("SUM(1 / (n - 1)) > 0")

    assert (found.passed, found.message) == (False, "the expression divides by zero")


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(2**63 - 1, pl.Int64), (2**126, pl.Int128), (10**38 - 1, pl.Decimal(38, 0)), (255, pl.UInt8)],
)
def test_a_sum_never_wraps(value, dtype):
    frame = pl.DataFrame({"n": pl.Series([str(value)] * 3).cast(dtype)})
    rules = [{"name": "total", "rule": "sum", "column": "n"}]

    assert evaluate_quality(rules, frame).outcomes[0].observed == 3 * value


def test_every_link_of_a_long_chain_is_checked():
    frame = pl.DataFrame({"n": [1, 2**63 - 30, 2**63 - 50]})

    assert outcome("n" + " + 1" * 40 + " <> 0", frame).observed == 1
