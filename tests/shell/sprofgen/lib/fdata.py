# SPDX-License-Identifier: GPL-2.0
"""Parses the .fdata profile that perf2bolt-22 makes from a recording or a pre-aggregated file."""
from collections import Counter
from pathlib import Path

from commands import find_tool, run_command
from fixtures import make_profgen_env


def run_perf2bolt(binary, data, *options, output="perf.fdata"):
    with make_profgen_env() as env:
        process = run_command(find_tool("perf2bolt-22"), binary, "-p", data, "-o", output, *options,
                              env=env)
    return Fdata(Path(output).read_text(), process.stdout)


class Fdata:
    """Counts by branch, or by address for IP samples."""

    def __init__(self, text, messages=""):
        self.counts, self.mispredicted, self.messages = Counter(), Counter(), messages
        for fields in map(str.split, text.splitlines()):
            if len(fields) == 8:
                self.mispredicted[tuple(fields[:6])] += int(fields[6])
            if len(fields) in (4, 8):
                self.counts[tuple(fields[:6][:len(fields) - 1])] += int(fields[-1])


def compute_count_overlap(a, b):
    """Returns the overlap of unnormalized counts, so that a wrong scale also lowers it."""
    return (a & b).total() / max(a.total(), b.total())
