"""`clean` in phaser, declared in YAML: JOB SOURCE FOLDER."""

import sys
from pathlib import Path

from phaser import Pipeline

_, job, source, folder = sys.argv
declared = Path(__file__).with_name(f"{job}.yaml")
variables = {"SOURCE": source, "FOLDER": folder}
Pipeline.from_file(declared, variables, working_dir=Path(folder, "work")).run()
