#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Builds one profile from many recordings or aggregates, on Apache Spark.

Run it with spark-submit. Every executor needs perf, the inputs and, for recordings,
their binaries, at the same paths. Only the driver needs debug info.
"""
import argparse
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterable, Iterator

from pyspark import SparkContext  # type: ignore

OUTPUT_OPTIONS = "--stats-json", "--mispredict-output", "--unpredictable-output"
DEFAULT_OUTPUT_SUFFIXES = ".prof", ".afdo", ".preagg", ".unsym"
# Only perf knows which binaries and debug files the inputs refer to, so these are identified
# by their magic number. No output of the job has one of these types.
INPUT_FILE_TYPES = {b"\x7fELF": "an ELF file", b"PERFILE2": "a recording"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input-list", type=Path, required=True, metavar="FILE",
                        help="as for perf sprofgen: FILE or WEIGHT,FILE on each line")
    parser.add_argument("--perf", default="perf", help="the perf to run (default: perf)")
    parser.add_argument("--batch", type=int, default=32, help="inputs for each task (default: 32)")
    parser.add_argument("--aggregate-options", type=shlex.split, default=[], metavar="OPTIONS",
                        help="for reading the inputs, as in --aggregate-options='--symfs /builds'")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="write the merged aggregate too")
    parser.add_argument("convert_options", nargs="*", metavar="-- OPTION",
                        help="for the final perf sprofgen, such as --binary and -o")
    args = parser.parse_args()
    if args.batch < 1:
        parser.error(f"invalid --batch={args.batch}: must be at least 1")
    return args


def parse_perf_options(options: list[str]) -> argparse.Namespace:
    """Extracts the options of perf sprofgen that name files, and ignores the others."""
    parser = argparse.ArgumentParser(prog="perf sprofgen", usage=argparse.SUPPRESS, add_help=False)
    parser.add_argument("-o", "--output")
    parser.add_argument("--all", action="store_true")
    parser.add_argument(*OUTPUT_OPTIONS, dest="other_outputs", action="append", default=[])
    parser.add_argument("-i", "--input", "--perfdata", "--weighted-input", "--unsymbolized-profile",
                        "--binary", "--debug-binary", "-k", "--vmlinux",
                        dest="inputs", action="append", default=[])
    parser.add_argument("--input-list", dest="input_lists", action="append", default=[])
    # The other short options, which can share an argument with those above, as in -qo FILE.
    parser.add_argument("-q", "-v", "-f", action="count")
    parser.add_argument("-j", "-c", "-C")
    return parser.parse_known_args(options)[0]


def read_input_list(path: Path) -> list[bytes]:
    lines = map(bytes.strip, path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines())
    return [line for line in lines if line and not line.startswith(b"#")]


def list_input_paths(args: argparse.Namespace) -> Iterator[Path]:
    """Yields each path that an option or a line of an input list can denote."""
    options = parse_perf_options(args.aggregate_options + args.convert_options)
    entries = options.inputs + [__file__, shutil.which(args.perf) or args.perf]
    for input_list in map(Path, [args.input_list, *options.input_lists]):
        yield input_list
        entries += map(os.fsdecode, read_input_list(input_list))
    for entry in entries:
        for name in {entry, re.sub(r"^\d+[ \t]*,[ \t]*", "", entry)}:
            for path in map(Path, {name, re.sub(r"""^(["'])(.+)\1$""", r"\2", name)}):
                yield path
                if os.path.isdir(path):  # from perf record --threads
                    yield from path.rglob("*")


def list_output_paths(args: argparse.Namespace) -> list[Path]:
    """Returns the output paths that the options name, with symbolic links resolved."""
    options = parse_perf_options(args.convert_options)
    names = [args.keep, options.output, *options.other_outputs]
    return [Path(name).resolve() for name in names if name and name != "-"]


def list_default_output_paths(args: argparse.Namespace) -> list[Path]:
    """Returns the existing files that a profile named after its binary could replace."""
    options = parse_perf_options(args.convert_options)
    if options.output and not options.all:
        return []
    return [path for path in Path(options.output or ".").glob("*")
            if path.suffix in DEFAULT_OUTPUT_SUFFIXES]


def get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def check_outputs(args: argparse.Namespace) -> None:
    """Exits if an output would replace an input or another output.

    perf cannot detect this, because the final conversion reads only standard input.
    """
    task_options = parse_perf_options(args.aggregate_options)
    if task_options.output or task_options.other_outputs:
        sys.exit("--aggregate-options cannot name an output file: every task would write it")
    output_paths = list_output_paths(args)
    if args.keep and output_paths.count(args.keep.resolve()) > 1:
        sys.exit(f"--keep={args.keep} is also an output of the conversion")
    existing_outputs = {get_file_id(path): path for path in
                        output_paths + list_default_output_paths(args) if os.path.isfile(path)}
    if not existing_outputs:
        return
    for path in list_input_paths(args):
        if os.path.isfile(path) and (output := existing_outputs.get(get_file_id(path))):
            sys.exit(f"the output {output} would replace the input {path}")
    for output in existing_outputs.values():
        with output.open("rb") as file:
            header = file.read(8)
        for magic, file_type in INPUT_FILE_TYPES.items():
            if header.startswith(magic):
                sys.exit(f"the output {output} would replace {file_type}")


def main() -> int:
    args, working_directory = parse_arguments(), os.getcwd()
    lines = read_input_list(args.input_list)
    if not lines:
        sys.exit(f"{args.input_list} lists no inputs. Write one on each line")
    check_outputs(args)

    # A task writes no file, so it is idempotent and Spark may retry it.
    def run_aggregate(options: list[str], stdin: bytes) -> bytes:
        process = subprocess.run([args.perf, "sprofgen", "aggregate", "-j1", "-o-", *options],
                                 input=stdin, capture_output=True, cwd=working_directory)
        if process.returncode:
            raise RuntimeError(process.stderr.decode(errors="backslashreplace"))
        return process.stdout

    def aggregate_batch(batch: Iterable[bytes]) -> Iterator[bytes]:
        yield run_aggregate(["--input-list=-", *args.aggregate_options], b"\n".join(batch))

    def merge_aggregates(left: bytes, right: bytes) -> bytes:
        return run_aggregate(["-i-"], left + right)

    task_count = math.ceil(len(lines) / args.batch)
    with SparkContext(appName="perf sprofgen") as spark:
        task_indices = spark.parallelize(range(task_count), task_count)
        broadcast_lines = spark.broadcast(lines)
        aggregates = task_indices.flatMap(
            lambda index: aggregate_batch(broadcast_lines.value[index::task_count]))
        merged = aggregates.treeReduce(merge_aggregates,
                                       depth=max(2, math.ceil(math.log(task_count, 8))))
    if args.keep:
        temp_path = args.keep.with_name(f".{args.keep.name}.{os.getpid()}")
        with temp_path.open("xb") as file:
            file.write(merged)
        temp_path.replace(args.keep)
    return subprocess.run([args.perf, "sprofgen", "-i-", *args.convert_options],
                          input=merged).returncode


if __name__ == "__main__":
    sys.exit(main())
