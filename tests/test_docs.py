"""The manual's examples run, and it names everything that is public."""

import argparse
import inspect
import os
import re
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest
from manual import BLOCK, examples, follow
from spark_sessions import ENVIRONMENT

from phaser.cli.main import build_parser
from phaser.formats.options import ReadOptions
from phaser.steps.base import StepOptions

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
MODULES = ["phaser", "phaser.django", "phaser.graph", "phaser.report", "phaser.spark"]
PUBLIC = {name: module for module in MODULES for name in import_module(module).__all__}
del PUBLIC["SparkRun"]  # Only `Pipeline.run` uses it.

# Users are given these and never make them, so their constructors are not part of the manual.
RETURNED = {
    "BoundaryResult", "FrameContractError", "GraphResult", "Node", "PipelineResult",
    "SchemaCoercionError", "SparkResult", "TableDiff", "Transform", "Validation",
}  # fmt: skip
# Members that one part of the package calls on another.
INTERNAL = {
    "Actions": "fire",
    "Column": "cast_many cells_wanted header_keys matches overrides rules",
    "Context": "number_of restart",
    "Contract": "all_steps",
    "ExtraMapping": "loaded to_frame",
    "ExtraRecords": "loaded to_frame",
    "FinalActions": "fire",
    "ModelColumn": "cast_many check_values",
    "Pipeline": "plans",
    "SchemaCoercionError": "of",
    "Step": "mentions needs",
    "Thresholds": "reached",
    "Transform": "apply as_step checked defaults injected",
}


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page == DOCS / "recipes" / "spark.md":
        # It starts a session of its own. Without Java, the fixture skips it.
        request.getfixturevalue("spark_sessions").stop()
        for name, value in ENVIRONMENT.items():
            monkeypatch.setenv(name, value)
    follow(page)


@pytest.mark.parametrize("lines", ["$ echo one\ntwo", "$ echo one", "$ exit 1"])
def test_an_example_that_is_wrong_fails(lines, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```console\n{lines}\n```\n")

    with pytest.raises(AssertionError):
        follow(page)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        anchors = {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}
        assert not anchor or anchor in anchors, f"{file}#{anchor}"


def test_every_recipe_is_listed():
    listed = re.findall(r"\]\((\w+\.md)\)", (DOCS / "recipes" / "README.md").read_text("utf-8"))

    assert {*listed, "README.md"} == {page.name for page in DOCS.glob("recipes/*.md")}


def index():
    """The pages that the reference gives for the options of each name and command."""
    rows = re.findall(
        r"^\| (`.*?) \|.*\| (.*) \|$", (DOCS / "reference.md").read_text("utf-8"), re.M
    )
    return {
        name: re.findall(r"\]\(([\w-]+\.md)", links)
        for names, links in rows
        for name in re.findall(r"`(.*?)`", names)
    }


def code_words(*pages):
    """The words that are set as code in prose and tables. Use in an example explains nothing."""
    prose = BLOCK.sub("", "\n".join((DOCS / page).read_text("utf-8") for page in pages))
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", prose))))


def parameters(function):
    return {
        name
        for name, each in inspect.signature(function).parameters.items()
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    } - {"self"}


def surface(name):
    """A public name with its parameters, and a class's own members with theirs."""
    thing = getattr(import_module(PUBLIC[name]), name)
    words = {name}
    if not inspect.isclass(thing):
        return words | (parameters(thing) if inspect.isfunction(thing) else set())
    if name not in RETURNED and inspect.isfunction(thing.__init__):
        words |= parameters(thing.__init__)
    for member in set(vars(thing)) - set(INTERNAL.get(name, "").split()):
        value = getattr(thing, member)
        if not member.startswith("_") and (inspect.isroutine(value) or isinstance(value, property)):
            words |= {member} | (parameters(value) if callable(value) else set())
    return words


def test_the_reference_lists_every_public_name_and_command_and_no_other():
    [commands] = build_parser()._subparsers._group_actions

    assert set(index()) == {*PUBLIC, *(f"phaser {name}" for name in commands.choices)}


@pytest.mark.parametrize("name", PUBLIC)
def test_parameters_and_members_are_where_the_reference_says(name):
    assert surface(name) - code_words(*index()[name]) == set()


def test_options_that_are_passed_on_are_documented():
    assert set(StepOptions.__annotations__) - code_words("steps.md") == set()
    assert {field.name for field in fields(ReadOptions)} - code_words("files.md") == set()


def test_every_argument_of_a_command_is_explained():
    """The reference below is made from these."""
    [commands] = build_parser()._subparsers._group_actions
    for name, parser in commands.choices.items():
        assert parser.description, name
        assert [action.dest for action in parser._actions if not action.help] == [], name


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
