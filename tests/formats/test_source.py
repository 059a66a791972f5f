"""Standard streams and open files."""

import gzip
import io
import subprocess
import sys

import pytest

import phaser
from phaser.formats import source


def test_from_standard_input_to_standard_output(tmp_path):
    (tmp_path / "convert.py").write_text("import phaser\nclass Convert(phaser.Pipeline): pass\n")
    options = ["--output", "-", "--format", "jsonl", "--encoding", "cp1252", "--skip-footer", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "phaser", "run", "convert.py", "work", "-", *options],
        input=gzip.compress("bin;part\r\n007;clé\r\nEnd\r\n".encode("cp1252")),
        cwd=tmp_path,
        capture_output=True,
    )
    assert (done.returncode, done.stdout.decode()) == (0, '{"bin":"007","part":"clé"}\n')


def test_a_file_opened_as_text_is_not_decoded_again():
    assert phaser.read_csv(io.StringIO("part\nclé\n"), encoding="cp1252") == [{"part": "clé"}]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        phaser.read_csv(tmp_path / "absent.csv")


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz", "in.json", "in.parquet", "in.xlsx"])
def test_a_large_upload_is_kept_on_disk(name, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_IN_MEMORY_BYTES", 16)
    monkeypatch.setattr(source, "_BLOCK", 50)
    records = [{"bin": f"b{n}", "part": "clé"} for n in range(40)]
    phaser.Pipeline(source=records, output=tmp_path / name).run()
    with (tmp_path / name).open("rb") as upload:
        kept = source.Source.of(upload)
    assert kept.spool and not kept.data
    assert phaser.Pipeline(tmp_path / "work", kept).run().to_records() == records
    kept.copy_to(copy := tmp_path / "copy")
    assert copy.read_bytes() == (tmp_path / name).read_bytes()
    assert kept.equals(copy)
    copy.write_bytes(copy.read_bytes()[:-1] + b"?")
    assert not kept.equals(copy)


def test_large_text_is_not_decoded_again(monkeypatch):
    monkeypatch.setattr(source, "_IN_MEMORY_BYTES", 4)
    assert phaser.read_csv(io.StringIO("part\nclé\n"), encoding="cp1252") == [{"part": "clé"}]
