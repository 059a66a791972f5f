"""`rows` as a `csv.DictReader` loop: JOB SOURCE FOLDER."""

import csv
import sys
from pathlib import Path

from by_hand import processed
from shared import FUNCTIONS

_, job, source, folder = sys.argv
with (
    Path(source).open(newline="") as given,
    Path(folder, "good.csv").open("w", newline="") as good,
    Path(folder, "rejected.csv").open("w", newline="") as rejected,
):
    reader = csv.DictReader(given)
    writer = csv.DictWriter(good, [*reader.fieldnames, "total", "size"])
    rejects = csv.DictWriter(rejected, reader.fieldnames)
    writer.writeheader()
    rejects.writeheader()
    writer.writerows(processed(reader, FUNCTIONS[job], rejects.writerow))
