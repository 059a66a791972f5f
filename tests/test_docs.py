"""The manual's examples run, and it names everything that is public."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import phaser
from phaser.cli.main import build_parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def examples(page):
    """Each block that is a file, Python, or a `phaser` command."""
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title or language == "python" or (language == "sh" and text.startswith("phaser ")):
            yield language, title, text


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, title, text in examples(page):
        if title:
            Path(title).parent.mkdir(exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        else:
            for line in text.splitlines():
                command = [sys.executable, "-m", *shlex.split(line, comments=True)]
                done = subprocess.run(command, capture_output=True, text=True)
                assert done.returncode == ("exits 1" in line), done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        anchors = {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}
        assert not anchor or anchor in anchors, f"{file}#{anchor}"


def test_every_public_name_is_documented():
    words = set(re.findall(r"\w+", "".join(page.read_text(encoding="utf-8") for page in PAGES)))

    assert set(phaser.__all__) - words == set()


def command_reference():
    lines = []
    [commands] = build_parser()._subparsers._group_actions
    for name, parser in commands.choices.items():
        lines += [f"### phaser {name}", "", parser.description, "", "| Argument | |", "|---|---|"]
        for action in parser._actions:
            if not isinstance(action, argparse._HelpAction):
                value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
                spelling = f"{', '.join(action.option_strings)} {value}".strip()
                lines.append(
                    f"| `{spelling}{'...' * (action.nargs in ('+', '*'))}` | {action.help} |"
                )
        lines.append("")
    return "\n".join(lines)


def test_the_command_reference_is_current():
    """To bring it up to date, run this with WRITE_DOCS=1."""
    page = ROOT / "docs" / "cli.md"
    start, heading, reference = page.read_text(encoding="utf-8").partition("## Reference\n\n")
    if os.environ.get("WRITE_DOCS"):
        reference = command_reference()
        page.write_text(start + heading + reference, encoding="utf-8")

    assert reference == command_reference()
