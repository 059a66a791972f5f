"""Text that nobody converted is read as its typed column would read it, or refused."""

import json
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from random import Random

import polars as pl
import pytest
import yaml
from formats.reading import workbook

from phaser import DataException, FloatColumn, Phase, Pipeline, row_step
from phaser.contracts import Contract
from phaser.steps.builtin import derive, lookup

MIXED = [["id", "v"], [1, 1.125], [2, "12,5"]]
DATES = "id,due,paid\n1,13/01/2024,02/02/2024\n2,01/03/2024,28/02/2024\n3,02/02/2024,\n"
COMMA = {"type": "float", "decimal": ","}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else workbook(content))
    return name


def declared(source, *operations, side=None, load=None, variables=None, **options):
    steps = [
        {"id": "read", "type": "extract", "source": source},
        *([{"id": "side", "type": "extract", "source": side}] if side else []),
        {"id": "tidy", "type": "transform", "input": "read", "operations": list(operations)},
        {"id": "save", "type": "load", "input": "tidy", "target": "out.csv", **(load or {})},
    ]
    Path("p.yaml").write_text(yaml.safe_dump({"steps": steps}, sort_keys=False))
    return Pipeline.from_file("p.yaml", variables, **options)


def values(name, *args, **options):
    """The same however the table is cut up."""
    whole, cut = (
        [row[name] for row in declared(*args, chunk_rows=rows, **options).run().to_records()]
        for rows in (1000, 1)
    )
    assert whole == cut
    return whole


def stop(*args, **options):
    with pytest.raises(DataException) as raised:
        declared(*args, **options).run()
    return raised.value.result.events.select("code", "message").row(-1)


@pytest.mark.parametrize(
    ("operations", "name", "expected"),
    [
        ([{"filter": "v > 100"}], "id", []),
        ([{"filter": "v < 2"}], "id", ["1"]),
        ([{"sort": "v"}], "id", ["1", "2"]),
        ([{"add": {"w": "v"}}, {"convert": {"w": "float"}}], "w", [1.125, 12.5]),
        ([{"add": {"w": "COALESCE(v, id)"}}, {"convert": {"w": COMMA}}], "w", [1.125, 12.5]),
        ([{"rename": {"v": "w"}}, {"sort": "w"}], "id", ["1", "2"]),
        ([{"add": {"w": "v || ' kg'"}}], "w", ["1.125 kg", "12,5 kg"]),
    ],
)
def test_number_cells_keep_their_value(operations, name, expected):
    assert values(name, saved("a.xlsx", MIXED), *operations) == expected


def test_a_default_beside_number_cells_is_text():
    source = saved("a.xlsx", [*MIXED, [3, None]])
    assert values("v", source, {"defaults": {"v": 0}}) == ["1.125", "12,5", "0"]


def test_number_cells_of_several_workbooks():
    saved("in/1.xlsx", MIXED), saved("in/2.xlsx", [["id", "v"], [3, 2.125]])
    assert values("v", "in/*.xlsx", {"convert": {"v": "float"}}) == [1.125, 12.5, 2.125]
    assert values("id", "in/*.xlsx", {"sort": "v"}) == ["1", "3", "2"]


@pytest.mark.parametrize("kind", ["float", COMMA])
def test_number_cells_that_are_looked_up(kind):
    side = saved("side.xlsx", MIXED[:2])
    operations = {"lookup": {"input": "side", "on": "id"}}, {"convert": {"v": kind}}
    assert values("v", saved("a.csv", "id;n\n1;2\n"), *operations, side=side) == [1.125]


def test_number_cells_in_python_steps():
    @row_step
    def copy(row):
        return {**row, "w": row["v"]}

    phases = [
        Phase("Copy", [copy, lookup("size", on="v")]),
        Phase("Read", columns=FloatColumn("w", decimal=",")),
    ]
    pipeline = Pipeline(source=saved("a.xlsx", MIXED), phases=phases)
    pipeline.context.set_source("size", {1.125: "small", 1125.0: "huge"})
    rows = pipeline.run().to_records()
    assert [(row["w"], row["size"]) for row in rows] == [(1.125, "small"), (12.5, None)]


def test_an_extras_keys_are_not_guessed():
    operations = {"convert": {"k": "float"}}, {"lookup": {"input": "side", "on": "k"}}
    side = saved("side.csv", "k;name\n1.250;a\n")
    code, message = stop(saved("a.csv", "k\n1250\n"), *operations, side=side)
    assert code == "ambiguous"
    assert message.endswith("three decimal places. Convert that column first.")


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ({"filter": "paid > due"}, ["1"]),
        ({"filter": "due >= '2024-02-01'"}, ["2", "3"]),
        ({"filter": "due BETWEEN '2024-01-01' AND paid"}, ["1"]),
        ({"filter": "due = MAX(due)"}, ["2"]),
        ({"filter": "CAST(due AS DATE) = '2024-03-01'"}, ["2"]),
        ({"filter": "STRPTIME(due, '%d/%m/%Y') > '2024-02-15'"}, ["2"]),
        ({"filter": "due = '01/03/2024'"}, ["2"]),
        ({"sort": "due"}, ["1", "3", "2"]),
    ],
)
def test_dates_go_in_order_of_time(operation, expected):
    assert values("id", saved("a.csv", DATES), operation) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["13.01.2024", "02.02.2024"],
        ["01/13/2025", "02/02/2025"],
        ["9 Jan 2024", "10 Feb 2024"],
        ["2024-1-9", "2024-1-10"],
        ["2024-01-01T10:00:00+05:00", "2024-01-01T09:00:00+00:00"],
        ["1 Main Street", "2 High Street"],
        ["1.2.10", "1.3.0a"],
    ],
)
def test_sorting_leaves_the_cells_as_they_are(cells):
    assert values("d", saved("a.csv", "\n".join(["d", *cells[::-1]])), {"sort": "d"}) == cells


@pytest.mark.parametrize("operation", [{"filter": "d > '2024-01-01'"}, {"sort": "d"}])
def test_dates_that_cannot_be_read_are_refused(operation):
    assert stop(saved("a.csv", "d\n01/02/2024\n"), operation)[0] == "ambiguous"
    _, message = stop(saved("a.csv", "d\n13.01.2024\nsoon\n"), operation)
    assert "not plainly dates" in message


@pytest.mark.parametrize(("row", "passes"), [(1, True), (2, False)])
def test_a_gate_compares_dates(row, passes):
    lines = ["id,due,paid", DATES.splitlines()[row], "4,14/01/2024,15/01/2024"]
    load = {"quality_checks": [{"type": "expression", "expression": "paid >= due"}]}
    pipeline = declared(saved("a.csv", "\n".join(lines)), load=load)
    assert pipeline.run(check=False).success is passes


@pytest.mark.parametrize("before", [[], [{"convert": {"d": "date"}}]])
def test_a_badly_spelt_date_is_blamed(before):
    source, late = saved("a.csv", "d\n2024-01-05\n"), {"filter": "d >= ${D}"}
    _, message = stop(source, *before, late, variables={"D": "06/01/2024"})
    assert "'06/01/2024', in the expression or a variable, is not a date" in message


@pytest.mark.parametrize(
    ("first", "second", "kind", "expected"),
    [
        ('n,v\n1,"1,250"', "n;v\n2;3,5", "float", [1250, 3.5]),
        ("n,v\n1,1.250", "n;v\n2;3,5", "float", [1.25, 3.5]),
        ("n;v\n1;1.250\n2;0,5", "n,v\n3,3.5", "float", [1250, 0.5, 3.5]),
        ("n;v\n1;1.250", "n;v\n2;3,5", "float", None),
        ("n,v\n1,1.250", "n;v\n2;1.250\n3;3,5", "float", None),
        ("n,v\n1,01/02/2024", "n,v\n2,13/01/2024", "date", None),
        ("n,v\n1,01/13/2024", "n,v\n2,13/01/2024", "date", None),
        ("n,v\n1,01/01/2024", "n,v\n2,13/01/2024", "date", [date(2024, 1, 1), date(2024, 1, 13)]),
    ],
)
def test_no_file_decides_for_another(first, second, kind, expected):
    saved("in/1.csv", first), saved("in/2.csv", second)
    operations = {"rename": {"v": "w"}}, {"convert": {"w": kind}}
    if expected:
        assert values("w", "in/*.csv", *operations) == expected
    else:
        assert stop("in/*.csv", *operations)[0] == "ambiguous"


@pytest.mark.parametrize(
    ("expression", "value", "expected"),
    [
        ("price = ${P}", "2.5", ["1"]),
        ("price IN (${P})", ["2.5", "10.0"], ["1", "2"]),
        ("price NOT IN (${P})", "2.5", ["2"]),
        ("price <> ${P}", "2.5", ["2"]),
        ("price * ${P} = 5", "2", ["1"]),
        ("price = '${P}'", "2.5", []),
        ("zip = ${P}", "1234", ["2"]),
        ("zip = ${P}", "01234", ["1"]),
        ("zip LIKE ${P}", "1234", ["2"]),
        ("name IS NULL AND zip <> ''", "", ["2"]),
        ("name = '' AND zip IS NOT NULL", "", ["2"]),
        ("TRIM(name) IN ('', 'x')", "", ["2"]),
        ("CASE name WHEN '' THEN true ELSE false END", "", ["2"]),
        ("COALESCE(name, zip, '') = '1234'", "", ["2"]),
    ],
)
def test_text_variables_and_empty_text(expression, value, expected):
    source = saved("a.csv", "id,price,zip,name\n1,2.50,01234,Ann\n2,10,1234,\n")
    assert values("id", source, {"filter": expression}, variables={"P": value}) == expected


@pytest.mark.parametrize(
    "operation",
    [
        {"add": {"x": "p * 2"}},
        {"add": {"x": "CAST(p AS DOUBLE)"}},
        {"filter": "p = 1.25"},
        {"sort": "p"},
    ],
)
def test_an_ambiguous_number_stops_as_in_convert(operation):
    assert stop(saved("a.csv", "id;p\n1;1.250\n2;900\n"), operation)[0] == "ambiguous"


def test_an_ambiguous_number_is_still_text():
    source = saved("a.csv", "id;p\n1;1.250\n2;\n")
    assert values("x", source, {"filter": "p IS NOT NULL"}, {"add": {"x": "p"}}) == ["1.250"]


@pytest.mark.parametrize(
    "before", [[], [{"convert": {"p": "float"}}], [{"convert": {"p": "decimal"}}]]
)
@pytest.mark.parametrize("places", [0, 2])
def test_halves_round_away_from_zero(before, places):
    random = Random(1)
    cells = [
        Decimal(random.randint(-(10**n), 10**n) * 5).scaleb(-1 - places)
        for n in range(12)
        for _ in range(20)
    ]
    source = saved("a.csv", "\n".join(["p", *map(str, cells)]))
    result = declared(source, *before, {"add": {"x": f"ROUND(p, {places})"}}).run()
    step = Decimal(1).scaleb(-places)
    found = [Decimal(str(row["x"])) for row in result.to_records()]
    assert found == [cell.quantize(step, ROUND_HALF_UP) for cell in cells]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 / (p * 100000000)", 4e-9),
        ("1 / 3.0", 1 / 3),
        ("(1000 / p) * (1000 / p)", 160_000),
        ("1000 / p * p / p * p", 1000),
        ("ROUND(100 * p / SUM(p), 1)", 100),
    ],
)
def test_a_decimal_quotient_keeps_its_digits(expression, expected):
    operations = {"convert": {"p": "decimal"}}, {"add": {"x": expression}}
    [found] = values("x", saved("a.csv", "p\n2.50\n"), *operations)
    assert float(found) == pytest.approx(expected, rel=1e-15, abs=0)


def test_a_quotient_that_would_vanish_is_a_bad_row():
    operations = {"convert": {"p": "decimal"}}, {"add": {"x": "1 / p"}}
    assert stop(saved("a.csv", f"p\n{10**19}\n"), *operations)[0] == "arithmetic"


@pytest.mark.parametrize(
    "operation", [{"sort": "^a$"}, {"defaults": {"^a$": 3}}, {"distinct": True}]
)
@pytest.mark.parametrize("cells", [["1", "2"], ["1", "x"], ["13/01/2024", "01/02/2024"]])
def test_a_name_like_a_pattern(operation, cells):
    source = saved("a.csv", f"^a$,b\n{cells[0]},1\n{cells[1]},1\n,1\n")
    assert values("^a$", source, operation)[:2] == cells


def test_each_file_of_a_batch_has_its_own_outputs():
    saved("in/feb.csv", "ref\n1\n0\n"), saved("in/jan.csv", "ref\n2\n-1\n")
    schema = {"type": "object", "properties": {"ref": {"type": "integer", "minimum": 1}}}
    saved(
        "c.yaml", json.dumps({"metadata": {"name": "c", "version": "1.0.0"}, "json_schema": schema})
    )
    gate = {"ref": "c.yaml", "on_error": "quarantine", "dlq": {"target": "dlq.jsonl"}}
    declared("in/jan.csv", load={"contract": gate}).run_many("in", None)
    for month, kept, set_aside in (("feb", 1, "0"), ("jan", 2, "-1")):
        assert pl.read_csv(f"out_{month}.csv")["ref"].to_list() == [kept]
        assert json.loads(Path(f"dlq_{month}.jsonl").read_text())["payload"] == {"ref": set_aside}


@pytest.mark.parametrize("step", [derive(w=pl.col("v")), lookup("side", on="id")])
def test_number_cells_that_are_derived_or_come_from_an_extra(step):
    phases = [Phase("Copy", [step]), Phase("Read", columns=FloatColumn("w", decimal=","))]
    pipeline = Pipeline(source=saved("a.xlsx", MIXED[:2]), phases=phases)
    if step.__name__ == "lookup":
        pipeline.init_source("side", saved("side.xlsx", [["id", "w"], [1, 1.125]]))
    assert pipeline.run().to_records()[0]["w"] == 1.125


@pytest.mark.parametrize(
    "rule",
    [
        {"type": "expression", "expression": "p < 5"},
        {"rule": "max", "column": "p", "mustBeLessThan": 5},
    ],
)
@pytest.mark.parametrize(("separator", "passes"), [(",", True), (";", False)])
def test_quality_rules_know_how_the_file_is_spelt(rule, separator, passes):
    source = saved("a.csv", "id,p\n1,1.250\n".replace(",", separator))
    contract = Contract("c", quality=[{"name": "small", **rule}])
    assert Pipeline(source=source, source_contract=contract).run(check=False).success is passes


def test_renumbered_rows_of_several_files_are_not_guessed():
    saved("in/1.csv", 'n,v\n1,"1,250"'), saved("in/2.csv", "n;v\n2;3,5")
    saved("counting.py", "import phaser\nclass Count(phaser.Phase):\n    renumber = True\n")
    steps = [
        {"id": "read", "type": "extract", "source": "in/*.csv"},
        {"id": "count", "type": "transform", "input": "read", "phase": "counting:Count"},
        {
            "id": "tidy",
            "type": "transform",
            "input": "count",
            "operations": [{"convert": {"v": "float"}}],
        },
    ]
    with pytest.raises(DataException, match="which file that is has been lost"):
        Pipeline.from_file(saved("p.yaml", yaml.safe_dump({"steps": steps}))).run()
