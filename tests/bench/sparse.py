# SPDX-License-Identifier: GPL-2.0
"""ten samples of a binary with 20 MB of code"""
import re

import inputs
from commands import get_or_build, run_command
from fixtures import record_branches
from perfdata import Recording

FUNCTIONS = 25000


def rows(bench):
    binary, _, _ = inputs.record_service(bench, FUNCTIONS, 10)
    data = record_branches(binary, 100, period=101)

    def write_ten_samples(path):
        """The first samples are the loader's, and the last few those of exit()."""
        recording = Recording.read(data)
        recording.with_samples(recording.samples[-50:-40]).write(path)

    sparse_data = get_or_build("ten.data", [data], write_ten_samples)
    code = int(re.search(r"^\.text +(\d+)", run_command("size", "-A", binary).stdout, re.M)[1])
    for name, options in bench.select_inputs({"probes": (), "lines": ("--use-dwarf-correlation",)}):
        measurement = bench.measure_sprofgen(binary, sparse_data, *options)
        yield {"mode": name,
               "code": f"{code / 1e6:.1f} MB", "time": measurement.time, "peak": measurement.memory,
               **bench.compare_with_llvm_profgen(measurement, binary, sparse_data, *options)}
