"""A pipeline in YAML: JOB SOURCE FOLDER. The job is a file, or the name of one in this folder."""

import sys
from pathlib import Path

from phaser import Pipeline

_, job, source, folder = sys.argv
declared = (Path(__file__).parent / job).with_suffix(".yaml")
variables = {"SOURCE": source, "FOLDER": str(Path(folder).resolve())}
Pipeline.from_file(declared, variables, working_dir=Path(folder, "work")).run()
