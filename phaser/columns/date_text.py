"""How people spell dates and times, and whether a column puts the day or the month first."""

import re
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from typing import Any

import polars as pl

from phaser.columns.survey import Survey, Witness

# Each directive as a pattern that Python's `re` and Polars read alike.
_MONTHS = "january february march april may june july august september october november december"
_DIRECTIVES = {
    "%Y": "[0-9]{4}",
    "%m": "[0-9]{1,2}",
    "%d": "[0-9]{1,2}",
    "%b": "(?i:" + "|".join(month[:3] for month in _MONTHS.split()) + ")",
    "%B": "(?i:" + "|".join(_MONTHS.split()) + ")",
    "%H": "[0-9]{1,2}",
    "%I": "(?:0?[1-9]|1[0-2])",
    "%M": "[0-5][0-9]",
    "%S": "[0-5][0-9]",
    ".%f": r"\.[0-9]{1,6}",
    "%p": "[AaPp][Mm]",
}
_TOKEN = re.compile(r"\.%f|%.|.", re.DOTALL)

_NAMED_DAYS = ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"]
_CLOCKS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_TIMES = ["", *(gap + clock for gap in " T" for clock in _CLOCKS)]

_ISO = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?:[T ](?:[01][0-9]|2[0-3]):[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
    r"(?:Z|[+-][0-9]{2}(?::?[0-5][0-9])?)?)?"
)
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])\s*([0-9]{1,2})\2\s*([0-9]{1,2})")
_COMPACT = re.compile(r"([1-9][0-9]{3})()([0-9]{2})([0-9]{2})(?![0-9])")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4})(?![0-9])")
_CLOCK = re.compile(r"\s*T?\s*([0-9]{1,2}):\s*([0-9]{1,2})(?::\s*([0-9]{1,2}))?")
_SHORT_YEAR = re.compile(r"[0-9]{1,2}([-/. ])(?:[0-9]{1,2}|[A-Za-z]{3,9})\1[0-9]{2}(?![0-9])")
_TIME_OF_DAY = re.compile(
    r"(?i)\bat [0-9]+\b(?!:)|[0-9]{1,2}(?::[0-9]{1,2})+(?:[.,][0-9]+)?"
    r"(?: ?[ap]\.?m\.?)?(?: ?[+-][0-9:]+)?"
    r"|[0-9]{1,2} ?[ap]\.?m\b"
)
SERIAL = r"[0-9]{5}(?:[.,][0-9]+)?"
# Days above 12, each with the months that have it: 31 February proves nothing.
_LATE = [
    ("(?:1[3-9]|2[0-9])", "(?:0?[1-9]|1[0-2])"),
    ("30", "(?:0?[13-9]|1[0-2])"),
    ("31", "(?:0?[13578]|1[02])"),
]
_UNLIKE = [
    (f"0?{a}", "0?(?:" + "|".join(str(b) for b in range(1, 13) if b != a) + ")")
    for a in range(1, 13)
]


class NotADate(ValueError):
    """The text is no date. The message, if any, adds what it looks like instead."""


def parse_moment(text: str, dayfirst: bool | None, survey: Survey) -> datetime:
    """The date and time that `text` spells in full: nothing is filled in from today."""
    try:
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        if found := _YEAR_FIRST.match(text) or _COMPACT.match(text):
            year, month, day = (int(found[group]) for group in (1, 3, 4))
        elif found := _YEAR_LAST.match(text):
            day, month, year = (int(found[group]) for group in (1, 3, 4))
            if not _day_comes_first(day, month, dayfirst, survey):
                day, month = month, day
        else:
            return _parse_with_month_name(text)
        return _at_time(datetime(year, month, day), text[found.end() :])
    except NotADate:
        raise
    except (ValueError, ArithmeticError):
        raise NotADate from None


def _day_comes_first(first: int, second: int, dayfirst: bool | None, survey: Survey) -> bool:
    if dayfirst is not None:
        return dayfirst
    if not (0 < min(first, second) <= 12 and max(first, second) <= 31):
        raise NotADate
    return day_first(survey)


def _at_time(day: datetime, rest: str) -> datetime:
    if not rest:
        return day
    if clock := _CLOCK.fullmatch(rest):
        hour, minute, second = (int(part or 0) for part in clock.groups())
        return day.replace(hour=hour, minute=minute, second=second)
    if not re.match(r"T[0-9]{4}|(?:T|,?\s+(?:at )?)[0-9]{1,2}(?::[0-9]| ?[AaPp]\.?[Mm])", rest):
        raise NotADate
    moment = _dateutil(f"{day.year:04}-{day:%m-%d}{rest}", day)
    if moment.date() != day.date():
        raise NotADate
    return moment


def _parse_with_month_name(text: str) -> datetime:
    if re.fullmatch(SERIAL, text):
        raise NotADate(
            ", but this looks like a spreadsheet's serial number; "
            "format the cells as dates and save the file again"
        )
    if _SHORT_YEAR.match(text):
        raise NotADate(" with a four-digit year; for two digits, give a format with %y")
    if len(text) > 100 or not re.search(_DIRECTIVES["%b"], text):
        raise NotADate
    # The two days are weeks apart, or a bare "Monday" could lead both to the same date.
    moment = _dateutil(text, datetime(2000, 1, 1))
    # dateutil finds a use for any number: it would make 20:25 of a second year.
    numbers = sorted(map(int, re.findall("[0-9]+", _TIME_OF_DAY.sub("", text))))
    if moment != _dateutil(text, datetime(2004, 3, 20)) or numbers != [moment.day, moment.year]:
        raise NotADate(" in full, with a day, a month and a four-digit year")
    return moment


def _dateutil(text: str, default: datetime) -> datetime:
    from dateutil import parser

    # dateutil reads UTC+3 as three hours behind, and drops zone names that it does not know.
    unclear = NotADate(" with its zone as an offset, such as +03:00")
    if re.search(r"[A-Za-z]{3} ?[+-][0-9]{1,2}(?::?[0-9]{2})?$", text) and ":" in text:
        raise unclear

    def zone(name: str | None, offset: int | None) -> Any:
        if offset is None and name is not None:
            raise unclear
        return None if offset is None else timezone(timedelta(seconds=offset)) if offset else UTC

    return parser.parse(text, default=default, tzinfos=zone)


def parse_formatted(text: str, spelling: str) -> datetime:
    """`strptime`, except that PM counts even with `%H`, and that no zone is dropped."""
    for attempt in (spelling.replace("%H", "%I"), spelling)["%p" not in spelling :]:
        try:
            moment = datetime.strptime(text, attempt)
        except ValueError:
            continue
        if moment.tzinfo or not ("%Z" in spelling or spelling.endswith("Z")):
            return moment
        if "%Z" not in spelling or re.search("(?i)UTC|GMT", text):
            return moment.replace(tzinfo=UTC)
    raise NotADate


def format_of(text: str, dayfirst: bool | None, survey: Survey) -> str | None:
    """A fixed format by which Polars would read `text` as `parse_moment` does."""
    if found := _YEAR_FIRST.match(text):
        days = [found[2].join(("%Y", "%m", "%d"))]
    elif _COMPACT.match(text):
        days = ["%Y%m%d"]
    elif found := _YEAR_LAST.match(text):
        try:
            first = _day_comes_first(int(found[1]), int(found[3]), dayfirst, survey)
        except NotADate:
            return None
        days = [found[2].join(("%d", "%m", "%Y") if first else ("%m", "%d", "%Y"))]
    else:
        days = _NAMED_DAYS
    spellings = (
        day + time + zone for day in days for zone in ("", "Z") for time in _TIMES[len(zone) :]
    )
    return next((s for s in spellings if re.fullmatch(shape_of(s) or "", text)), None)


@cache
def shape_of(spelling: str) -> str | None:
    """A pattern for the text that Polars may read by this format; None if it must read none."""
    tokens = _TOKEN.findall(spelling)
    directives = [token for token in tokens if "%" in token]
    used = set(directives)
    complete = {"%Y", "%d"} <= used and len(used & {"%m", "%b", "%B"}) == 1
    clock = used - {"%Y", "%m", "%d", "%b", "%B"}
    known = any(clock == set(re.findall(r"\.%f|%.", time)) for time in _TIMES)
    zoned_day = spelling.endswith("Z") and not clock
    if not complete or not known or zoned_day or len(used) < len(directives):
        return None
    shape = "".join(_DIRECTIVES.get(token) or pl.escape_regex(token) for token in tokens)
    # With nothing between them, numbers must have their full width.
    return shape.replace("{1,2}", "{2}") if re.search("%[YmdHIMS]%[YmdHIMS]", spelling) else shape


def day_first(survey: Survey) -> bool:
    """Whether this column's dates like `04/07/2022` start with the day. Stops if it cannot tell."""
    answer: bool = survey.settle("dayfirst", _settle, _at_stake)
    return answer


def _at_stake(survey: Survey) -> Witness | None:
    return _first(survey, [*_UNLIKE, *_LATE, *((month, day) for day, month in _LATE)])


def _settle(survey: Survey) -> bool:
    advice = (
        "Give the column dayfirst=True or dayfirst=False, or a date_format= (datetime_format=)."
    )
    day, month = _first(survey, _LATE), _first(survey, [(m, d) for d, m in _LATE])
    if day and month:
        raise survey.ambiguous(
            month, f"{day} has the day first, but {month} has the month first. {advice}"
        )
    answer = bool(day) if day or month else survey.earlier.get("dayfirst")
    if answer is not None:
        survey.inferred["dayfirst"] = answer
        return answer
    if unclear := _first(survey, _UNLIKE):
        raise survey.ambiguous(
            unclear,
            f"{unclear} could have the day or the month first, and no date in the column has a "
            f"day above 12. {advice}",
        )
    return True


def _first(survey: Survey, pairs: list[tuple[str, str]]) -> Witness | None:
    start = "(?:^|[^0-9])" if survey.embedded else r"^\s*"
    either = "|".join(f"{first}[-/.] ?{second}" for first, second in pairs)
    pattern = f"{start}(?:{either})[-/.] ?[0-9]{{4}}(?:$|[^0-9])"
    return survey.first(lambda text: text.str.contains(pattern))
