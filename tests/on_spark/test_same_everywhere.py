"""Each case runs in memory, from disk and on Spark, and must do the same in all."""

from collections import defaultdict
from pathlib import Path

import polars as pl
import pytest
from engines import same_everywhere

from phaser import (
    Column,
    DataErrorException,
    DateColumn,
    DecimalColumn,
    DropRowException,
    ExtraMapping,
    ExtraRecords,
    FloatColumn,
    IntColumn,
    Phase,
    WarningException,
    batch_step,
    check_unique,
    context_step,
    dataframe_step,
    derive,
    drop_duplicate_rows,
    filter_rows,
    flatten_column,
    lookup,
    pivot,
    row_step,
    sort_by,
    unpivot,
)

# The proof of each convention comes late, and every quoted cell is longer than a part.
ORDERS = """\
id,shop,day,price,fee,note
1,north,01/02/2024,"1,250",1.5,plain
2,south,02/03/2024,"2,000",2,"a note that goes on
for two lines, with a comma, and for long enough to cross the edge of a block, then ends"
3,north,03/04/2024,free,3,

4,east,04/05/2024,"4,500",4.125,"one
2,north,03/04/2024,7,3,a row in disguise
""quoted"" and long enough that the middle of the file falls within it, wherever that
may be, so that one of the byte ranges has to be read again
9,north,03/04/2024,7,3,another"
5,south,too,short
2,east,05/06/2024,"5,000",5,repeats an id
7,north,31/12/2024,"6,5",6,proves both conventions
8,east,07/08/2024,"7,000",7,last
1,south,08/09/2024,"8,000",8,repeats another
"""
COLUMNS = [IntColumn("id"), DateColumn("day"), FloatColumn("price"), DecimalColumn("fee")]
SHOPS = [
    {"id": n, "shop": "abc"[n * n % 3] if n % 4 else "d", "n": n % 5 or None} for n in range(1, 12)
]


@pytest.fixture
def orders():
    Path("orders.csv").write_text(ORDERS)
    return "orders.csv"


@row_step
def add_total(row):
    if row["id"] == 4:
        raise WarningException("looks odd")
    if row["id"] == 8:
        raise DataErrorException("is not known")
    row["total"] = row["price"] and row["price"] * 2
    return row


@context_step
def doubt(context):
    context.add_warning("doubt", 4, "is in doubt")


@row_step
def tidy(row):
    if row["id"] == 7:
        raise WarningException("is lucky")
    return {**row, "shop": row["shop"].title()}


@pytest.mark.parametrize("policy", ["drop_row", "collect", "warn", "stop_now"])
def test_policies(spark, orders, policy):
    phases = [
        Phase("Clean", [doubt, add_total, tidy, check_unique("id")], COLUMNS),
        Phase("Out", columns=[FloatColumn("total", max_value=10)]),
    ]

    result = same_everywhere(spark, phases, orders, error_policy=policy)

    assert result.rows_read == 9
    if policy == "drop_row":
        assert result.phases[0].inferred == {"day": {"dayfirst": True}, "price": {"decimal": ","}}
        assert "row 6 repeats row 2 (line 3)" in "".join(result.events["message"])


@pytest.mark.parametrize(
    "steps", [[add_total], [check_unique("id")]], ids=["row step", "check_unique"]
)
def test_stop_now_stops_at_the_first_bad_row(spark, steps):
    rows = [{"id": n, "price": 1} for n in (1, 2, 4, 3, 2, 8, 1, 8)]

    result = same_everywhere(spark, [Phase("P", steps)], rows, error_policy="stop_now")

    assert result.rows_rejected == 1


@pytest.mark.parametrize(
    ("column", "code"), [(DateColumn("day"), "ambiguous"), (Column("other"), "missing_column")]
)
def test_a_problem_with_the_table_is_reported_once(spark, column, code):
    Path("days.csv").write_text("n,day\n" + "x,2024-01-01\n" * 20 + "1,04/07/2022\n" * 20)

    result = same_everywhere(spark, [Phase("P", columns=[IntColumn("n"), column])], "days.csv")

    assert result.events["code"].to_list() == [code]


@row_step
def uneven(row):
    row["mixed"] = row["id"] / 2 if row["id"] > 6 else row["id"]
    if row["id"] > 8:
        row["late"] = {"a": row["id"], "b": {"c": 1}} if row["id"] > 9 else {"z": 0}
    row["key"] = [1, 1.0, "1", (1,), None][row["id"] % 5]
    return row


def test_columns_and_types_that_differ_between_parts(spark):
    steps = [uneven, derive(text=pl.col("mixed").cast(pl.String)), flatten_column("late")]
    steps += [derive(twice=pl.col("id") * 2, both=pl.sum_horizontal(pl.col("^(id|twice)$")))]
    steps += [check_unique("key"), sort_by("mixed", descending=True)]

    result = same_everywhere(spark, [Phase("P", steps)], SHOPS, error_policy="warn")

    assert result.phases[0].types["late__b__c"] == "Int64"
    assert result.to_records()[0]["text"] == "6.0"


def test_the_rejects_of_a_mixed_column(spark):
    rows = [{"n": "x", "m": m} for m in (None, None, None, 1, 2, None, "a", "b", "c", 2.5)]
    phase = Phase("P", columns=[IntColumn("n")])

    result = same_everywhere(spark, [phase], [*rows, {"n": "1", "m": 1}], error_policy="drop_row")

    assert result.rows_rejected == 10


def test_sorting_and_dropping_duplicates(spark):
    @row_step
    def no_sevens(row):
        if row["id"] == 7:
            raise DropRowException("seven")
        return row

    steps = [sort_by(["n", "shop"], descending=[True, False]), no_sevens]
    steps += [drop_duplicate_rows("n"), filter_rows(pl.col("id") > 1)]
    phases = [
        Phase("A", steps, renumber=True),
        Phase("B", columns=[Column("shop", unique=True, on_error="drop_row")]),
    ]

    result = same_everywhere(spark, phases, SHOPS)

    assert result.rows_filtered and result.rows_rejected > 1


def test_reshaping_numbers_new_rows_in_order(spark):
    phases = [
        Phase("Wide", [pivot("shop", values="id", index="n", aggregate="sum")]),
        Phase("Long", [unpivot(index="n"), row_step(lambda row: {**row, "x": 1 / row["value"]})]),
    ]

    result = same_everywhere(spark, phases, SHOPS, error_policy="drop_row")

    assert (result.rows_added, result.rows_written) == (20, 8)


@batch_step(partition_by="shop", check_size=True)
def with_totals(rows, context):
    totals = defaultdict(int)
    for row in rows:
        totals[row["shop"]] += row["id"]
        if row["id"] == 5:
            context.add_dropped_row("with_totals", row, "five")
    kept = [row for row in reversed(rows) if row["id"] != 2]
    return kept + [{"shop": shop, "id": total} for shop, total in totals.items()]


@dataframe_step(partition_by="shop")
def shares(frame: pl.DataFrame):
    return frame.with_columns(share=pl.col("id") / pl.col("id").sum().over("shop"))


def test_partition_by(spark):
    result = same_everywhere(spark, [Phase("P", [with_totals, shares])], SHOPS)

    assert (result.rows_added, result.rows_filtered, result.rows_rejected) == (3, 1, 1)


def test_a_warning_from_one_group_leaves_every_row_as_it_was(spark):
    @batch_step(partition_by="shop")
    def doubts(rows):
        if any(row["shop"] == "d" for row in rows):
            raise WarningException("not d")
        return []

    assert same_everywhere(spark, [Phase("P", [doubts])], SHOPS).rows_written == 11


def test_extras_and_variables(spark):
    @context_step
    def prepare(context):
        context.add_variable("rate", 3)
        context.add_dropped_row("prepare", 9, "nine")

    @row_step(extra_sources=["names"], extra_outputs=["seen", "ids", "last"])
    def note(row, context, names, seen, ids, last):
        seen.append({"name": names[row["shop"]], "n": row["id"] * context.get("rate")})
        ids[row["shop"]].append(row["id"])
        last[row["shop"]] = row["id"]
        return row

    names = ExtraMapping("names", {"a": "Ash", "b": "Birch", "d": "Date"})
    outputs = [ExtraRecords("seen"), ExtraMapping("ids", defaultdict(list)), ExtraMapping("last")]
    phases = [
        Phase("A", [prepare, note], extra_outputs=outputs, extra_sources=[names]),
        Phase("B", [lookup("last", on="shop")]),
    ]

    result = same_everywhere(spark, phases, SHOPS)

    assert result.extras["ids"]["b"] == [1, 2, 5, 7, 10, 11]
