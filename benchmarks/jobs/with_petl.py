"""`rows` in petl: JOB SOURCE FOLDER."""

import sys

import petl
from by_hand import processed
from shared import FUNCTIONS

_, job, source, folder = sys.argv
table = petl.fromcsv(source)
header = table.header()
rejects = []
rows = processed(table.dicts(), FUNCTIONS[job], rejects.append)
# `fromdicts` would spool a generator to disk; a plain iterator it reads once.
good = petl.fromdicts(map(lambda row: row, rows), header=[*header, "total", "size"])  # noqa: C417
good.tocsv(f"{folder}/good.csv")
petl.fromdicts(rejects, header=header).tocsv(f"{folder}/rejected.csv")
