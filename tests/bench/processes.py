# SPDX-License-Identifier: GPL-2.0
"""the same samples from one process, and from 1,000 at their own addresses on 64 CPUs"""
import functools
import itertools

import inputs
from commands import get_or_build
from measure import format_ratio
from perfdata import Recording, offset_addresses, replace_fields

# The samples in one CPU's buffer at a perf record wakeup, and in one time slice.
BUFFER_SAMPLES, TIME_SLICE_SAMPLES = 280, 10


def distribute_samples(data, processes, cpus, path):
    recording = Recording.read(data)

    def generate_samples():
        for index, sample in enumerate(recording.samples):
            iteration, cpu = divmod(index, cpus)
            process = (iteration // TIME_SLICE_SAMPLES * cpus + cpu) % processes
            yield offset_addresses([sample], process << 24)[0].replace(pid=100 + process, cpu=cpu)

    sideband = [replace_fields(offset_addresses(recording.sideband, n << 24), pid=100 + n)
                for n in range(processes)]
    recording.replace(records=itertools.chain(*sideband, generate_samples()),
                      round_size=BUFFER_SAMPLES * cpus).write(path)


def rows(bench):
    binary, data, _ = inputs.record_js(bench, rounds=60)
    files = [get_or_build("spread.data", [data, *layout, BUFFER_SAMPLES, TIME_SLICE_SAMPLES],
                          functools.partial(distribute_samples, data, *layout))
             for layout in ((1, 1), (1000, 64))]
    for name, options in bench.select_inputs({"contexts": (), "flat": ("--ignore-stack-samples",)}):
        one, many = (bench.measure_sprofgen(binary, path, *options) for path in files)
        yield {"profile": name, "samples": f"{one.samples:,}",
               "one process": f"{one.seconds / one.samples * 1e9:.0f} ns a sample",
               "1,000 processes": f"{many.seconds / many.samples * 1e9:.0f} ns a sample", "ratio":
               format_ratio(many.seconds, one.seconds), "peaks": f"{one.memory}, {many.memory}"}
