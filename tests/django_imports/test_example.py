"""The example project and the manual's page, each in a process with the project's own settings."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "django.md").read_text(encoding="utf-8")


def manage(folder, *arguments, status=0):
    command = [sys.executable, "-W", "error", "manage.py", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def shop(tmp_path):
    leftovers = shutil.ignore_patterns("db.sqlite3", "work")
    return shutil.copytree(ROOT / "examples" / "shop", tmp_path / "shop", ignore=leftovers)


def test_the_manuals_commands(shop):
    lines = re.findall(r"^python manage.py (.*)", PAGE, re.MULTILINE)
    *_, first = (manage(shop, *shlex.split(line)) for line in lines)
    (shop / "wrong.csv").write_text("sku\nH-100\n")

    assert first.startswith("5 created, 0 updated, 0 unchanged, 3 rejected.")
    assert "line 7: category: found 'Ornaments'; Category matching query does not exist." in first
    assert manage(shop, "import_products", "prices.csv").startswith("0 created, 0 updated, 5 unc")
    assert "would give: 0 created, 0 updated, 5 unchanged" in manage(
        shop, "import_products", "prices.csv", "--dry-run"
    )
    assert "'price' is missing" in manage(shop, "import_products", "wrong.csv", status=1)


def test_the_manuals_code(shop):
    blocks = re.findall(r"^```python[^\n]*\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
    setup = (
        "from django.core.management import call_command as c; c('migrate'); c('loaddata', 'demo')"
    )
    (shop / "page.py").write_text("\n".join([setup, *blocks, "print('all ran')"]))

    assert "all ran" in manage(shop, "shell", "--command", "import page")


def test_the_projects_own_tests(shop):
    assert re.search(r"Ran [1-9]\d* tests", manage(shop, "test"))
