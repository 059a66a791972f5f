"""`phaser check`, saving how many rows fail each step of the contract: JOB SOURCE FOLDER."""

import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

from phaser.cli import main

_, _, source, folder = sys.argv
with redirect_stdout(io.StringIO()) as printed:
    main(["check", str(Path(__file__).with_name("contract.yaml")), source, "--json"])
steps = json.loads(printed.getvalue())["files"][0]["steps"]
Path(folder, "good.csv").write_text("failed\n" + "".join(f"{s['n_failed']}\n" for s in steps))
