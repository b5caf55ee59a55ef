# SPDX-License-Identifier: GPL-2.0
"""Measures the time and peak memory of perf sprofgen, llvm-profgen and rebuilt programs."""
import json
import os
import resource
import statistics
import sys
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from commands import find_perf, measure_peak_memory, run_command
from fixtures import make_profgen_env


@dataclass
class Measurement:
    seconds: float
    peak_kib: int
    stats: dict = field(default_factory=dict)

    @property
    def time(self):
        return f"{self.seconds:.3f} s" if self.seconds < 10 else f"{self.seconds:.1f} s"

    @property
    def memory(self):
        return f"{self.peak_kib / 1024:.0f} MiB"

    @property
    def samples(self):
        return self.stats["samples"]["total"]


def format_ratio(a, b):
    return f"{a / b:.2f}x" if a < 10 * b else f"{a / b:.0f}x"


def format_megabytes(path):
    return f"{path.stat().st_size / 1e6:.0f} MB"


def measure_command(*command, **options):
    start = time.perf_counter()
    kib = measure_peak_memory(*command, timeout=3600, **options)
    return Measurement(time.perf_counter() - start, kib)


def measure_cpu_time(*command):
    """Returns the CPU seconds and the standard output of `command`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = run_command(*command).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def get_selection(variable: str, choices: Collection[str]) -> list[str]:
    """Returns the comma-separated values of the environment `variable`, or all `choices`."""
    selection = (os.environ.get(variable) or ",".join(choices)).split(",")
    if unknown := set(selection) - set(choices):
        sys.exit(f"{variable}: unknown value {min(unknown)!r}; expected {', '.join(choices)}")
    return selection


class Bench:
    def __init__(self, args):
        self.args = args

    def scale(self, size, minimum=1):
        return max(minimum, round(size * self.args.scale))

    def select_inputs(self, inputs):
        """Returns the (name, input) pairs of `inputs` that --only selects."""
        return [(name, value) for name, value in inputs.items() if self.args.only in name]

    def measure_best(self, *command, measure=measure_command):
        return min((measure(*command) for _ in range(self.args.runs)),
                   key=lambda result: result.seconds)

    def compare_run_times(self, programs, *args):
        """Returns the CPU seconds of the first of `programs`, and each other's speed-up by name.

        The programs run in alternation and the median is used, so that noise affects them equally.
        """
        rounds = [[measure_cpu_time(program, *args) for program in programs.values()]
                  for _ in range(10 * self.args.runs)]
        assert len({output for times in rounds for _, output in times}) == 1
        return (statistics.median(times[0][0] for times in rounds),
                {name: statistics.median(times[0][0] / times[i][0] for times in rounds)
                 for i, name in enumerate(programs) if i})

    def measure_sprofgen(self, binary, data, *options, wrapper=()):
        def measure_with_stats(*command):
            result = measure_command(*command)
            result.stats = json.loads(Path("stats.json").read_text())
            return result

        return self.measure_best(*wrapper, find_perf(), "sprofgen", "--binary", binary,
                                 "-i", data, "-o", "ours", "--stats-json", "stats.json", *options,
                                 measure=measure_with_stats)

    def measure_llvm_profgen(self, binary, data, *options, kind="--perfdata"):
        with make_profgen_env() as env:
            return measure_command("llvm-profgen-22", "--binary", binary, kind, data, "--output",
                                   "theirs", *options, env=env)

    def compare_with_llvm_profgen(self, measurement, binary, data, *options):
        """Returns the llvm-profgen columns, from perf.data and from an existing perf script dump.
        """
        if self.args.no_reference:
            return {}
        from_perf_data = self.measure_llvm_profgen(binary, data, *options)
        with make_profgen_env() as env, open("dump", "w") as dump:
            run_command(find_perf(), "script", "--show-mmap-events", "-F", "ip,brstack", "-i", data,
                        stdout=dump, env=env)
        from_dump = self.measure_llvm_profgen(binary, "dump", *options, kind="--perfscript")
        Path("dump").unlink()
        return {"llvm-profgen": from_perf_data.time,
                "ratio": format_ratio(from_perf_data.seconds, measurement.seconds),
                "from a dump": from_dump.time,
                "ratio to that": format_ratio(from_dump.seconds, measurement.seconds),
                "its peak": from_perf_data.memory,
                "peak ratio": format_ratio(from_perf_data.peak_kib, measurement.peak_kib)}
