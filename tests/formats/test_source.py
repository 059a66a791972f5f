"""Standard streams and open files."""

import gzip
import io
import subprocess
import sys

import pytest

import phaser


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
