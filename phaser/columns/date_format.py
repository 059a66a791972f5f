"""Slips in a date format that `strptime` takes, filling in what is lacking from January 1900."""

import re
from datetime import datetime

_YEARS, _MONTHS, _HOURS = set("YyG"), set("mbBjUWV"), set("HI")
# Codes that stand for several others.
_WHOLE = {"c": "YmdHMS", "x": "ymd", "X": "HMS"}


def format_fault(spelling: str) -> str | None:
    """Why no date could be read rightly by this format, if none could."""
    if not _is_format(spelling):
        twice = " Each may appear once: %m is the month, %M the minute." * ("%" in spelling)
        return f"Use strptime's codes, like '%d/%m/%Y'.{twice}"
    codes = {code for found in re.findall("%(.)", spelling) for code in _WHOLE.get(found, found)}
    slips = {
        "%M is the minute, and there is no hour. The month is %m.": (
            "M" in codes and not codes & _HOURS and codes & {"d", *_YEARS}
        ),
        "%m is the month, and here follows the hour. The minute is %M.": (
            "M" not in codes and re.search("%[HI][:.]?%m", spelling)
        ),
        "%M is the minute, and %m the month. They look swapped.": (
            re.search("%[HI]:%m", spelling) and re.search("%[Yyd][-/.]%M|%M[-/.]%[Yyd]", spelling)
        ),
        "It has no month, so each date would be in January. Add %m, %b or %B.": (
            "d" in codes and codes & _YEARS and not codes & _MONTHS
        ),
        "%I is the hour up to 12, and needs %p for AM or PM. The hour up to 23 is %H.": (
            "I" in codes and "p" not in codes
        ),
        "%S is the second, and there is no minute. Add %M.": "S" in codes and "M" not in codes,
        "A week's number is ignored without a weekday. Add %w, %u or %a.": (
            codes & set("UW") and not codes & set("wuaAdj")
        ),
    }
    return next((slip for slip, made in slips.items() if made), None)


def _is_format(spelling: str) -> bool:
    try:
        datetime.strptime("", spelling)
    except Exception as error:
        return "%" in spelling and "does not match" in str(error)
    return False
