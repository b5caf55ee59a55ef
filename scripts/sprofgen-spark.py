#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Builds one profile from many recordings or aggregates, on Apache Spark.

Run it with spark-submit. Every executor needs perf, the inputs and, for recordings,
their binaries, at the same paths. Only the driver needs debug info.
"""
import argparse
import math
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Iterable, Iterator

from pyspark import SparkContext  # type: ignore


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input-list", type=Path, required=True, metavar="FILE",
                        help="as for perf sprofgen: FILE or WEIGHT,FILE on each line")
    parser.add_argument("--perf", default="perf", help="the perf to run (default: perf)")
    parser.add_argument("--batch", type=int, default=32, help="inputs for each task (default: 32)")
    parser.add_argument("--aggregate-options", type=shlex.split, default=[], metavar="OPTIONS",
                        help="for reading the inputs, as in --aggregate-options='--symfs /builds'")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="write the merged aggregate too")
    parser.add_argument("convert", nargs="*", metavar="-- OPTION",
                        help="for the final perf sprofgen, such as --binary and -o")
    args = parser.parse_args()
    if args.batch < 1:
        parser.error("--batch starts at 1")
    return args


def read_list(path: Path) -> list[bytes]:
    lines = map(bytes.strip, path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines())
    return [line for line in lines if line and not line.startswith(b"#")]


def main() -> int:
    args, folder = parse(), os.getcwd()
    lines = read_list(args.input_list)
    if not lines:
        sys.exit(f"{args.input_list} lists no inputs. Write one on each line")

    # A task writes no file, so Spark may repeat it at will and nothing counts twice.
    def aggregate(options: list[str], data: bytes) -> bytes:
        done = subprocess.run([args.perf, "sprofgen", "aggregate", "-j1", "-o-", *options],
                              input=data, capture_output=True, cwd=folder)
        if done.returncode:
            raise RuntimeError(done.stderr.decode(errors="backslashreplace"))
        return done.stdout

    def read(batch: Iterable[bytes]) -> Iterator[bytes]:
        yield aggregate(["--input-list=-", *args.aggregate_options], b"\n".join(batch))

    def merge(one: bytes, other: bytes) -> bytes:
        return aggregate(["-i-"], one + other)

    tasks = math.ceil(len(lines) / args.batch)
    with SparkContext(appName="perf sprofgen") as spark:
        parts = spark.parallelize(range(tasks), tasks)
        listed = spark.broadcast(lines)
        total = parts.flatMap(lambda task: read(listed.value[task::tasks])).treeReduce(
            merge, depth=max(2, math.ceil(math.log(tasks, 8))))
    if args.keep:
        temporary = args.keep.with_name(f".{args.keep.name}.{os.getpid()}")
        temporary.write_bytes(total)
        temporary.replace(args.keep)
    return subprocess.run([args.perf, "sprofgen", "-i-", *args.convert], input=total).returncode


if __name__ == "__main__":
    sys.exit(main())
