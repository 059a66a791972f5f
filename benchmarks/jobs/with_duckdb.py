"""`clean` in DuckDB: JOB SOURCE FOLDER."""

import sys

import duckdb
from shared import REGIONS, STATUSES

_, _, source, folder = sys.argv
# This optimiser moves try_cast into the CSV reader, where a bad date then raises.
duckdb.sql("set disabled_optimizers = 'type_pushdown'")
orders = duckdb.sql(
    f"""
    with typed as (
        select * replace (
            try_cast(id as bigint) as id,
            try_cast(quantity as bigint) as quantity,
            try_cast(store as bigint) as store,
            try_cast(price as double) as price,
            try_cast(weight as double) as weight,
            try_cast(ordered as date) as ordered,
            try_cast(shipped as timestamp) as shipped,
            try_cast(gift as boolean) as gift
        )
        from read_csv($source, all_varchar = true)
    )
    select *, coalesce(
        id is not null and quantity between 1 and 1000 and store is not null
        and price >= 0 and weight >= 0 and ordered is not null and shipped is not null
        and status in {tuple(STATUSES)} and region in {tuple(REGIONS)}
        and gift is not null and customer is not null,
        false
    ) as good
    from typed
    """,
    params={"source": source},
)
orders.to_table("orders")
duckdb.sql("select * exclude good from orders where good").write_csv(f"{folder}/good.csv")
duckdb.sql("select * exclude good from orders where not good").write_csv(f"{folder}/rejected.csv")
