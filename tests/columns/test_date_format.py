import pytest

from phaser import DateColumn, DateTimeColumn, PhaserError


@pytest.mark.parametrize(
    ("spelling", "words"),
    [
        ("%Y-%M-%d", "The month is %m"),
        ("%Y-%M-%d %H:%m", "swapped"),
        ("%Y-%M-%d %H:%M", "once"),
        ("%d %b %Y %H:%m", "The minute is %M"),
        ("%Y-%d", "no month"),
        ("%d/%M", "The month is %m"),
        ("%Y-%m-%d %I:%M", "needs %p"),
        ("%Y-%m-%d %H:%S", "no minute"),
        ("%Y-%W", "weekday"),
        ("YYYY-MM-DD", "strptime"),
    ],
)
def test_a_format_that_would_misread_every_date_is_refused(spelling, words):
    with pytest.raises(PhaserError, match=words):
        DateColumn("day", date_format=spelling)
    with pytest.raises(PhaserError, match=words):
        DateTimeColumn("at", datetime_format=spelling)


@pytest.mark.parametrize(
    ("spelling", "text"),
    [("%Y-%m", "2024-01"), ("%Y", "2024"), ("%Y%j", "2024001"), ("%G-W%V-%u", "2024-W01-1")],
)
def test_a_month_a_year_and_other_calendars_are_formats(spelling, text):
    assert str(DateColumn("day", date_format=spelling).cast(text)) == "2024-01-01"
