import os
import shutil
from pathlib import Path

import pytest
from orders import GOOD, Orders

from phaser import Phase, PhaserError, Pipeline, context_step, read_csv

pytestmark = pytest.mark.usefixtures("order_files")


def earlier_runs():
    return sorted(path for path in Path("work").iterdir() if path.name[0].isdigit())


def test_an_earlier_run_moves_to_a_dated_folder_and_other_files_stay():
    Orders("work", "bad.csv").run(check=False)
    Path("work/notes.csv").write_text("mine")

    Orders("work", "good.csv").run()

    [earlier] = earlier_runs()
    assert (earlier / "Clean_rejected.csv").exists()
    assert not Path("work/Clean_rejected.csv").exists()
    assert Path("work/notes.csv").read_text() == "mine"
    assert not (earlier / "notes.csv").exists()


def test_keep_runs_removes_only_our_files_from_the_oldest_runs():
    for _ in range(3):
        Orders("work", "good.csv").run()
    oldest, middle = earlier_runs()
    (oldest / "notes.txt").write_text("mine")
    Path("work/2020-01-01_000000_000000").mkdir()

    Orders("work", "good.csv", keep_runs=1).run()

    assert [path.name for path in oldest.iterdir()] == ["notes.txt"]
    assert not middle.exists()
    assert sum((run / "run.json").exists() for run in earlier_runs()) == 1
    assert Path("work/2020-01-01_000000_000000").exists()


@pytest.mark.parametrize("name", ["Clean_output.csv", "run.json", "source_copy.csv", "cheap.csv"])
def test_a_file_of_someone_elses_is_never_replaced(name):
    Path("work").mkdir()
    Path("work", name).write_text(GOOD)

    with pytest.raises(PhaserError, match="phaser did not write"):
        Orders("work", "good.csv").run()

    assert Path("work", name).read_text() == GOOD


def test_the_working_directory_may_hold_the_source_and_the_output():
    for _ in range(2):
        Orders(".", "good.csv", output="clean.csv").run()
    Orders(".", "bad.csv", output="clean.csv").run(check=False)

    assert Path("good.csv").read_text() == GOOD
    assert len(read_csv("clean.csv")) == 3


def test_corrected_rejects_can_be_fed_back_from_where_they_lie():
    Orders("work", "bad.csv", error_policy="drop_row").run()
    rejects = Path("work/Clean_rejected.csv")
    corrected = rejects.read_text().replace("north,free", "north,0")
    rejects.write_text(corrected)

    result = Orders("work", rejects, error_policy="drop_row", keep_runs=0).run()

    assert [(row["id"], row["price"]) for row in result.to_records()] == [(4, 0.0)]
    assert list(result.to_records()[0]) == ["id", "shop", "price", "day", "double", "orders"]
    assert [row["id"] for row in read_csv(rejects)] == ["5"]
    assert (earlier_runs()[0] / rejects.name).read_text() == corrected


def test_a_directory_copied_without_its_hidden_files_still_works():
    Orders("work", "good.csv").run()
    shutil.rmtree("work/.phaser")

    Orders("work", "good.csv").run()

    assert (earlier_runs()[0] / "Clean_output.csv").exists()


def test_a_record_cannot_make_us_move_files_from_outside():
    Path("work").mkdir()
    outside = f'["../bad.csv", "{Path("good.csv").resolve()}", "run.json"]'
    Path("work/run.json").write_text(f'{{"phaser_version": "0", "files": {outside}}}')

    Orders("work", "good.csv", keep_runs=0).run()

    assert Path("bad.csv").exists()
    assert Path("good.csv").exists()


def test_a_second_run_in_the_same_directory_is_refused():
    @context_step
    def intrude(context):
        with pytest.raises(PhaserError, match="Another run is using"):
            Orders("work", "good.csv").run()
        context.add_variable("refused", True)

    pipeline = Pipeline("work", "good.csv", [Phase(steps=[intrude])])
    pipeline.run()

    assert pipeline.context.get("refused")
    assert not earlier_runs()


def test_replacing_the_output_keeps_its_permissions_and_links():
    Path("real.csv").write_text("old")
    Path("real.csv").chmod(0o600)
    Path("link.csv").symlink_to("real.csv")

    Orders(source="good.csv", output="link.csv").run()

    assert Path("link.csv").is_symlink()
    assert len(read_csv("real.csv")) == 3
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


def test_the_sources_read_options_are_not_applied_to_its_rejects():
    text = GOOD + "4,José,free,2024-01-01\nThe end\n"
    Path("in.csv").write_text(text.replace(",", ";"), encoding="cp1252")
    options = {"read_options": {"encoding": "cp1252", "delimiter": ";", "skip_footer": 1}}
    Orders("work", "in.csv", **options).run(check=False)
    rejects = Path("work/Clean_rejected.csv").read_bytes()
    Path("fixed.csv").write_bytes(rejects.replace(b",free,", b",1,"))

    rows = Orders(source="fixed.csv", **options).run().to_records()

    assert [row["shop"] for row in rows] == ["José"]


@pytest.mark.parametrize("with_checksums", [True, False])
def test_keep_runs_leaves_a_rejects_file_that_was_edited(with_checksums):
    Orders("work", "bad.csv").run(check=False)
    rejects = Path("work/Clean_rejected.csv")
    corrected = rejects.read_text().replace("north,free", "north,10.5")
    rejects.write_text(corrected)
    if not with_checksums:  # As the first release left it.
        Path("work/.phaser/checksums.json").unlink()
        os.utime(rejects, (later := rejects.stat().st_mtime + 1, later))

    for _ in range(3):
        Orders("work", "bad.csv", keep_runs=0).run(check=False)

    assert [path.read_text() for path in Path("work").glob("20*/*")] == [corrected]
