"""CSV and TSV."""

from functools import partial

from phaser.formats.base import Format
from phaser.formats.csv.read import read_delimited
from phaser.formats.csv.write import write_delimited

CSV = Format("csv", (".csv", ".txt"), read_delimited, write_delimited)
TSV = Format(
    "tsv",
    (".tsv", ".tab"),
    partial(read_delimited, preferred="\t"),
    partial(write_delimited, delimiter="\t"),
)
