import json
import re
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phaser.columns
from phaser import (
    BooleanColumn,
    Column,
    Contract,
    DataErrorException,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.contracts.files import columns_from_dicts, columns_to_dicts
from phaser.contracts.files.columns import TYPES
from phaser.rules import failures


def column_of(**options):
    return columns_from_dicts([{"name": "x", **options}])[0]


def accepts(column, value):
    try:
        column.check_and_cast_value({column.name: value})
    except DataErrorException:
        return False
    return True


@pytest.mark.parametrize(
    "column",
    [
        Column("a", False, False, False, "d", ["upper", "strip"], ["b"], ["D"], False, "warn"),
        Column("a", strip=False, unique=True, min_length=1, max_length=2, null_values="-"),
        Column("a", pattern=re.compile("x", re.IGNORECASE), allowed_values=[date(2024, 1, 1)]),
        IntColumn("a", min_value=0, max_value=float("inf"), allowed_values=["1", 2], default=0),
        FloatColumn("a", decimal=",", allowed_values=["1,5"], min_value=Decimal("1.250")),
        DecimalColumn("a", places=3, decimal=",", default=Decimal("1.250"), max_value=9),
        BooleanColumn("a", true_values=["ja", "no"], default=False),
        BooleanColumn("a", false_values="none"),
        DateColumn("a", date_format="%d/%m/%Y", min_value="31/01/2024", default=date(2024, 2, 1)),
        DateTimeColumn("a", dayfirst=False, default_tz="Europe/Oslo", max_value="2024-01-31"),
    ],
)
def test_a_column_comes_back_the_same(column):
    written = columns_to_dicts([column])
    [again] = columns_from_dicts(json.loads(json.dumps(written)))
    assert type(again) is type(column)
    assert [rule.expected for rule in again.rules()] == [rule.expected for rule in column.rules()]
    differ = {key for key, value in vars(column).items() if vars(again)[key] != value}
    assert differ <= {"allowed_values", "pattern"}
    assert columns_to_dicts([again]) == written


@pytest.mark.parametrize("name", TYPES)
def test_defaults_are_left_out(name):
    assert columns_to_dicts([column_of(type=name)]) == [{"name": "x", "type": name}]


def test_every_exported_type_can_be_stored():

    stored = {kinds[0] for kinds in TYPES.values()}
    assert {getattr(phaser.columns, name) for name in phaser.columns.__all__} <= stored


class Hooked(IntColumn):
    def check_value(self, value):
        pass


class Preset(IntColumn):
    """Only sets options."""

    def __init__(self, name):
        super().__init__(name, min_value=1)


def test_a_subclass_that_only_presets_options_is_written():
    assert columns_to_dicts([Preset("a")]) == [{"name": "a", "type": "int", "min_value": 1}]


def _patched():
    column = Column("a")
    column.cast = str
    return column


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (Hooked("a"), "'check_value'"),
        (_patched(), "'cast'"),
        (Column("a", fix_value_fn=str.upper), "fix_value_fn"),
        (Column("a", fix_value_fn="encode"), "fix_value_fn"),
        (Column("a", default=object()), "default"),
        (DateTimeColumn("a", default_tz=timezone(timedelta(hours=1))), "default_tz"),
    ],
)
def test_code_cannot_be_written(column, words):
    with pytest.raises(ValueError, match=f"Column 'a' cannot be written.*{words}"):
        columns_to_dicts([column])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *[
            ({"fix_value_fn": name}, "fix_value_fn: found")
            for name in ("eval", "exit", "print", "help", "bytes", "__class__", ["upper", "vars"])
        ],
        ({"fix_value_fn": str.upper}, "only be given in Python"),
        ({"nul": False}, "nul: unknown key. The nearest is 'null'"),
        ({"min_value": 1}, "min_value: unknown key"),
        ({"type": "integer"}, "type: found 'integer'"),
        ({"name": None}, "name: found nothing"),
        ({"null": "no"}, "null: found 'no'; expected true or false"),
        ({"min_length": True}, "min_length: "),
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": 1}, "pattern: "),
        ({"rename": [1]}, "rename: "),
        ({"on_error": "ignore"}, "ignore"),
        ({"allowed_values": {"a": 1}}, "allowed_values: "),
        ({"format": "emial"}, "nearest is 'email'"),
        ({"type": "int", "min_value": "low"}, "'low' as min_value"),
        ({"type": "int", "min_value": "N/A"}, "min_value: found 'N/A'"),
        ({"type": "int", "min_value": 2, "max_value": 1}, "no value could pass"),
        ({"type": "int", "greater_than": 1, "max_value": 1}, "no value could pass"),
        ({"type": "time", "min_value": "10:00", "less_than": "09:00"}, "no value could pass"),
        ({"type": "time", "time_format": "HH:mm"}, "strptime"),
        ({"type": "float", "multiple_of": 0}, "above 0"),
        ({"type": "list", "items": {"unique": True}}, "cannot use unique"),
        ({"type": "object", "fields": [{"name": "a", "typ": 1}]}, r"fields\[0\]\.typ: "),
    ],
)
def test_a_wrong_column_is_refused_with_its_path(options, words):
    with pytest.raises(ValueError, match=rf"^columns\[0\].*{words}"):
        column_of(**options)


def test_two_columns_for_one_header_are_refused():
    with pytest.raises(ValueError, match="Declare it once"):
        columns_from_dicts([{"name": "a"}, {"name": "A"}])


def test_the_null_key_as_other_yaml_readers_give_it():
    assert columns_from_dicts([{"name": "a", None: False}])[0].null is False


_POINT = [
    {"name": "a", "type": "int", "null": False},
    {"name": "b", "type": "date", "required": False},
]


@pytest.mark.parametrize(
    ("options", "good", "bad"),
    [
        ({"type": "int", "greater_than": 0, "less_than": 3}, [1, "2"], [0, 3]),
        ({"type": "int", "multiple_of": 1.5}, [3, -6, 0], [1, 4]),
        ({"type": "float", "multiple_of": 0.1}, [0.3, "1e3", 19.9], [0.35, 1e-9]),
        ({"type": "decimal", "multiple_of": "0.05"}, ["1.15"], ["1.16"]),
        ({"type": "date", "greater_than": "2024-01-31"}, ["2024-02-01"], [date(2024, 1, 31)]),
        (
            {"type": "datetime", "timezone": True},
            ["2024-01-31T10:00Z", "2024-01-31 10:00+01:00"],
            ["2024-01-31 10:00"],
        ),
        (
            {"type": "datetime", "timezone": False},
            [datetime(2024, 1, 31)],
            ["2024-01-31 10:00+01:00"],
        ),
        (
            {"type": "time", "min_value": "09:00:00"},
            ["09:00", time(10), "08:00-02:00"],
            ["08:59:59", "25:00", 9],
        ),
        (
            {"type": "time", "time_format": "%I.%M %p", "less_than": "12:00:00"},
            ["9.30 AM"],
            ["9.30 PM", "09:30"],
        ),
        ({"type": "string", "max_length": 2}, ["ab", 12], [123, [], {}]),
        ({"format": "date"}, ["2024-02-29", date(2024, 1, 1)], ["2023-02-29", "2024-1-1"]),
        (
            {"format": "date-time"},
            ["2024-01-31T10:00:00Z", datetime(2024, 1, 1)],
            ["2024-01-31", "2024-02-31T10:00:00Z"],
        ),
        ({"format": "time"}, ["10:00:00+01:00"], ["24:00:00"]),
        ({"format": "duration"}, ["P1DT2H", "PT5M", "P2W"], ["P", "PT", "1D"]),
        ({"format": "email"}, ["a@example.org"], ["a@", "a b@example.org"]),
        ({"format": "hostname"}, ["a-b.example.org"], ["-a.org", "a..b"]),
        ({"format": "ipv4"}, ["192.0.2.1"], ["192.0.2.256"]),
        ({"format": "ipv6"}, ["2001:db8::1"], ["1::2::3"]),
        ({"format": "uri"}, ["urn:isbn:1", "https://example.org/?a=%20"], ["/a", "https://a b"]),
        ({"format": "uri-reference"}, ["/a#b"], ["%zz"]),
        ({"format": "uuid"}, ["123e4567-e89b-12d3-a456-426614174000"], ["123e4567"]),
        ({"format": "byte"}, ["YQ=="], ["YQ="]),
        (
            {"type": "list", "min_items": 1, "max_items": 2},
            [[1], "[1, 2]", (1, "a")],
            [[], [1, 2, 3], "a", 1, {"a": 1}, "[" * 9999],
        ),
        (
            {"type": "list", "unique_items": True},
            [[], [1, True], [[1], [2]], ["", None]],
            [[1, 1.0], [{"a": 1}, {"a": 1}], [None, None]],
        ),
        (
            {"type": "list", "items": {"type": "int", "null": False, "min_value": 1}},
            [[], [1, "2"]],
            [[0], [1, "a"], [None]],
        ),
        (
            {"type": "list", "items": {"type": "list", "items": {"type": "text", "max_length": 1}}},
            [[["a"]]],
            [[["ab"]], ["a"]],
        ),
        (
            {"type": "object", "min_fields": 1, "max_fields": 1},
            [{"a": 1}, '{"a": 1, "b": null}'],
            [{}, {"a": 1, "b": 2}, [1]],
        ),
        (
            {"type": "object", "fields": _POINT},
            [{"a": 1}, {"a": 1, "b": date(2024, 1, 1)}],
            [{}, {"a": "x"}, {"a": 1, "b": "x"}],
        ),
    ],
)
def test_options_that_only_contract_files_have(options, good, bad):
    column = column_of(**options)
    assert [value for value in [*good, None, *bad] if not accepts(column, value)] == bad
    assert columns_to_dicts([column]) == [{"name": "x", "type": "text"} | options]
    contract = Contract("a", columns=[column])
    assert Contract.from_dict(contract.to_dict()) == contract
    # A whole column, of mixed types, is judged as each of its cells is.
    rows = [{"x": value} for value in [*good, None, *bad]]
    failing = contract.validate(rows).steps[0].failing.to_list()
    assert failing == [False] * (len(good) + 1) + [True] * len(bad)


def test_columns_inside_others_count_when_contracts_are_compared():
    lists = [column_of(type="list", items={"min_length": length}) for length in (1, 2)]
    assert Contract("a", columns=lists[:1]) != Contract("a", columns=lists[1:])


@pytest.mark.parametrize("cells", [[12, None], [12, ""], [12.5, float("nan")], [date(2024, 1, 1)]])
def test_a_string_column_makes_text(cells):
    rows = [{"x": cell} for cell in cells]
    cast = Contract("a", columns=[column_of(type="string")]).validate(rows).get_sundered_data()
    assert cast[0] == {"x": str(cells[0])}
    assert not any(row["x"] for row in cast[1:])


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({"type": "list", "items": {"type": "int", "min_value": 1}}, [[1], None, [], [2, 0]]),
        ({"type": "object", "fields": _POINT}, [{"a": 1}, None, {"a": 2}, {"a": None}]),
    ],
)
def test_polars_own_nested_types_are_judged(options, values):

    masks = failures(column_of(**options).rules(), pl.Series(values))
    assert pl.select(pl.any_horizontal(masks)).to_series().arg_true().to_list() == [3]


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False)
        | st.integers(-99, 99).map(lambda n: n / 20)
    ),
    st.sampled_from([0.05, 0.3, 2, 1e-20, 1e20]),
)
def test_multiples_agree_with_exact_arithmetic(numbers, step):
    rules = column_of(type="float", multiple_of=step).rules()
    [broken] = failures(rules, pl.Series(numbers, dtype=pl.Float64))
    assert broken.to_list() == [Fraction(str(n)) % Fraction(str(step)) != 0 for n in numbers]
