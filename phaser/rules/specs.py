"""Well-known formats: a shape, and for some a checksum."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import polars as pl

from phaser.errors import listing, suggestion
from phaser.rules.base import Rule
from phaser.rules.countries import COUNTRIES
from phaser.rules.text import Pattern


class _Spec(NamedTuple):
    shape: str
    checksum: Callable[[str], bool] | None = None
    # Spaces and hyphens are taken out first.
    spaced: bool = False
    # A second pattern, found anywhere.
    also: str | None = None


def _stdnum(module: str, number: str, **options: bool) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(number, **options))


_VIN_VALUES = dict(
    zip("0123456789ABCDEFGHJKLMNPRSTUVWXYZ", "012345678912345678123457923456789", strict=True)
)
_VIN_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)


def _vin(number: str) -> bool:
    number = number.upper()
    weighed = zip(number, _VIN_WEIGHTS, strict=True)
    total = sum(int(_VIN_VALUES[mark]) * weight for mark, weight in weighed)
    return number[8] == "0123456789X"[total % 11]


_LABEL = "[A-Z0-9](?:[A-Z0-9-]{0,61}[A-Z0-9])?"
_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_HEX = "[0-9A-F]{1,4}"


def _ipv6() -> str:
    """Eight groups, or fewer around one `::`. An IPv4 address may stand for the last two."""
    shapes = [f"(?:{_HEX}:){{6}}(?:{_HEX}:{_HEX}|{_IPV4})"]
    for before in range(8):
        room = 7 - before
        ends = [f"(?:{_HEX}:){{0,{room - 1}}}{_HEX}"] if room else []
        ends += [f"(?:{_HEX}:){{0,{room - 2}}}{_IPV4}"] if room > 1 else []
        shapes.append(f"{':'.join([_HEX] * before)}::(?:{'|'.join([*ends, ''])})")
    return "|".join(shapes)


def _iban(country: str) -> _Spec:
    shape = country + r"\d{2}[A-Z0-9]{11,30}"
    return _Spec(shape, lambda number: _stdnum("iban", number, check_country=False))


def _national_iban(code: str) -> _Spec:
    code = COUNTRIES[code].alpha2 if code in COUNTRIES else code
    if len(code) != 2 or not import_module("stdnum.numdb").get("iban").info(code)[0][1]:
        raise ValueError(f"{code!r} is not a country that has IBANs. Use a code such as 'DE'.")
    return _iban(code)


def _postal_code(code: str) -> _Spec:
    if code not in COUNTRIES:
        known = sorted({country.alpha2 for country in COUNTRIES.values()})
        raise ValueError(
            f"The postal codes of {code!r} are not known. Use col_vals_regex, or one of "
            f"{listing(known, most=len(known))}."
        )
    return _Spec(COUNTRIES[code].postal_code)


_PLAIN = {
    name: spec
    for names, spec in {
        "email": _Spec(rf"[A-Z0-9.!#$%&'*+/=?^_`{{|}}~-]+@{_LABEL}(?:\.{_LABEL})+"),
        "url": _Spec(r"(?u-i:(?:https?|ftp)://[^\s/$.?#]\S+)"),
        "ipv4 ipv4_address": _Spec(_IPV4),
        "ipv6 ipv6_address": _Spec(_ipv6()),
        "mac mac_address": _Spec("[0-9A-F]{2}(?:[:-][0-9A-F]{2}){5}"),
        "phone": _Spec(r"\+?\(?\d+\)?(?:[ .-]?\(?\d+\)?)*", also=r"(?:\d\D*){4}"),
        "swift swift_bic bic": _Spec("[A-Z]{6}[A-Z0-9]{2}(?:[A-Z0-9]{3})?"),
        "isbn": _Spec(
            r"\d{9}[0-9X]|\d{13}",
            lambda number: _stdnum("isbn" if len(number) == 10 else "ean", number),
            spaced=True,
        ),
        "vin": _Spec("[A-HJ-NPR-Z0-9]{17}", _vin, spaced=True),
        "credit_card": _Spec(r"\d{13,19}", lambda number: _stdnum("luhn", number), spaced=True),
        "iban": _iban("[A-Z]{2}"),
    }.items()
    for name in names.split()
}
_NATIONAL = {"iban": _national_iban, "postal_code": _postal_code, "zip": _postal_code}


def _spec_named(name: str) -> _Spec:
    plain = name.lower()
    if plain in _PLAIN:
        return _PLAIN[plain]
    if plain in _NATIONAL:
        raise ValueError(f"The spec {name!r} needs a country, as in '{plain}[US]'.")
    if (national := re.fullmatch(r"(\w+)\[(\w+)\]", plain)) and national[1] in _NATIONAL:
        return _NATIONAL[national[1]](national[2].upper())
    known = [*_PLAIN, *(f"{kind}[<country>]" for kind in _NATIONAL)]
    raise ValueError(f"{name!r} is not a spec. They are {listing(known)}.{suggestion(name, known)}")


class WithinSpec(Rule):
    """Text in a named format, such as `email` or `iban[DE]`."""

    kind = "spec"

    def __init__(self, spec: str) -> None:
        self.spec = spec
        self._spec = _spec_named(spec)
        # Without Unicode, `\d` is 0 to 9 and no other letter folds to K or S.
        self._shape = Pattern(f"(?i-u)^(?:{self._spec.shape})$")

    @property
    def expected(self) -> str:
        return f"text in the format {self.spec}"

    def reads_text(self, dtype: pl.DataType) -> bool:
        return self._shape.reads_text(dtype)

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        _, checksum, spaced, also = self._spec
        if spaced:
            value = value.str.replace_many([" ", "-"], ["", ""])
        shaped = self._shape.passes(value, dtype)
        if checksum is None:
            return shaped & value.str.contains(also) if also else shaped

        def verified(texts: pl.Series) -> pl.Series:
            sound = list(filter(checksum, texts.drop_nulls().unique()))
            return texts.is_in(pl.Series(sound, dtype=pl.String).implode()).fill_null(False)

        candidates = pl.when(shaped).then(value)
        return candidates.map_batches(verified, return_dtype=pl.Boolean, is_elementwise=True)
