# SPDX-License-Identifier: GPL-2.0
"""counts estimated from real cpu-clock samples, against those from branch stacks"""
import inputs
from benchmarks import HELD_OUT, PROGRAMS, build_benchmark
from fixtures import LINES, PROBES, record_branches
from profiles import Profile
from timer_workloads import record_timer


def convert_and_flatten(bench, binary, data, *options):
    measurement = bench.measure_sprofgen(binary, data, "--format=text", *options)
    return measurement, Profile.read("ours").flatten()


def compare_counts(bench, name, binary, branch_data, timer_data, callchains=True):
    row = {"input": name, "held out": "yes" if name.split(",")[0] in HELD_OUT else "no"}
    for column, options in ("overlap", ["--ignore-stack-samples"]), ("with -g", []):
        if options or callchains:
            _, expected = convert_and_flatten(bench, binary, branch_data, *options)
            measurement, actual = convert_and_flatten(bench, binary, timer_data, *options)
        row[column] = f"{expected.compute_overlap(actual):.3f}" if options or callchains else ""
    return {**row, "samples": f"{measurement.stats['samples']['used']:,}", "time": measurement.time}


def rows(bench):
    for name, (_, emulator_rounds, timer_rounds) in bench.select_inputs(PROGRAMS):
        for mode, flags in ("probes", PROBES), ("lines", LINES):
            binary = build_benchmark(name, *flags)
            yield compare_counts(bench, f"{name}, {mode}", binary,
                                 record_branches(binary, bench.scale(emulator_rounds), period=1009),
                                 record_timer(binary, bench.scale(timer_rounds), options=["-g"]))
    for name, record_input in bench.select_inputs({"python3.11, lines": inputs.record_python}):
        binary, branch_data, _ = record_input(bench)
        timer_data = record_timer(binary, "-Ic", inputs.PYTHON_SCRIPT, bench.scale(400))
        yield compare_counts(bench, name, binary, branch_data, timer_data, callchains=False)
    for name, record_input in bench.select_inputs({"service": inputs.record_service}):
        binary = record_input(bench)[0]
        for requests in 200000, 2000000:
            timer_data = record_timer(binary, bench.scale(requests), options=["-g"])
            measurement = bench.measure_sprofgen(binary, timer_data)
            inference = [stage for stage in measurement.stats["stages"]
                         if "inference" in stage["stage"]]
            yield {"input": f"{name}, contexts", "samples": f"{measurement.samples:,}", "time":
                   measurement.time, "of which inference": f"{inference[0]['seconds']:.3f} s",
                   "peak": measurement.memory}
