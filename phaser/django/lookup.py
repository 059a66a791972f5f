"""Finding many values in a table with few queries. The database judges what is equal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import Case, Q, When
from django.db.models.expressions import RawSQL

from phaser.django.fields import Field, QuerySet

Key = tuple[Any, ...]
T = TypeVar("T")

# For databases that state no limit. PostgreSQL binds at most 65,535 on the server.
_PARAMETERS = 30_000
_FEWEST_PARAMETERS = 90
# SQLite refuses an expression that is 1,000 deep.
_CONDITIONS = 250
# Reading this many records costs less than sending one value.
_SCAN = 3


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def parameter_limit(database: str) -> int:
    return min(connections[database].features.max_query_params or _PARAMETERS, _PARAMETERS)


def absent_from(queryset: QuerySet, name: str, field: Field, values: Sequence[Any]) -> list[Any]:
    """The `values` that no record has in `field`, which `name` leads to."""
    queryset = queryset.order_by()
    stored = queryset.values_list(name, flat=True)
    # PostgreSQL cannot lock distinct records, and reading them all would lock them all.
    locks = queryset.query.select_for_update
    once = queryset if locks else queryset.distinct()
    room, most = _room(queryset), _SCAN * len(values)
    if len(values) > room and not locks and not stored[most : most + 1]:
        found = set(stored)
    else:
        found = set()
        # In order, each batch reads only its own part of the index.
        with suppress(TypeError):
            values = sorted(values)
        for batch in batches(values, room):
            wanted = _as_list(batch, field, queryset)
            found.update(once.filter(**{f"{name}__in": wanted}).values_list(name, flat=True))
    doubtful = [(value,) for value in values if value not in found]
    matched = records_by_key(once, [name], doubtful, [])
    return [key[0] for key in doubtful if key not in matched]


def _as_list(values: Sequence[Any], field: Field, queryset: QuerySet) -> Any:
    """For `__in`. Given a plain list, Django takes longer over it than the database does."""
    connection = connections[queryset.db]
    special = hasattr(field, "get_placeholder") or connection.ops.max_in_list_size()
    # Django would group by the raw list.
    if special or queryset.query.group_by:
        return values
    prepare = field.get_db_prep_value
    return RawSQL(", ".join(["%s"] * len(values)), [prepare(v, connection) for v in values])


def records_by_key(
    queryset: QuerySet, names: Sequence[str], keys: Sequence[Key], wanted: Sequence[str]
) -> dict[Key, list[Key]]:
    """For each key that some records have in the fields `names`, their `wanted` values."""
    queryset = queryset.order_by()
    width, room = len(names), _room(queryset)
    found: dict[Key, list[Key]] = {}
    for batch in batches(keys, room if width == 1 else min(room // width, _CONDITIONS)):
        records = queryset.filter(_any_of(names, batch)).values_list(*names, *wanted)
        exact: dict[Key, list[Key]] = {}
        for record in records:
            exact.setdefault(record[:width], []).append(record[width:])
        found |= {key: exact[key] for key in batch if key in exact}
        rest = [key for key in batch if key not in exact]
        # A collation that ignores case, say, makes values equal that Python tells apart.
        if exact and rest and queryset.filter(_any_of(names, rest)).exists():
            for few in batches(rest, min(room // (2 * width + 1), _CONDITIONS)):
                found |= _loose_matches(queryset, names, few, wanted)
    return found


def _loose_matches(
    queryset: QuerySet, names: Sequence[str], keys: Sequence[Key], wanted: Sequence[str]
) -> dict[Key, list[Key]]:
    """Have the database say which key each record matches."""
    which = Case(*(When(_any_of(names, [key]), then=at) for at, key in enumerate(keys)))
    records = queryset.filter(_any_of(names, keys)).annotate(phaser_key=which)
    found: dict[Key, list[Key]] = {}
    for at, *values in records.values_list("phaser_key", *wanted):
        found.setdefault(keys[at], []).append(tuple(values))
    # A record names only the first key that it matches.
    rest = [key for key in keys if key not in found]
    return found | _loose_matches(queryset, names, rest, wanted) if found and rest else found


def _any_of(names: Sequence[str], keys: Sequence[Key]) -> Q:
    if len(names) == 1:
        return Q((f"{names[0]}__in", [key[0] for key in keys]))
    return Q(*(Q(*zip(names, key, strict=True)) for key in keys), _connector=Q.OR)


def _room(queryset: QuerySet) -> int:
    """How many parameters a query can take besides the queryset's own."""
    own = 0
    with suppress(EmptyResultSet):
        own = len(queryset.query.chain().get_compiler(queryset.db).as_sql()[1])
    # `exists()` adds one.
    return max(parameter_limit(queryset.db) - own - 1, _FEWEST_PARAMETERS)
