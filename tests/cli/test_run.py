import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import orders
import pytest
from orders import GOOD, OUTPUT

from phaser import read_csv
from phaser.cli import main

pytestmark = pytest.mark.usefixtures("order_files")

ORDERS = orders.__file__
RATES = """
from phaser import *

@row_step
def chatter(row):
    print("chatter")
    return row

class Rates(Pipeline):
    phases = [Phase("Join", [lookup("shop_names", on="shop"), lookup("names", on="id"), chatter])]
"""


@pytest.fixture
def cli(capfd, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(*words):
        code = main([str(word) for word in words])
        return code, *capfd.readouterr()

    return call


def process(*words, **options):
    command = [sys.executable, "-m", "phaser", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def test_success_prints_counts_per_phase(cli):
    code, out, err = cli(
        "run", ORDERS, "work", "bad.csv", "-o", "out.csv", "--error-policy", "ON_ERROR_DROP_ROW"
    )

    assert (code, err) == (0, "")
    assert Path("out.csv").read_text() == OUTPUT
    assert ["Clean", "5", "0", "2", "0", "3"] in [line.split()[:6] for line in out.splitlines()]
    assert "line 5: price: found 'free'" in out
    assert "5 rows read, 3 written, 2 rejected" in out


def test_bad_data_exits_1_with_a_log_and_no_output(cli):
    code, out, _ = cli("run", ORDERS, "work", "bad.csv", "--output", "out.csv")

    assert code == 1
    assert "Orders failed in phase Clean" in out
    assert "'free'" in Path("work/errors_and_warnings.txt").read_text()
    assert not Path("out.csv").exists()


def test_what_was_inferred_is_shown(cli):
    Path("in.csv").write_text("Orders\nid;shop;price;day\n1;a;1,5;31/01/2024\n")

    _, out, _ = cli("run", ORDERS, "work", "in.csv")

    for words in ("separator ';'", "header on line 2", "decimal mark ','", "day first"):
        assert words in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((ORDERS, "work", "absent.csv"), "no such file: 'absent.csv'"),
        (("absent.py", "work", "good.csv"), "no file 'absent.py'"),
        (("absent", "work", "good.csv"), "no pipeline or module 'absent'"),
        ((f"{ORDERS}:Order", "work", "good.csv"), "nearest is 'Orders'"),
        ((ORDERS, "work", "good.csv", "--error-policy", "shrug"), "not an error policy"),
        ((ORDERS, "work", "good.csv", "--ouput", "x.csv"), "--ouput is not an option"),
        ((ORDERS, "work", "good.csv", "--from", "Count"), "Cannot resume"),
        ((ORDERS, "work", "good.csv", "--encoding", "klingon"), "encoding"),
        ((ORDERS, "work", "good.csv", "bad.csv", "-o", "x.csv"), "must be a folder"),
        ((ORDERS, "work", "good.csv", "-o", "x.csv", "--format", "json"), "does not agree"),
        ((ORDERS, "work", "good.csv", "-o", "-", "--json"), "standard output"),
        ((ORDERS, "good.csv", "bad.csv"), "good.csv"),
    ],
)
def test_bad_usage_exits_2_without_a_traceback(cli, words, message):
    code, _, err = cli("run", *words)

    assert code == 2
    assert message in err
    assert "Traceback" not in err


@pytest.mark.parametrize("body", ["return undefined", "import absent_module"])
def test_a_fault_in_the_pipeline_exits_2_with_its_traceback(cli, body):
    Path("faulty.py").write_text(
        f"from phaser import *\n@row_step\ndef step(row):\n    {body}\n"
        "class Faulty(Pipeline):\n    phases = [Phase(steps=[step])]\n"
    )

    code, _, err = cli("run", "faulty.py", "work", "good.csv", "--error-policy", "drop_row")

    assert code == 2
    assert 'faulty.py", line 4, in step' in err


@pytest.mark.parametrize("name", ["shop", "pipelines.shop", "pipelines.shop:Orders", "csv.py"])
def test_ways_to_name_a_pipeline(name):
    Path("pipelines").mkdir()
    shutil.copy(ORDERS, "pipelines/shop.py")
    Path("elsewhere").mkdir()
    shutil.copy(ORDERS, "elsewhere/csv.py")

    done = process("run", name.replace("csv.py", "elsewhere/csv.py"), "work", "good.csv", "-o", "-")

    assert (done.returncode, done.stdout) == (0, OUTPUT)


def test_several_pipelines_in_a_file_need_a_name(cli):
    Path("two.py").write_text(
        "from phaser import *\nclass A(Pipeline): ...\nclass B(Pipeline): ..."
    )

    assert "two.py:A" in cli("run", "two.py", "work", "good.csv")[2]
    assert cli("run", "two.py:B", "work", "good.csv")[0] == 0


@pytest.mark.parametrize(
    "words",
    [
        ("work", "good.csv", "--shop_names", "shops.csv"),
        ("--shop-names", "shops.csv", "work", "good.csv"),
        ("work", "--shop_names=shops.csv", "good.csv"),
    ],
)
def test_extra_sources_are_options_and_chatter_stays_out_of_json(cli, words):
    Path("rates.py").write_text(RATES)
    Path("shops.csv").write_text("key,value\nnorth,North Road\n")
    Path("names.csv").write_text("key,value\n1,first\n")

    code, out, err = cli(
        "run", "rates.py", *words, "--extra", "names=names.csv", "--json", "-o", "o.csv"
    )

    assert (code, json.loads(out)["rows_written"], err) == (0, 3, "chatter\n" * 3)
    assert read_csv("o.csv")[0].items() >= {"shop_names": "North Road", "names": "first"}.items()


def test_standard_streams():
    done = process("run", ORDERS, "work", "-", "-o", "-", "--format", "jsonl", input=GOOD)

    assert [json.loads(line)["orders"] for line in done.stdout.splitlines()] == [2, 1, 2]
    assert "3 written" in done.stderr
    assert process("run", ORDERS, "work", "bad.csv", "-o", "-").stdout == ""


def test_dry_run_resume_and_read_options(cli):
    options = ("--skip-footer", "2", "-o", "out.csv")
    assert cli("run", ORDERS, "work", "bad.csv", *options, "--dry-run")[0] == 0
    assert not Path("work").exists()
    assert cli("run", ORDERS, "work", "bad.csv", *options)[0] == 0
    Path("out.csv").unlink()

    assert cli("run", ORDERS, "work", "bad.csv", *options, "--from", "Count")[0] == 0
    assert Path("out.csv").read_text() == OUTPUT


@pytest.mark.parametrize("sources", [("bad.csv", "good.csv"), ("*.csv",), (".",)])
def test_a_batch_lists_each_file_and_exits_1_if_any_failed(cli, sources):
    code, out, _ = cli("run", ORDERS, "work", *sources, "--output", "out")

    rows = [line.split() for line in out.splitlines()]
    assert code == 1
    assert ["bad.csv", "5", "2", "0", "FAILED"] in rows
    assert ["good.csv", "3", "0", "3", "ok"] in rows
    assert [path.name for path in Path("out").iterdir()] == ["good.csv"]


def test_one_file_and_an_output_folder_is_a_batch(cli):
    code, out, _ = cli("run", ORDERS, "work", "good.csv", "-o", "out", "--format", "json", "--json")

    assert (code, len(json.loads(out))) == (0, 1)
    assert len(json.loads(Path("out/good.json").read_text())) == 3


def test_cells_stay_text_in_the_terminal(cli):
    Path("in.csv").write_text("id,shop,price,day\n1,a,[/bold]\x1b]0;x\x07:smile:,2024-01-01\n")

    _, out, _ = cli("run", ORDERS, "work", "in.csv")

    assert r"[/bold]\x1b]0;x\x07:smile:" in out


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    reader, terminal = os.openpty()
    command = [Path(sys.executable).with_name("phaser"), "run", ORDERS, "work", "good.csv"]
    env = {**os.environ, "TERM": "xterm", "PYTHONIOENCODING": "utf-8", "NO_COLOR": ""}
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env) as child:
        os.close(terminal)
        with os.fdopen(reader, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while more := screen.read(4096):
                shown += more

    assert child.returncode == 0
    assert "━" in shown.decode()
    assert "Orders succeeded" in shown.decode()


def test_describe(cli):
    code, out, _ = cli("describe", ORDERS)

    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert code == 0
    for line in (
        "1. Clean",
        "price FloatColumn at least 0 (min_value)",
        "note_shop (row): Collect each shop's orders.",
        "by_shop (ExtraMapping)",
        "Extra sources",
    ):
        assert line in lines


def test_hints_are_spelt_as_options_and_cells_are_left_alone(cli):
    Path("old.csv").write_bytes("id\ncafé\n".encode("cp1252"))
    Path("short.csv").write_text(GOOD + "4,a sheet=2\n")
    Path("odd.csv").write_text(GOOD + "a sheet=2,north,1,2024-01-31\n")

    assert "--encoding cp1252 for" in cli("run", ORDERS, "work", "old.csv")[1]
    short = cli("run", ORDERS, "work", "short.csv")[1]
    assert all(text in short for text in ("--short-rows pad", "--skip-footer 1", "4,a sheet=2"))
    assert "'a sheet=2'" in cli("run", ORDERS, "work", "odd.csv")[1]


def test_the_old_output_of_a_failed_file_is_called_stale(cli):
    words = "run", ORDERS, "work", "good.csv", "bad.csv", "-o", "out"
    assert "stale" not in cli(*words)[1]

    Path("out/bad.csv").write_text(OUTPUT)
    assert f"{Path('out/bad.csv')} is stale" in cli(*words)[1]


def test_the_summary_counts_the_rows_that_its_one_message_leaves_out(cli):
    Path("ages.csv").write_text("age\nyoung\nold\nold\n")
    Path("ages.py").write_text(
        "from phaser import *\nclass Ages(Pipeline): phases = [Phase(columns=IntColumn('age'))]"
    )
    _, out, _ = cli("run", "ages.py", "work", "ages.csv")
    assert "found 'young'; expected a whole number\n  ... and 2 more\n" in out


def test_a_terminated_run_is_recorded_and_leaves_nothing_behind():
    Path("stopped.py").write_text(
        "import signal\nfrom phaser import *\nclass Stopped(Pipeline):\n"
        "    def save(self, rows, destination):\n"
        "        destination.write_text('half')\n"
        "        signal.raise_signal(signal.SIGTERM)\n"
    )
    done = process("run", "stopped.py", "work", "bad.csv", "-o", "out/rows.csv")

    assert (done.returncode, done.stderr) == (130, "phaser: Interrupted.\n")
    assert json.loads(Path("work/run.json").read_text())["success"] is False
    assert not [*Path("out").glob("*"), *Path().rglob(".phaser-tmp*")]
