"""Java's date patterns, which ODCS uses, and strptime's."""

import re

_CODES = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "dd": "%d", "DDD": "%j",
    "EEEE": "%A", "EEE": "%a", "HH": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSSSSS": "%f",
    "a": "%p", "XXX": "%z",
}  # fmt: skip
_LETTERS = {code: letters for letters, code in _CODES.items()}
# To Java, YYYY and DD are the week's year and the year's day, but nobody means that. Nor does
# it allow a bare T, which the standard's own examples have.
_ALSO = {
    "uuuu": "%Y", "YYYY": "%Y", "y": "%Y", "uu": "%y", "YY": "%y", "M": "%m", "d": "%d",
    "DD": "%d", "E": "%a", "EE": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "T": "T",
    **{"S" * n: "%f" for n in range(1, 6)},
    **{letter * n: "%z" for letter in "XxZ" for n in (1, 2, 3, 5)},
}  # fmt: skip


def strptime_format(pattern: str) -> str | None:
    """The same format for strptime, or None if there is none.

    >>> strptime_format("dd/MM/yyyy 'at' HH:mm")
    '%d/%m/%Y at %H:%M'
    """
    parts = []
    for token in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        if token[1] is not None:
            parts.append((token[1].replace("''", "'") or "'").replace("%", "%%"))
        elif token[2] or token[0] in "[]{}#'":
            if (code := _CODES.get(token[0]) or _ALSO.get(token[0])) is None:
                return None
            if code in parts and code != "T":
                return None
            parts.append(code)
        else:
            parts.append(token[0].replace("%", "%%"))
    return "".join(parts) if _LETTERS.keys() & parts else None


def java_format(spelling: str) -> str | None:
    """The same format for Java, or None if there is none.

    >>> java_format("%Y-%m-%dT%H:%M")
    "yyyy-MM-dd'T'HH:mm"
    """
    pattern = "".join(
        _LETTERS.get(token) or (f"'{token}'" if token.isalpha() else token)
        for token in re.findall(r"%.|[A-Za-z]+|.", spelling, re.DOTALL)
    )
    return pattern if strptime_format(pattern) == spelling else None
