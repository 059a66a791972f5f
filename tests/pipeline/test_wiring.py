from pathlib import Path

import pytest
from orders import Clean, Count, Double, Orders

import phaser
from phaser import (
    DataException,
    ExtraMapping,
    ExtraRecords,
    Phase,
    PhaserError,
    Pipeline,
    context_step,
    read_csv,
)

pytestmark = pytest.mark.usefixtures("order_files")


class Unread:
    def read(self):
        raise AssertionError("The source was read.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"phases": [Count]}, "needs the extra source 'by_shop'"),
        ({"phases": [Count, Clean]}, "'Clean' produces it too late"),
        ({"phases": [Clean, Phase(extra_sources=["by_shops"])]}, "nearest is 'by_shop'"),
        ({"phases": [Clean, Clean]}, "declared again"),
        ({"phases": [Phase("A"), Phase("A")]}, "Two phases are named 'A'"),
        ({"phases": [print]}, "not a Phase"),
        ({"output": "out.xml"}, "Cannot write 'out.xml'"),
        ({"save_format": "xml"}, "not a format"),
        ({"max_rejected": 1.5}, "a count, or a fraction"),
        ({"keep_runs": -1}, "keep_runs is -1"),
        ({"error_policy": "ignore"}, "not an error policy"),
        ({"read_options": {"delimeter": ";"}}, "nearest is 'delimiter'"),
    ],
)
def test_mistakes_are_found_before_any_data_is_read(options, words):
    with pytest.raises(PhaserError, match=words):
        Pipeline("work", Unread(), **options).run()

    assert not Path("work").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"output": "good.csv"}, "overwrite the source"),
        ({"output": "work/Clean_output.csv"}, "working files"),
        ({"output": "."}, "is a folder"),
        ({"output": "work"}, "is a folder"),
        ({"output": "good.csv/out.json"}, "'good.csv' is a file"),
        ({"output": "work/run.json/out.json"}, "'work/run.json' is a file"),
        ({"phases": [Phase("a/b"), Phase("A_b")]}, "would be named"),
        ({"source": "."}, "run_many"),
        ({"source": None}, "no source"),
    ],
)
def test_paths_that_would_lose_data_are_refused(options, words):
    with pytest.raises(PhaserError, match=words):
        Orders("work", **{"source": "good.csv", **options}).run()


def test_a_missing_source_leaves_the_last_run_alone():
    Orders("work", "good.csv").run()

    with pytest.raises(FileNotFoundError):
        Orders("work", "absent.csv").run()

    assert Path("work/run.json").exists()


def test_a_class_used_twice_gets_two_checkpoints():
    result = Pipeline("work", "good.csv", [Clean, Double, Double]).run()

    assert [phase.name for phase in result.phases] == ["Clean", "Double", "Double_3"]
    assert Path("work/Double_3_output.csv").exists()


def test_names_cannot_leave_the_working_directory():
    phase = Phase("../up", extra_outputs=[ExtraRecords("../side")])

    Pipeline("work", "good.csv", [phase]).run()

    assert {path.name for path in Path().iterdir()} == {"good.csv", "bad.csv", "work"}


def extra_as_seen(declared, path, **options):
    seen = []

    @context_step(extra_sources=["side"])
    def look(context, side):
        seen.append(side)

    pipeline = Pipeline(source="good.csv", phases=[Phase(steps=[look], extra_sources=[declared])])
    pipeline.init_source("side", path, **options)
    pipeline.run()
    return seen[0]


@pytest.mark.parametrize("declared", ["side", ExtraMapping("side")])
def test_a_saved_mapping_reads_back_as_a_mapping(declared):
    Orders("work", "good.csv").run()

    assert extra_as_seen(declared, "work/by_shop.csv") == {"north": [1, 3], "south": [2]}


@pytest.mark.parametrize("declared", ["side", ExtraRecords("side")])
def test_other_files_are_records(declared):
    assert extra_as_seen(declared, "bad.csv") == read_csv("bad.csv")


def test_an_extra_source_takes_read_options():
    Path("side.csv").write_bytes("key,value\na,clé\n".encode("cp1252"))

    assert extra_as_seen("side", "side.csv", encoding="cp1252") == {"a": "clé"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("key,value\na,1\na,2\n", "second value"),
        ("key,value\na,1\nb\nc,3\n", "line 3"),
        ("a,b,c\n1,2,3\n", "needs two"),
    ],
)
def test_a_bad_extra_source_fails_the_run(text, words):
    Path("side.csv").write_text(text)

    with pytest.raises(DataException, match=words):
        extra_as_seen(ExtraMapping("side"), "side.csv")


def test_a_file_for_an_extra_that_nothing_needs_is_refused():
    pipeline = Orders(source="good.csv")
    pipeline.init_source("by_shop", "bad.csv")

    with pytest.raises(PhaserError, match="No phase needs"):
        pipeline.run()


def test_slips_in_a_declaration_are_named():
    class Singular(Pipeline):
        phase = [Clean]

    with pytest.raises(PhaserError, match="the option is 'phases'"):
        Singular()
    with pytest.raises(PhaserError, match="name must be text"):
        Phase([print])
    with pytest.raises(PhaserError, match="is a file"):
        Orders("good.csv", "bad.csv").run()


def test_an_output_may_not_replace_what_the_pipeline_reads():
    class Declared(Pipeline):
        def _declared_in(self):
            return [Path("bad.csv")]

    with pytest.raises(PhaserError, match="a file that declares the pipeline"):
        Declared(source="good.csv", output="bad.csv").run()

    pipeline = Pipeline(source="good.csv", phases=[Phase(extra_sources=["old"])], output="bad.csv")
    pipeline.init_source("old", "bad.csv")
    with pytest.raises(PhaserError, match="overwrite the extra source 'old'"):
        pipeline.run()


def test_a_working_directory_below_a_file():
    with pytest.raises(PhaserError, match="is a file"):
        Orders("good.csv/work", "good.csv").run()


@pytest.mark.parametrize(
    ("side", "expected"),
    [
        ("id;fee\n1;1.250\n2;3,5\n", [1250.0]),
        ('id,fee\n1,1.250\n2,"3,5"\n', [1250.0]),
        ("id,fee\n1,1.250\n2,900\n", [1.25]),
        ("id;fee\n1;1.250\n2;900\n", None),
    ],
)
def test_a_looked_up_number_is_read_as_it_would_be_in_its_own_file(side, expected):
    Path("fees.csv").write_text(side)
    phases = [
        phaser.Phase(steps=phaser.lookup("fees", on="id")),
        phaser.Phase(columns=phaser.FloatColumn("fee")),
    ]
    pipeline = phaser.Pipeline(source=[{"id": "1"}], phases=phases)
    pipeline.init_source("fees", "fees.csv")

    result = pipeline.run(check=False)

    assert (result.to_polars()["fee"].to_list() if result.success else None) == expected
    assert result.events["code"].to_list() == ([] if expected else ["ambiguous"])
