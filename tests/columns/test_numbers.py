from decimal import Decimal

import pytest
from running import apply, messages, reported, run, values

import phaser
from phaser import DecimalColumn, FloatColumn, IntColumn

every_type = pytest.mark.parametrize("kind", [IntColumn, FloatColumn, DecimalColumn])
fractional = pytest.mark.parametrize("kind", [FloatColumn, DecimalColumn])


@every_type
@pytest.mark.parametrize(
    ("text", "number"),
    [
        (" 5 ", 5),
        ("\xa05", 5),
        ("+5", 5),
        ("-5", -5),
        ("−5", -5),
        ("007", 7),
        ("9.0", 9),
        ("1e3", 1000),
        ("1.5E+2", 150),
        ("1,234", 1234),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("1 234", 1234),
        ("1'234", 1234),
        ("12,34,567", 1234567),
        ("１２３", 123),
        ("$5", 5),
        ("-$5", -5),
        ("5 €", 5),
        ("(12)", -12),
        ("($1,200.00)", -1200),
    ],
)
def test_spellings_of_whole_numbers(kind, text, number):
    assert values(kind("n"), [text]) == [kind("n").cast(text)] == [number]


@fractional
@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("12,5", 12.5),
        ("0,125", 0.125),
        (".5", 0.5),
        ("25e-2", 0.25),
        ("１２．５", 12.5),
        ("£12.50", 12.5),
        ("(12.50)", -12.5),
    ],
)
def test_spellings_of_fractions(kind, text, number):
    assert values(kind("n"), [text]) == [kind("n").cast(text)] == [number]


@every_type
@pytest.mark.parametrize(
    "text",
    [
        *("12 kg", "5%", "#DIV/0!", "five", "1,23,4", "12,34.5", "1.2.3", "1 2", "1_000", "--5"),
        *("(5", "(-5)", "0x10", "inf", "-Infinity", "1e999", "1e" + "9" * 30, "$", "True"),
    ],
)
def test_what_is_not_a_number_is_one_cell_error(kind, text):
    result = apply(kind("n", null=False, min_value=0), ["1", text])
    assert reported(result, "row_num", "column", "value", "code") == [(2, "n", text, "cast")]
    assert result.to_records() == [{"n": 1}, {"n": None}]


@pytest.mark.parametrize(
    ("kind", "expected"), [(IntColumn, int), (FloatColumn, float), (DecimalColumn, Decimal)]
)
@pytest.mark.parametrize("cell", ["2", 2, 2.0, Decimal("2.00")])
def test_any_number_becomes_the_type_of_the_column(kind, expected, cell):
    assert [(type(value), value) for value in values(kind("n"), [cell])] == [(expected, 2)]


@pytest.mark.parametrize("cell", ["3.9", 3.9, Decimal("3.9"), "3,9", "1e-1", True, str(2**63)])
def test_an_int_is_never_cut_off(cell):
    assert reported(apply(IntColumn("n"), [cell])) == [("WARNING", 1, "cast")]


def test_large_ints_do_not_pass_through_floats():
    cells = ["9007199254740993", "9007199254740993.0", str(2**63 - 1), str(-(2**63))]
    assert values(IntColumn("n"), cells) == [2**53 + 1, 2**53 + 1, 2**63 - 1, -(2**63)]


@every_type
def test_nan_is_missing_and_infinity_is_an_error(kind):
    result = apply(kind("n", null=False, min_value=0), [float("nan"), float("inf")])
    assert reported(result, "code") == [("null",), ("cast",)]


@every_type
def test_bounds_are_inclusive(kind):
    result = apply(kind("n", min_value=1, max_value=3), ["0", "1", "3", "4", ""])
    assert messages(result) == [
        "n: found '0'; expected at least 1 (min_value)",
        "n: found '4'; expected at most 3 (max_value)",
    ]


@fractional
@pytest.mark.parametrize("chunk_rows", [1, 1000])
@pytest.mark.parametrize(
    ("proof", "expected"), [("7", "1234"), ("2.5", "1234"), ("2,5", "1.234"), ("1.000,5", "1.234")]
)
def test_the_last_cell_can_settle_the_mark_for_the_first(kind, chunk_rows, proof, expected):
    first, *_ = values(kind("n"), ["1,234", "5", proof], chunk_rows=chunk_rows)
    assert first == kind("n").cast(expected)


def test_proof_is_found_far_down_a_column_and_recorded():
    result = apply(FloatColumn("n"), ["1.234", *["1"] * 2000, "2,5"])
    assert result.to_records()[0] == {"n": 1234}
    assert result.phases[0].inferred == {"n": {"decimal": ","}}


def test_each_column_has_its_own_mark():
    rows = [{"a": "1,234", "b": "1,234"}, {"a": "0,5", "b": "0.5"}]
    result = run(rows, columns=[FloatColumn("a"), FloatColumn("b")])
    assert result.to_records()[0] == {"a": 1.234, "b": 1234}


@every_type
@pytest.mark.parametrize("policy", ["collect", "drop_row", "warn", "stop_now"])
def test_proof_of_both_marks_stops_at_an_ambiguous_cell(kind, policy):
    result = apply(kind("n"), ["1,234", "2,0", "2.0"], policy=policy)
    assert not result.success
    [message] = messages(result)
    assert all(part in message for part in ("'1,234'", "'2,0'", "'2.0'", "decimal="))


@fractional
def test_both_marks_are_fine_when_no_cell_is_ambiguous(kind):
    assert values(kind("n"), ["2,5", "2.5"]) == [2.5, 2.5]


@every_type
@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_a_semicolon_file_needs_proof(kind, cell, tmp_path):
    (source := tmp_path / "in.csv").write_text(f"id;n\n1;5\n2;{cell}\n")
    result = run(source, columns=kind("n"), policy="warn")
    assert reported(result, "type", "line", "code") == [("ERROR", 3, "ambiguous")]
    assert "decimal=" in messages(result)[0]
    told = run(source, columns=kind("n", decimal="." if "," in cell else ","))
    assert told.to_records()[1]["n"] == 1234


@fractional
def test_a_declared_mark_makes_the_other_a_cell_error(kind):
    assert reported(apply(kind("n", decimal=","), ["2,5", "2.5"])) == [("WARNING", 2, "cast")]


def test_a_stray_fraction_does_not_shrink_whole_numbers():
    assert apply(IntColumn("n"), ["1,000", "3,9"]).events["code"].to_list() == ["ambiguous"]


@pytest.mark.parametrize("cell", ["1.999", 1.999, Decimal("1.999"), "1e-3"])
def test_decimals_are_never_rounded(cell):
    [message] = messages(apply(DecimalColumn("n", places=2), [cell]))
    assert "at most 2 decimal places" in message


def test_places_sets_the_scale():
    assert list(map(str, values(DecimalColumn("n", places=2), ["1", "1.5000", 0.1]))) == [
        "1.00",
        "1.50",
        "0.10",
    ]


@pytest.mark.parametrize("chunk_rows", [7, 1000])
def test_a_late_decimal_keeps_its_digits(chunk_rows):
    found = values(DecimalColumn("n"), [*["1.2"] * 200, "1.2345"], chunk_rows=chunk_rows)
    assert (str(found[0]), str(found[-1])) == ("1.2000", "1.2345")


@pytest.mark.parametrize("chunk_rows", [1, 10])
def test_decimals_too_unlike_to_share_a_scale_stay_exact(chunk_rows):
    cells = ["9" * 38, "0." + "1" * 37, "-" + "7" * 30]
    assert values(DecimalColumn("n"), cells, chunk_rows=chunk_rows) == list(map(Decimal, cells))


@pytest.mark.parametrize(
    "options",
    [
        {"min_value": 2, "max_value": 1},
        {"min_value": "low"},
        {"default": "none yet"},
        {"allowed_values": ["one"]},
        {"decimal": ";"},
        {"places": -1},
        {"places": 1.0},
    ],
)
def test_bad_declarations_are_refused(options):
    with pytest.raises(phaser.PhaserError, match="Column 'n' has"):
        DecimalColumn("n", **options)


@pytest.mark.parametrize(("decimal", "weights"), [(None, None), (",", [2.5])])
def test_an_earlier_phase_may_leave_out_the_only_proof_of_a_decimal_comma(decimal, weights):
    rows = [{"id": "?", "Net kg": "0,5"}, {"id": "2", "Net kg": "2,500"}]
    phases = [
        phaser.Phase(columns=IntColumn("id"), error_policy="drop_row"),
        phaser.Phase(columns=FloatColumn("weight", rename="net kg", decimal=decimal)),
    ]

    result = phaser.Pipeline(source=rows, phases=phases).run(check=False)

    if weights:
        assert result.to_polars()["weight"].to_list() == weights
    else:
        assert "no cell that is left shows one" in result.events["message"][-1]
