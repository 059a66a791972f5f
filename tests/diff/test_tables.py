import json
from collections import Counter
from dataclasses import replace

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import PHASER_ROW_NUM, PhaserError, diff_tables, save_csv, save_json
from phaser.table import Origin, Table


def rows(header, *lines):
    return [dict(zip(header.split(","), line.split(","), strict=True)) for line in lines]


def counts(diff):
    return diff.rows_added, diff.rows_removed, diff.rows_changed, diff.rows_unchanged


OLD = rows("id,name,price", "1,Ada,5", "2,Bo,7", "3,Chen,9")
NEW = rows("id,name,price", "4,Dara,1", "2,Bo,8", "1,Ada,5.0")


def saved(save, suffix):
    def make(data, path):
        save(path.with_suffix(suffix), data)
        return path.with_suffix(suffix)

    return make


@pytest.mark.parametrize(
    "form",
    [
        lambda data, _: data,
        lambda data, _: pl.DataFrame(data).cast({"id": pl.Int8, "price": pl.Float32}),
        lambda data, _: pd.DataFrame(data).astype({"id": float}).set_index("id"),
        lambda data, _: Table.of(pl.DataFrame(data), replace(Origin(), chunk_rows=2)),
        saved(save_csv, ".csv"),
        saved(save_json, ".jsonl"),
        saved(lambda path, data: pl.DataFrame(data).write_parquet(path), ".parquet"),
    ],
)
@pytest.mark.parametrize("key", ["id", ["id", "name"], None])
def test_every_kind_of_table_gives_the_same_diff(form, key, tmp_path):
    diff = diff_tables(form(OLD, tmp_path / "old"), NEW, key=key)

    assert counts(diff) == (1, 1, 1, 1)
    assert diff.changes_by_column == {"price": 1}
    assert diff.added.to_dicts() == NEW[:1]
    assert diff.changed.to_dicts() == NEW[1:2]
    assert diff.removed["name"].to_list() == ["Chen"]
    assert diff.cells.select("old_row", "new_row", "column", "new").rows() == [(2, 2, "price", "8")]
    assert json.loads(json.dumps(diff.to_dict()))["cells_changed"] == 1


def test_tables_can_be_keyed_by_row_number():
    old = Table.of(pl.DataFrame({"a": ["x", "y", "z"]}))
    new = old.with_frame(old.frame().tail(2).reverse().with_columns(a=pl.Series(["z", "Y"])))

    diff = diff_tables(old, new, key=PHASER_ROW_NUM)

    assert counts(diff) == (0, 1, 1, 1)
    assert diff.cells.rows() == [(2, 2, "a", "y", "Y")]
    assert diff_tables(old.frame(), new.frame(), key=PHASER_ROW_NUM).cells.equals(diff.cells)
    assert PHASER_ROW_NUM not in diff.to_text() + diff.to_html()


@pytest.mark.parametrize("key", ["id", None])
def test_order_is_no_change(key):
    diff = diff_tables(OLD, [dict(reversed(row.items())) for row in reversed(OLD)], key=key)

    assert not diff.has_changes
    assert diff.to_text() == "No changes in 3 rows."
    assert diff.cells.is_empty()


@pytest.mark.parametrize("key", ["id", "ID", None])
def test_an_empty_table_lacks_no_key(key):
    assert counts(diff_tables([], OLD, key=key)) == (3, 0, 0, 0)
    assert "- row 3" in diff_tables(OLD, [], key=key).to_text()
    assert not diff_tables([], [], key=key).has_changes


def test_keys_that_repeat_are_not_guessed():
    old = rows("id,v", "1,a", "1,b", "2,c", "2,d", "3,e", "3,f")
    new = rows("id,v", "1,b", "1,a", "2,d", "2,X", "3,Y", "3,Z")

    diff = diff_tables(old, new, key="id")

    assert counts(diff) == (2, 2, 1, 3)
    assert diff.cells.select("old", "new").rows() == [("c", "X")]
    assert "The key repeats in 6 old rows and 6 new rows" in diff.to_text()


def test_rows_without_a_key_pair_only_when_equal():
    diff = diff_tables(rows("id,v", ",a", ",b"), rows("id,v", ",c", ",a"), key="id")

    assert counts(diff) == (1, 1, 0, 1)
    assert diff.to_dict()["missing_keys"] == {"old": 2, "new": 2}


def test_keys_are_compared_as_cells_are():
    old = rows("id,v", "007,a", "1.1,b", "1.10,c", "5,d")
    new = rows("id,v", "7,a", "1.10,C", "1.1,B", "5.0,d")

    diff = diff_tables(old, new, key="id")

    assert counts(diff) == (1, 1, 2, 1)
    assert diff.cells.select("old", "new").rows() == [("c", "C"), ("b", "B")]


def test_the_parts_of_a_key_are_not_interchangeable():
    old, new = rows("a,b", "1,2", "3,", "x,x"), rows("a,b", "2,1", ",3", "y,y")

    assert counts(diff_tables(old, new, key=["a", "b"])) == (3, 3, 0, 0)


@pytest.mark.parametrize("key", ["id", "code", "ID", None])
def test_renamed_columns_are_recognised(key):
    new = rows("code,Name,cost,extra", "3,Chen,9.0,x", "2,Bob,7.0,y", "1,Ada,5.0,z")

    diff = diff_tables(OLD, new, key=key)

    assert diff.columns_renamed == {"id": "code", "name": "Name", "price": "cost"}
    assert (diff.columns_added, diff.columns_removed) == (["extra"], [])
    assert diff.changes_by_column == {"Name": 1}


def test_a_table_with_every_column_renamed_is_recognised():
    diff = diff_tables(OLD, rows("a,b,c", "2,Bo,7", "1,Ada,5", "3,Chen,9"))

    assert diff.columns_renamed == {"id": "a", "name": "b", "price": "c"}
    assert counts(diff) == (0, 0, 0, 3)


@pytest.mark.parametrize("value", ["", "no"])
def test_columns_of_one_value_are_not_taken_for_each_other(value):
    old, new = ([row | {name: value} for row in OLD] for name in ("gone", "vip"))

    diff = diff_tables(old, new, key="id")

    assert (diff.columns_removed, diff.columns_added) == (["gone"], ["vip"])


def test_a_given_rename_comes_first():
    new = rows("id,name,price", "1,5,Ada", "2,7,Bo", "3,0,Chen")

    diff = diff_tables(OLD, new, key="id", renamed={"name": "price", "price": "name"})

    assert diff.changes_by_column == {"name": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "nmae"}, "In the old table: There is no column 'nmae'.*nearest is 'name'"),
        ({"renamed": {"id": "code"}}, "In the new table: There is no column 'code'"),
        ({"renamed": {"id": "id", "name": "id"}}, "use a column twice"),
        ({"key": 0}, "must be text"),
        ({"keys": "id"}, "'keys' is not a read option"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(PhaserError, match=message):
        diff_tables(OLD, NEW, **options)


@pytest.mark.parametrize("name", ["*", "^a$", "old", "hash", "items", "key"])
def test_any_name_can_be_a_key_or_change(name):
    old = [{name: 1, "v": "a"}, {name: 2, "v": "b"}]
    new = [{name: 1, "v": "b"}, {name: 3, "v": "c"}]

    for key in (name, "v"):
        diff = diff_tables(old, new, key=key)
        assert counts(diff) == (1, 1, 1, 0)
        assert diff.added.columns == [name, "v"]
        assert "1 row changed" in diff.to_html()


def test_samples_are_bounded_and_show_rare_changes():
    old = [{"id": n, "a": "x" * 999 + "1", "b": 0} for n in range(500)]
    new = [{"id": n, "a": "x" * 999 + "2", "b": int(n == 499)} for n in range(500)]

    text = diff_tables(old, new, key="id").to_text(samples=2)

    assert "b: '0' -> '1'" in text
    assert "xx1' -> '...xx" in text
    assert "and 498 more changed rows" in text
    assert len(text) < 500


def test_cells_and_headers_stay_text():
    evil = "<script>\x1b[2J\"'{{7*7}}"
    old = [{evil: evil, "v" + evil: 1, "gone" + evil: 1}, {evil: "b" + evil}]
    new = [{evil: evil, "v" + evil: evil, "new" + evil: 2}, {evil: "c" + evil}]

    diff = diff_tables(old, new, key=evil)

    assert "\x1b" not in diff.to_text()
    for html in (diff.to_html(), diff._repr_html_(), diff.to_html_fragment(css=False)):
        assert "<script" not in html
        assert "\x1b" not in html
        assert r"&lt;script&gt;\x1b[2J&#34;&#39;{{7*7}}" in html


CELLS = st.sampled_from([None, "a", "b", "c"])
TABLES = st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=8)


@given(TABLES, TABLES, st.sampled_from([None, "k", ["k", "a"]]))
def test_applying_a_diff_to_the_old_rows_gives_the_new(old, new, key):
    schema = dict.fromkeys("kab", pl.String)

    diff = diff_tables(*(pl.DataFrame(t, schema, orient="row") for t in (old, new)), key=key)

    patched = [dict(zip("kab", row, strict=True)) for row in old]
    for cell in diff.cells.to_dicts():
        patched[cell["old_row"] - 1][cell["column"]] = cell["new"]
    result = Counter(tuple(row.values()) for row in patched)
    assert result - Counter(diff.removed.rows()) + Counter(diff.added.rows()) == Counter(new)
    assert diff.rows_unchanged == (Counter(old) & Counter(new)).total()
