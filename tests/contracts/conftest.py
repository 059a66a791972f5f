"""One table on every backend, and short ways to ask what a step makes of it."""

import duckdb
import ibis
import polars as pl
import pytest

from phaser import Contract, Step


def _duckdb(frame):
    return duckdb.from_arrow(frame.to_arrow())


def _ibis(frame):
    return ibis.memtable(frame.to_arrow())


BACKENDS = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "arrow": pl.DataFrame.to_arrow,
    "duckdb": _duckdb,
    "ibis": _ibis,
    "dicts": pl.DataFrame.to_dicts,
}


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Turns a Polars frame into each kind of table."""
    return BACKENDS[request.param]


def _validate(data, method, **arguments):
    data = pl.DataFrame(data) if isinstance(data, dict | pl.Series) else data
    return Contract("c", steps=[Step(method, **arguments)]).validate(data)


@pytest.fixture
def validate():
    """The validation of one step. A dict of columns stands for a Polars frame."""
    return _validate


@pytest.fixture
def failing():
    """The numbers of the rows that fail one step, or None if it was not evaluated."""

    def failing(data, method, **arguments):
        extract = _validate(data, method, **arguments).get_data_extracts(1, frame=True)
        return None if extract is None else sorted(extract["_row_num_"].to_list())

    return failing
