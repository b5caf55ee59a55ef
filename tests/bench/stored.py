# SPDX-License-Identifier: GPL-2.0
"""show, diff, merge and check on stored profiles of 100 MB, beside llvm-profdata-22"""
import re
import resource
import subprocess
import tempfile
from pathlib import Path

from commands import find_perf, get_or_build, run_command
from fixtures import PROBES, build_workload, record_branches
from measure import format_megabytes, format_ratio, measure_command

PROFILE_SIZE = 100_000_000
NAME_PATTERN = re.compile(r"(?<![^ \n])([A-Za-z_][\w.$]*)(?=:\d)")
# The arguments of perf sprofgen, and of llvm-profdata where it has the operation.
OPERATIONS = {
    "show the top 100": ("show --topn=100 {old}",
                         "show --sample --hot-func-list --topn=100 {old}"),
    "the same from text": ("show --topn=100 {text}",
                           "show --sample --hot-func-list --topn=100 {text}"),
    "show all": ("show {old}", None),
    "show --folded": ("show --folded {old}", None),
    "diff": ("diff --topn=100 {old} {new}", "overlap --sample {old} {new}"),
    "merge two": ("merge {old} {new} -o out", "merge --sample --extbinary {old} {new} -o out"),
    "extbinary to text": ("merge {old} --text -o out", "merge --sample --text {old} -o out"),
    "text to extbinary": ("merge {text} -o out", "merge --sample --extbinary {text} -o out"),
    "check": ("check {old} --binary {binary}", None),
}


def read_template(period):
    """Returns the text profiles of a C and a C++ program, with a NUL after each function name."""
    text = ""
    for name in "js", "json":
        binary = build_workload(name, *PROBES)
        text += run_command(find_perf(), "sprofgen", "--binary", binary, "-i",
                            record_branches(binary, period=period), "--format=text",
                            "-o", "-").stdout
    return NAME_PATTERN.sub("\\1\0", text)


def write_copies(path, template, nr_copies, output_format):
    """Writes a profile with `nr_copies` of each function, all but the first under new names."""
    with tempfile.NamedTemporaryFile("w", dir=Path(path).parent) as text:
        for copy in range(nr_copies):
            text.write(template.replace("\0", f".__uniq.{copy}" if copy else ""))
        text.flush()
        run_command(find_perf(), "sprofgen", "merge", text.name, f"--format={output_format}",
                    "-o", path)


def get_profile(size, period, output_format):
    def make_file(path):
        template = read_template(period)
        nr_copies = 1
        # Each pass corrects the estimate of the previous one.
        for _ in range(3):
            write_copies(path, template, nr_copies, output_format)
            nr_copies = max(1, round(nr_copies * size / path.stat().st_size))

    return get_or_build("profile", [size, period, output_format], make_file)


def measure_with_user_time(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    result = measure_command(*command, stdout=subprocess.DEVNULL)
    result.stats["user"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return result


def rows(bench):
    size = bench.scale(PROFILE_SIZE)
    paths = {"old": get_profile(size, 1009, "extbinary"),
             "new": get_profile(size, 997, "extbinary"),
             "text": get_profile(size, 1009, "text"), "binary": build_workload("js", *PROBES)}
    for name, (arguments, reference_arguments) in bench.select_inputs(OPERATIONS):
        result = bench.measure_best(find_perf(), "sprofgen",
                                    *(word.format(**paths) for word in arguments.split()),
                                    measure=measure_with_user_time)
        row = {"operation": name,
               "input": format_megabytes(paths["text" if "{text}" in arguments else "old"]),
               "time": result.time, "user CPU": f"{result.stats['user']:.2f} s",
               "peak": result.memory}
        if reference_arguments and not bench.args.no_reference:
            reference = measure_with_user_time(
                "llvm-profdata-22", *(word.format(**paths) for word in reference_arguments.split()))
            row |= {"llvm-profdata": reference.time,
                    "ratio": format_ratio(reference.seconds, result.seconds),
                    "user CPU ratio": format_ratio(reference.stats["user"],
                                                   max(result.stats["user"], 0.001)),
                    "its peak": reference.memory}
        yield row
