"""Hypothesis strategies for the source code of steps, so that its bytecode varies too."""

import json
from collections import OrderedDict, defaultdict
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from textwrap import indent
from types import MappingProxyType

from hypothesis import strategies as st

import phaser

KEYS = ["a", "b", "n", "*", "^a$", "new"]

_key = st.sampled_from([repr(key) for key in KEYS])
_constant = st.sampled_from(
    [
        *("None", "0", "7", "2.5", "True", "'007'", "''", "2**70", "float('nan')", "b'x'"),
        *("[1]", "{'k': [1]}", "(1, [2])", "Decimal('1.50')", "Decimal('2')", "date(2024, 1, 2)"),
        *("datetime(2024, 1, 2)", "datetime(2024, 1, 2, tzinfo=EAST)", "OrderedDict(k=[1])"),
    ]
)


def _filled(templates, **parts):
    return st.builds(
        lambda template, **chosen: template.format(**chosen), st.sampled_from(templates), **parts
    )


_value = _constant | _filled(
    ["row[{k}]", "row.get({k})", "row.get({k}, {c})", "next(turns)", "[1, 2.5, 'x'][tick() % 3]"],
    k=_key,
    c=_constant,
)
_condition = _filled(
    ["tick() % 2", "tick() % 3 == 0", "{k} in row", "{k} not in row", "row.get({k})"], k=_key
)

# Uses of the row that the engine may recognise, and so pass only some columns for.
_NARROW = [
    "row[{k}] = {v}",
    "row[{k}] = {v}",
    "row[{k}] += 1",
    "row[{k}], row[{j}] = row[{j}], row[{k}]",
    "del row[{k}]",
    "row.pop({k}, None)",
    "row[{k}] = row.pop({k}, 0)",
    "row.pop({k}, None); row.setdefault({k}, 0)",
    "row[{k}] = {v}; 1 / (tick() % 2)",
    "row[{k}] = row.pop({j})",
    "row.setdefault({k}, {v})",
    "row.setdefault({k}, []).append(1)",
    "see({v})",
    "see({k} in row)",
    "grow(row.get('n'))",
    "grow(row.get({k}))",
    "values.append(row.get('n')); grow(values[0])",
    "x = row.get({k}); row[{j}] = x",
    "context.add_warning('step', None, 'hm')",
]
_WIDE = [
    "see(row)",
    "see(list(row))",
    "see(len(row))",
    "see([(k, v) for k, v in row.items()])",
    "see([row.get(k) for k in ('a', 'b')])",
    "see(json.dumps(row, default=str))",
    "see(isinstance(row, dict))",
    "see(locals()['row'])",
    "see(f'{{row}}')",
    "see((lambda: row.get({k}))())",
    "see(row[{k} if tick() % 2 else {j}])",
    "see(({k} if tick() % 2 else {j}) in row)",
    "see((row if tick() % 2 else {{}}).get({k}))",
    "see(list(map(row.get, [{k}, {j}])))",
    "for row in [row]: pass",
    "match row:\n    case {{{k}: found}}: see(found)",
    "helper(row, {k})",
    "alias = row; alias[{k}] = {v}",
    "row.update({{{k}: {v}}})",
    "row |= {{{k}: {v}}}",
    "row = {{**row, {k}: {v}}}",
    "row.popitem()",
    "row.clear()",
    "kept.append(row); kept[0][{k}] = {v}",
    "kept.append(row); kept[len(kept) // 2].pop({k}, None)",
    "if kept: kept.pop()[{k}] = {v}\nkept.append(row)",
    "context.add_warning('step', row, 'hm')",
    "context.add_warning('step', {{**row}}, 'hm')",
    "kept.append(row); context.add_dropped_row('step', kept[len(kept) // 2], 'old')",
    "if tick() % 3 == 0: context.add_error('step', row, 'no')",
    "if tick() % 3 == 0: context.add_dropped_row('step', row, 'no')",
]
_RAISE = [
    "raise ValueError('no')",
    "raise Exception('no')",
    "raise phaser.DataErrorException('no')",
    "raise phaser.DropRowException('no')",
    "raise phaser.WarningException('no')",
]
_RETURNS = [
    "return {{**row}}",
    "return {{**row, {k}: {v}}}",
    "return {{**row, {k}: {v}, {j}: row.get({k}) if tick() % 2 else -1}}",
    "return {{**row, {k}: row.get({j}) or 1 / (tick() % 2)}}",
    "return {{**row, {k}: {v}}} if tick() % 2 else row",
    "return {{**row, {k}: 1}} if tick() % 2 else {{{j}: 2}}",
    "return {{{j}: 2}} if tick() % 2 else {{**row, {k}: 1}}",
    "return {{**row, {k}: row.pop({j}, 0)}}",
    "return {{**row, {k}: row.setdefault({j}, 0)}}",
    "return {{**row, ({k} if tick() % 2 else {j}): 1}}",
    "return {{**row, {k}.upper(): 1}}",
    "return {{**row, **({{{k}: 1}} if tick() % 2 else {{}})}}",
    "return {{**({{}} if tick() % 2 else row), {k}: 1}}",
    "return {{**row, {k}: {{**row}}}}",
    "return {{**row}} | {{{k}: 1}}",
    "return {{**row}} and {{{k}: 1}}",
    "return {{{k}: len({{**row}})}}",
    "see({{**row, {k}: 1}}); return row",
    "try:\n    return {{**row}}\nfinally:\n    row[{k}] = {v}",
    "return {{{k}: {v}, **row}}",
    "return {{{k}: {v}, {j}: row.get({j})}}",
    "return dict(reversed(row.items()))",
    "return row if tick() % 2 else {{{k}: {v}}}",
    "return {{}} or row",
    "return defaultdict(int, row)",
    "return MappingProxyType(row)",
    "try:\n    return row\nfinally:\n    row[{k}] = {v}",
]
_BATCHES = [
    "return rows",
    "return rows[::-1]",
    "return rows[1:]",
    "return []",
    "return rows + rows[:1]",
    "return [{{{k}: 1}}, *rows]",
    "return [{{**row}} for row in rows]",
    "return [row if tick() % 2 else {{**row}} for row in rows]",
    "see(rows); return rows",
]


def _statements(templates):
    plain = _filled(templates, k=_key, j=_key, v=_value)
    raising = st.builds("if {}:\n    {}".format, _condition, st.sampled_from(_RAISE))
    guarded = st.builds(lambda test, body: f"if {test}:\n{_in(body)}", _condition, plain)
    tried = plain.map(lambda body: f"try:\n{_in(body)}\nexcept (KeyError, TypeError):\n    pass")
    return st.lists(plain | guarded | tried | raising, max_size=4)


def _in(code):
    return indent(code, "    ")


def _function(parameter, lines):
    body = "\n".join(lines)
    return f"def step({parameter}{', context' * ('context' in body)}):\n{_in(body)}"


def each_use_alone():
    """Every use of the row by itself, where no other can make the engine pass the whole row."""
    for key, other in (("a", "b"), ("n", "a"), ("new", "*")):
        parts = {"k": repr(key), "j": repr(other), "v": "next(turns)"}
        for use in _NARROW + _WIDE:
            for end in ("return row", "return {'z': row.get('^a$')}"):
                yield _function("row", [use.format(**parts), end])
        for end in _RETURNS:
            yield _function("row", [end.format(**parts)])


_body = _statements(_NARROW) | _statements(_NARROW + _WIDE)
_return = st.just("return row") | _filled(_RETURNS, k=_key, j=_key, v=_value)

row_sources = st.one_of(
    _statements(_NARROW).map(lambda body: _function("row", [*body, "return row"])),
    st.builds(lambda body, end: _function("row", [*body, end]), _body, _return),
    st.builds(
        lambda body, end: _function("row", [*body, end]),
        _statements(_NARROW),
        _filled(_RETURNS[:5], k=_key, j=_key, v=_value),
    ),
)
filter_sources = st.builds(
    lambda body, test: _function("row", [*body, f"return {test}"]), _body, _condition
)
batch_sources = st.builds(
    lambda body, end: _function("rows", ["for row in rows:", _in("\n".join(body) or "pass"), end]),
    _statements(_NARROW),
    _filled(_BATCHES, k=_key),
)


def compiled(source, seen):
    """The function that `source` defines, with state of its own. It tells `seen` what it sees."""
    ticks = iter(range(1, 10**6))
    names = {
        "see": lambda value: seen.append(repr(value)),
        "tick": lambda: next(ticks),
        "turns": iter(range(10**6)),
        "kept": [],
        "values": [],
        "grow": _grow,
        "helper": lambda row, key: row.__setitem__(key, len(row)),
        "EAST": timezone(timedelta(hours=2)),
        "UTC": UTC,
        "json": json,
        "phaser": phaser,
    }
    kinds = (Decimal, date, datetime, OrderedDict, defaultdict)
    names |= {kind.__name__: kind for kind in kinds} | {"MappingProxyType": MappingProxyType}
    exec(source, names)
    return names["step"]


def _grow(value):
    if isinstance(value, list):
        value.append(len(value))
    elif isinstance(value, dict):
        _grow(value.get("k"))
