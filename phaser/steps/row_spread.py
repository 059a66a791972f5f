"""Recognising `return {**row, "key": value}` in bytecode, which amounts to assigning the key."""

import dis
from types import CodeType
from typing import Any, NamedTuple

# What is known of each value on the stack above the new dict: a constant, a dict's keys, or None.
_Stack = tuple[Any, ...]

_PUSHES = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", "PUSH_NULL")
_LEAVES_THE_REST = (
    "POP_JUMP",
    "JUMP_FORWARD",
    "KW_NAMES",
    "NOP",
    "NOT_TAKEN",
    "EXTENDED_ARG",
    "POP_TOP",
)
_ENDS = ("RETURN_", "RAISE_", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD")
# Each of these replaces some values with one, or one with two.
_COMPUTES = (
    "BINARY_", "UNARY_", "COMPARE_OP", "IS_OP", "CONTAINS_OP", "TO_BOOL", "PRECALL", "CALL",
    "LOAD_ATTR", "LOAD_METHOD", "BUILD_", "FORMAT_", "CONVERT_VALUE", "JUMP_IF_",
)  # fmt: skip


class Spread(NamedTuple):
    keys: set[str]
    # Offsets of the instructions that return the dict.
    returns: set[int]


def follow(function: CodeType, offset: int) -> Spread | None:
    """What becomes of the dict that is on top of the stack after the instruction at `offset`.

    None unless it gains only constant keys and is then returned, by code that nothing else enters.
    """
    code = list(dis.get_instructions(function))
    places = {instruction.offset: index for index, instruction in enumerate(code)}
    found = Spread(set(), set())
    waiting: list[tuple[int, _Stack]] = [(places[offset] + 1, ())]
    visited = set()
    while waiting:
        index, stack = state = waiting.pop()
        op = code[index]
        if state in visited:
            continue
        visited.add(state)
        if op.opname == "RETURN_VALUE" and not stack:
            found.returns.add(op.offset)
            continue
        if op.opname == "DICT_UPDATE" and len(stack) == 1 and isinstance(stack[0], frozenset):
            found.keys.update(stack[0])
            waiting.append((index + 1, ()))
            continue
        ways = [] if op.opname == "JUMP_FORWARD" else [(index + 1, False)]
        ways += [(places[op.argval], True)] if op.opcode in dis.hasjrel else []
        for target, jump in ways:
            if target <= index or (after := _after(op, stack, jump)) is None:
                return None
            waiting.append((target, after))
    inside = {index for index, _ in visited}
    for index, op in enumerate(code):
        targets = {places[op.argval]} if op.opcode in dis.hasjrel else set()
        if op.offset != offset and not op.opname.startswith(_ENDS):
            targets.add(index + 1)
        if index not in inside and targets & inside:
            return None
    return found


def _after(op: dis.Instruction, stack: _Stack, jump: bool) -> _Stack | None:
    name, count = op.opname, op.arg or 0
    depth = len(stack) + dis.stack_effect(op.opcode, op.arg, jump=jump)
    top: Any = None
    if name.startswith(_PUSHES) or (name == "COPY" and count <= len(stack)):
        kept = len(stack)
        top = op.argval if name == "LOAD_CONST" and isinstance(op.argval, str | tuple) else None
    elif name.startswith(_LEAVES_THE_REST):
        kept = depth
    elif name.startswith(_COMPUTES):
        kept = depth - 1 if name.startswith("BUILD_") else min(depth, len(stack)) - 1
        if kept == 0 and name in ("BUILD_MAP", "BUILD_CONST_KEY_MAP"):
            top = _constant_keys(stack[::2] if name == "BUILD_MAP" else stack[-1])
    else:
        return None
    if kept < 0:
        return None
    return (*stack[:kept], *[None] * (depth - kept - 1), top)[:depth]


def _constant_keys(keys: Any) -> frozenset[str] | None:
    known = isinstance(keys, tuple) and all(isinstance(key, str) for key in keys)
    return frozenset(keys) if known else None
