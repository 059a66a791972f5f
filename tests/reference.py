"""What a phase means, one dict per row, with no care for speed. The engine must agree with it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import signature
from typing import NamedTuple

from phaser import DataException, DropRowException, WarningException

COLLECT, DROP, WARN, STOP = POLICIES = ("collect", "drop_row", "warn", "stop_now")
TYPES = {COLLECT: "ERROR", STOP: "ERROR", DROP: "DROPPED_ROW", WARN: "WARNING"}


class Event(NamedTuple):
    step: str
    type: str
    row_num: int | None
    column: str | None
    code: str


@dataclass
class Column:
    name: str
    whole: bool = False
    null: bool = True
    default: object = None
    allowed_values: list | None = None
    min_value: int | None = None
    on_error: str | None = None
    unique: bool = False
    save: bool = True
    # By name. A hook gets what the built-in method returns, or its value for `check_value`.
    hooks: dict[str, Callable] = field(default_factory=dict)


class Step(NamedTuple):
    kind: str  # row, batch, frame (which returns its frame) or filter
    name: str
    function: Callable | None = None
    side_effect: bool = False


class Broken(Exception):
    """A cell breaks one of its column's own rules."""


def is_missing(value):
    return value is None or value == "" or value != value


def cast(column, value):
    if isinstance(value, str):
        value = value.strip()
    if not column.whole:
        return None if value != value else value
    if is_missing(value) or value in ("NULL", "N/A"):
        return None
    try:
        if not isinstance(value, bool) and float(value) == int(float(value)) < 2**63:
            return int(float(value))
    except (TypeError, ValueError):
        pass
    raise Broken("cast")


def fix_value(column, value):
    return column.default if column.default is not None and is_missing(value) else value


def check_value(column, value):
    if is_missing(value):
        if not column.null:
            raise Broken("null")
    elif column.allowed_values is not None and value not in column.allowed_values:
        raise Broken("allowed_values")
    elif column.min_value is not None and value < column.min_value:
        raise Broken("min_value")
    return value


def policy_of(error, policy):
    return {DropRowException: DROP, WarningException: WARN}.get(type(error), policy)


class Run:
    """One phase. It also stands in for the context."""

    def __init__(self, records, columns, steps, policy):
        self.headers = list(dict.fromkeys(key for row in records for key in row))
        self.rows = dict(enumerate(records, 1))
        self.fill()
        self.policy, self.last_number = policy, len(records)
        self.events = []
        self.stopped = False
        self.added = self.rejected = self.filtered = self.left_out = 0
        # With no rows, nobody knows which columns a Python step would have added.
        self.unsure = not records
        self.step = "columns"
        self.apply_columns(columns)
        self.check_some_remain()
        for step in steps:
            if self.stopped or self.all_rejected or (step.side_effect and self.failed):
                continue
            self.step, mark = step.name, len(self.events)
            self.settle(getattr(self, f"{step.kind}_step")(step), mark)
            self.check_some_remain()
        unsaved = [column.name for column in columns if not column.save]
        self.headers = [name for name in self.headers if name not in unsaved]
        self.fill()

    @property
    def failed(self):
        return any(event.type == "ERROR" for event in self.events)

    @property
    def all_rejected(self):
        return self.rejected and not self.rows and not self.left_out

    def check_some_remain(self):
        if self.all_rejected and not self.failed:
            self.note("ERROR", None, "all_rejected")

    def note(self, kind, number, code, column=None):
        self.events.append(Event(self.step, kind, number, column, code))

    def fill(self):
        self.rows = {n: {h: row.get(h) for h in self.headers} for n, row in self.rows.items()}

    def copy(self, row):
        return {name: deepcopy(row[name]) for name in self.headers if name in row}

    def settle(self, rows, mark):
        """Take a step's rows, less those reported since `mark`, and account for the others."""
        bad = {e.row_num for e in self.events[mark:] if e.type != "WARNING"} & set(self.rows)
        rows = {number: row for number, row in rows.items() if number not in bad}
        gone = [number for number in self.rows if number not in rows and number not in bad]
        if not rows or rows.keys() & self.rows.keys():
            self.left_out += len(gone)
            for number in gone:
                self.note("DROPPED_ROW", number, "filtered")
        self.added += len(rows.keys() - self.rows.keys())
        self.rejected += len(bad)
        self.filtered += len(gone)
        self.rows = rows
        self.stopped |= self.failed and self.policy == STOP

    # Columns

    def apply_columns(self, columns):
        self.headers += [column.name for column in columns if column.name not in self.headers]
        self.fill()
        problems = []
        for column in columns:
            problems += self.apply_column(column, problems)
        for number, policy, column, code in sorted(problems, key=lambda problem: problem[0]):
            if not self.stopped:
                self.note(TYPES[policy], number, code, column)
                self.stopped = policy == STOP
        self.settle(self.rows, 0)
        for column in columns:
            if column.unique:
                self.check_unique(column)

    def apply_column(self, column, earlier):
        own, policy, name = [], column.on_error or self.policy, column.name
        hooked = False

        def open_rows():
            others = [problem for problem in earlier if hooked and problem[1] != WARN]
            for number, row in self.rows.items():
                if not any(number == n or (p == STOP and number > n) for n, p, *_ in own + others):
                    yield number, row

        for stage in (cast, fix_value, check_value):
            hook = column.hooks.get(stage.__name__)
            hooked |= hook is not None
            for number, row in open_rows():
                try:
                    value = stage(column, row[name])
                    row[name] = hook(value) if hook else value
                except Exception as error:
                    code = str(error) if isinstance(error, Broken) else stage.__name__
                    own.append((number, policy_of(error, policy), name, code))
                    if stage is cast:
                        row[name] = None
        if hook := column.hooks.get("check_values"):
            hooked = True
            cells = {n: row[name] for n, row in open_rows() if not is_missing(row[name])}
            bad = hook(list(dict.fromkeys(cells.values()))) if cells else {}
            own += [(n, policy, name, "check_values") for n, cell in cells.items() if cell in bad]
        return own

    def check_unique(self, column):
        seen, mark, policy = [], len(self.events), column.on_error or self.policy
        for number, row in self.rows.items():
            value = row[column.name]
            if value in seen and not is_missing(value) and not self.stopped:
                self.note(TYPES[policy], number, "unique", column.name)
                self.stopped = policy == STOP
            seen.append(value)
        self.settle(self.rows, mark)

    # Steps

    def call(self, step, data):
        wants_context = "context" in signature(step.function).parameters
        return step.function(data, context=self) if wants_context else step.function(data)

    def each_row(self, step):
        """What the function returns for each row, or None if the step was cut short."""
        results, given, self.numbers = {}, [], {}
        for number, row in self.rows.items():
            self.current = number
            if self.failed and (step.side_effect or self.policy == STOP):
                return None
            try:
                given.append(self.copy(row))
                self.numbers[id(given[-1])] = number
                results[number] = self.call(step, given[-1])
            except Exception as error:
                policy = policy_of(error, self.policy)
                self.note(TYPES[policy], number, "raised")
                if policy == STOP:
                    return None
                if policy == WARN:
                    results[number] = self.copy(row) if step.kind == "row" else True
        return results

    def row_step(self, step):
        self.unsure |= not self.rows
        results = self.each_row(step)
        return self.rows if results is None else self.returned(results)

    def filter_step(self, step):
        verdicts = self.each_row(step) or {}
        return {number: row for number, row in self.rows.items() if verdicts.get(number, True)}

    def batch_step(self, step):
        given = {number: self.copy(row) for number, row in self.rows.items()}
        self.numbers = {id(row): number for number, row in given.items()}
        self.current = None
        try:
            returned = self.call(step, list(given.values()))
        except Exception as error:
            if not self.unsure or isinstance(error, DataException):
                warned = policy_of(error, self.policy) == WARN
                self.note("WARNING" if warned else "ERROR", None, "raised")
                self.stopped = not warned
            return self.rows
        self.unsure = not returned
        results = {}
        for row in returned:
            if (number := self.numbers.pop(id(row), None)) is None:
                number = self.last_number = self.last_number + 1
            results[number] = row
        return self.returned(results)

    def frame_step(self, step):
        self.fill()
        return self.rows

    def returned(self, results):
        rows = {number: dict(row) for number, row in results.items()}
        found = list(dict.fromkeys(key for row in rows.values() for key in row))
        if any(len(row) != len(found) for row in rows.values()):
            found = list(dict.fromkeys([*(name for name in self.headers if name in found), *found]))
        self.headers = found if rows else self.headers
        return rows

    # The context's methods

    def add_warning(self, step, row, message):
        self.report("WARNING", row)

    def add_error(self, step, row, message):
        self.report("ERROR", row)

    def add_dropped_row(self, step, row, message):
        self.report("DROPPED_ROW", row)

    def report(self, kind, row):
        number = None if row is None else self.numbers.get(id(row), self.current)
        self.note(kind, number, "reported")
