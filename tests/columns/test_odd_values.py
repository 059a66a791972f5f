from datetime import datetime
from decimal import Decimal

import pytest

from phaser import (
    DataErrorException,
    DateTimeColumn,
    DecimalColumn,
    IntColumn,
    Phase,
    Pipeline,
    check_unique,
)


@pytest.mark.parametrize("text", ["Jan 31 2024 2025", "Jan 2024 at 5", "31 Jan 2024 7"])
def test_a_stray_number_is_not_made_part_of_a_date(text):
    with pytest.raises(DataErrorException):
        DateTimeColumn("at").cast(text)


@pytest.mark.parametrize("text", ["Jan 31st, 2024 at 5pm", "Wed, 31 Jan 2024 17:00:00"])
def test_a_time_beside_a_month_name_is_read(text):
    assert DateTimeColumn("at").cast(text) == datetime(2024, 1, 31, 17)


def test_decimals_too_unlike_to_share_a_scale_are_still_compared():
    values = ["1000000000", "0." + "1" * 30, "-1"]
    phase = Phase(columns=DecimalColumn("v", min_value=0), error_policy="drop_row")

    result = Pipeline(source=[{"v": value} for value in values], phases=[phase]).run()

    assert [row["v"] for row in result.to_records()] == list(map(Decimal, values[:2]))


def test_a_repeat_is_found_under_a_header_that_looks_like_a_pattern():
    with pytest.raises(DataErrorException, match="row 2 repeats row 1"):
        check_unique("^a$")([{"^a$": 1}] * 2)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (IntColumn("v"), ["15,000", "250,000", "1,00"]),
        (DateTimeColumn("v"), ["01/02/2024", "03/04/2024", "31/02/2024"]),
    ],
)
def test_a_slip_does_not_settle_a_columns_convention(column, cells):
    pipeline = Pipeline(source=[{"v": cell} for cell in cells], phases=[Phase(columns=column)])

    assert pipeline.run(check=False).events["code"].to_list() == ["ambiguous"]
