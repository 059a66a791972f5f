"""Which keys of its row a function can touch, read from its bytecode.

Only a few plain uses are recognised. Any other, or any instruction that a later Python may
bring, means "unknown", and the function gets the whole row.
"""

import dis
import inspect
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from phaser.steps.row_spread import follow

# With these a function can reach its row without naming it.
_INTROSPECTION = {
    "locals",
    "vars",
    "eval",
    "exec",
    "_getframe",
    "currentframe",
    "f_locals",
    "breakpoint",
    "set_trace",
}
_NOISE = {"EXTENDED_ARG", "NOP", "PRECALL", "NOT_TAKEN", "RESUME"}
_SAME_AS = {
    "LOAD_FAST_CHECK": "LOAD_FAST",
    "LOAD_FAST_BORROW": "LOAD_FAST",
    "LOAD_SMALL_INT": "LOAD_CONST",
    "LOAD_METHOD": "LOAD_ATTR",
}
_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("LOAD_FAST", "LOAD_FAST"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD_FAST", "LOAD_FAST"),
    "STORE_FAST_LOAD_FAST": ("STORE_FAST", "LOAD_FAST"),
    "STORE_FAST_STORE_FAST": ("STORE_FAST", "STORE_FAST"),
}
_SUBSCRIPTS = {"BINARY_SUBSCR": "read", "STORE_SUBSCR": "write", "DELETE_SUBSCR": "delete"}
_METHODS = {"get": "read", "setdefault": "write", "pop": "delete"}


class Access(NamedTuple):
    # Every key that the function names.
    keys: frozenset[str]
    # Those that it may assign or delete.
    changed: frozenset[str]
    # It returns the row that it was given. Otherwise it never does.
    in_place: bool
    # What it returns may be a copy of that row, which nothing else refers to.
    copies: bool = False


class _Op(NamedTuple):
    name: str
    argument: Any = None
    # Control can also arrive here by a jump, with other values on the stack.
    landing: bool = False
    offset: int = 0


def access_of(function: Callable[..., Any]) -> Access | None:
    if isinstance(function, MethodType) and isinstance(function.__func__, FunctionType):
        return _access(function.__func__.__code__, 1)
    return _access(function.__code__, 0) if isinstance(function, FunctionType) else None


@lru_cache(maxsize=1024)
def _access(code: CodeType, position: int) -> Access | None:
    lazy = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
    if code.co_argcount <= position or code.co_flags & lazy or _INTROSPECTION & set(code.co_names):
        return None
    row = code.co_varnames[position]
    if row in code.co_cellvars:
        return None
    ops = [*_ops(code), *[_Op("END")] * 6]
    uses: dict[str, set[str]] = {"read": set(), "write": set(), "delete": set()}
    returns = set()
    # The places where a copy is returned.
    copies: set[int] = set()
    for index, op in enumerate(ops):
        if op.name == "RETURN_VALUE":
            is_row = ops[index - 1][:2] == ("LOAD_FAST", row) and not op.landing
            returns.add(is_row or op.offset in copies)
        elif op.name == "RETURN_CONST":
            returns.add(False)
        elif "FAST" in op.name and row in (
            op.argument if isinstance(op.argument, tuple) else [op.argument]
        ):
            if op.name != "LOAD_FAST":
                return None
            if ops[index + 1][:3] == ("RETURN_VALUE", None, False):
                continue
            if _is_spread(ops, index) and (spread := follow(code, ops[index + 1].offset)):
                uses["write"] |= spread.keys
                copies |= spread.returns
                continue
            if not (use := _use(ops, index)):
                return None
            uses[use[0]].add(use[1])
    # A key that is deleted and assigned again moves to the end, past columns we would not pass.
    if len(returns) != 1 or uses["write"] & uses["delete"]:
        return None
    # Either could change the row once it has been copied.
    if copies and (uses["delete"] or "setdefault" in code.co_names):
        return None
    changed = uses["write"] | uses["delete"]
    return Access(
        frozenset(uses["read"] | changed), frozenset(changed), returns.pop(), bool(copies)
    )


def _ops(code: CodeType) -> Iterator[_Op]:
    landing = False
    for instruction in dis.get_instructions(code):
        name, argument = instruction.opname, instruction.argval
        landing |= instruction.is_jump_target
        if name in _NOISE:
            continue
        if name in _PAIRS:
            yield _Op(_PAIRS[name][0], argument[0], landing)
            yield _Op(_PAIRS[name][1], argument[1])
        elif name == "BINARY_OP" and instruction.argrepr == "[]":
            yield _Op("BINARY_SUBSCR", None, landing)
        else:
            yield _Op(_SAME_AS.get(name, name), argument, landing, instruction.offset)
        landing = False


def _use(ops: list[_Op], index: int) -> tuple[str, str] | None:
    """How the row loaded at `index` is used, and with which key."""
    before, (first, second, third, fourth) = ops[index - 1], ops[index + 1 : index + 5]
    if _is_key(first) and second.name in _SUBSCRIPTS:  # row["key"]
        return _SUBSCRIPTS[second.name], first.argument
    if _is_key(first) and second[:2] == third[:2] == ("COPY", 2) and fourth.name == "BINARY_SUBSCR":
        return "write", first.argument  # row["key"] += ...
    if _is_key(before) and first.name == "CONTAINS_OP" and not ops[index].landing:  # "key" in row
        return "read", before.argument
    if first.name == "LOAD_ATTR" and first.argument in _METHODS and _is_key(second):
        plain_default = third.name in ("LOAD_CONST", "LOAD_FAST") or third[:2] in (
            ("BUILD_LIST", 0),
            ("BUILD_MAP", 0),
        )
        if third[:2] == ("CALL", 1) or (plain_default and fourth[:2] == ("CALL", 2)):
            return _METHODS[first.argument], second.argument  # row.get("key", 0)
    return None


def _is_spread(ops: list[_Op], index: int) -> bool:
    """Whether the row loaded at `index` starts `{**row`."""
    before, load, after = ops[index - 1], ops[index], ops[index + 1]
    shaped = before[:2] == ("BUILD_MAP", 0) and after[:2] == ("DICT_UPDATE", 1)
    return shaped and not (load.landing or after.landing)


def _is_key(op: _Op) -> bool:
    return op.name == "LOAD_CONST" and isinstance(op.argument, str)
