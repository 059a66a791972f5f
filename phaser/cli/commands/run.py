"""`phaser run`."""

import argparse
import json
import logging
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from phaser.cli.loader import add_pipeline_argument, is_yaml, load_pipeline
from phaser.cli.read_options import add_read_options, given_read_options
from phaser.cli.summary import progress_bar, show_batch, show_result
from phaser.errors import PhaserError, listing, suggestion
from phaser.formats.registry import FORMATS, format_by_extension, format_named
from phaser.formats.source import STANDARD_STREAM
from phaser.pipeline import Pipeline
from phaser.pipeline.batch import files_of, is_many
from phaser.pipeline.job import Files
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.wiring import needed_sources
from phaser.policy import POLICIES, parse_policy

HELP = "Run a pipeline on one file, or on each of many. Give each extra source as --NAME PATH."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pipeline_argument(parser)
    add = parser.add_argument
    add(
        "working_dir", metavar="WORKING_DIR", nargs="?", help="for checkpoints, rejects and the log"
    )
    add(
        "sources",
        metavar="SOURCE",
        nargs="*",
        help="files, folders or patterns; - for standard input",
    )
    add(
        "-o",
        "--output",
        metavar="PATH",
        help="the output file, or a folder for many; - for standard output",
    )
    names = ", ".join(format.name for format in FORMATS)
    add("--format", help=f"for a folder of outputs or standard output: {names}")
    add("--error-policy", metavar="POLICY", help=", ".join(POLICIES))
    add("--from", dest="from_phase", metavar="PHASE", help="resume from this phase")
    add(
        "--extra",
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="an extra source whose name is also an option's",
    )
    add("--keep-runs", type=int, metavar="N", help="how many earlier runs stay in WORKING_DIR")
    add("--memory-limit", metavar="SIZE", help="rows past this, such as 2GB, wait on disk")
    add("--spark", metavar="MASTER", help="run on Spark, such as local[4] or spark://host:7077")
    add("--dry-run", action="store_true", help="check everything, save nothing, skip side effects")
    add("--json", action="store_true", help="print the result as JSON")
    add("-v", "--verbose", action="store_true", help="log each phase and step")
    add_read_options(parser)


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    # argparse gives up on optional positionals once it has met an option.
    paths = [arguments.working_dir, *arguments.sources, *(w for w in others if not _is_option(w))]
    arguments.working_dir, *arguments.sources = [*filter(None, paths)] or [None]
    if not arguments.sources and not is_yaml(arguments.pipeline):
        raise PhaserError("Give WORKING_DIR and SOURCE. Only a YAML pipeline can do without.")
    piped = arguments.output == STANDARD_STREAM
    if piped and arguments.json:
        raise PhaserError("--json and --output - would both write to standard output. Use one.")
    if arguments.verbose:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("phaser").setLevel(logging.DEBUG)
    # What steps print must not end up among the data or the JSON.
    with redirect_stdout(sys.stderr) if piped or arguments.json else nullcontext():
        pipeline = _pipeline(arguments, list(filter(_is_option, others)))
        many = not arguments.spark and _is_batch(arguments)
        options = {"dry_run": arguments.dry_run, "from_phase": arguments.from_phase}
        with progress_bar(pipeline):
            if many:
                results = pipeline.run_many(
                    arguments.sources, arguments.output, format=arguments.format, **options
                )
            elif arguments.spark:
                results = [_run_on_spark(pipeline, arguments, options)]
            else:
                _aim(pipeline, arguments)
                results = [pipeline.run(check=False, **options)]
    if arguments.json:
        records = [result.to_dict() for result in results]
        print(json.dumps(records if many else records[0], indent=2))
    elif many:
        show_batch(results)
    else:
        show_result(results[0], stderr=piped)
    return all(result.success for result in results)


def _run_on_spark(
    pipeline: Pipeline, arguments: argparse.Namespace, options: dict[str, Any]
) -> PipelineResult:
    """Many sources are one table here."""
    from phaser.spark.session import session_on

    _aim(pipeline, arguments)
    if len(arguments.sources) > 1:
        pipeline.source = Files(files_of(arguments.sources))
    with session_on(arguments.spark, str(pipeline.name)) as session:
        return pipeline.run(check=False, spark=session, **options)


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != STANDARD_STREAM


def _is_batch(arguments: argparse.Namespace) -> bool:
    if not arguments.sources:
        return False
    output = arguments.output
    to_folder = bool(output) and (output.endswith(("/", "\\")) or Path(output).is_dir())
    many = len(arguments.sources) > 1 or is_many(arguments.sources[0])
    if (
        many
        and output
        and not to_folder
        and (output == STANDARD_STREAM or format_by_extension(output))
    ):
        raise PhaserError(f"With many sources, --output must be a folder, not {output!r}.")
    # A shell pattern that matches just one file is still meant as a batch.
    bare = (
        bool(output)
        and output != STANDARD_STREAM
        and not Path(output).suffix
        and not Path(output).exists()
    )
    return many or ((to_folder or bare) and Path(arguments.sources[0]).is_file())


def _aim(pipeline: Pipeline, arguments: argparse.Namespace) -> None:
    pipeline.output = arguments.output or pipeline.output
    if arguments.format:
        by_name = format_by_extension(str(pipeline.output))
        if by_name and by_name is not format_named(arguments.format):
            raise PhaserError(
                f"--format {arguments.format} does not agree with --output {pipeline.output}."
            )
        pipeline.output_format = arguments.format


def _pipeline(arguments: argparse.Namespace, others: list[str]) -> Pipeline:
    pipeline = load_pipeline(arguments, arguments.working_dir, next(iter(arguments.sources), None))
    pipeline.error_policy = parse_policy(arguments.error_policy) or pipeline.error_policy
    pipeline.memory_limit = arguments.memory_limit or pipeline.memory_limit
    pipeline.verbose |= arguments.verbose
    if arguments.keep_runs is not None:
        pipeline.keep_runs = arguments.keep_runs
    pipeline.read_options = {**(pipeline.read_options or {}), **given_read_options(arguments)}
    _take_extra_sources(pipeline, [*others, *(f"--{extra}" for extra in arguments.extra)])
    return pipeline


def _take_extra_sources(pipeline: Pipeline, others: list[str]) -> None:
    needed = needed_sources(pipeline.plans())
    flags = {
        f"--{spelling}": name for name in needed for spelling in (name, name.replace("_", "-"))
    }
    for word in others:
        flag, _, path = word.partition("=")
        if flag in flags:
            if not path:
                raise PhaserError(f"{flag} needs a path.")
            pipeline.init_source(flags[flag], path)
        else:
            raise PhaserError(
                f"{flag} is not an option of phaser run, nor an extra source of this pipeline "
                f"(it needs {listing(needed)}).{suggestion(flag, flags)} See phaser run --help."
            )
