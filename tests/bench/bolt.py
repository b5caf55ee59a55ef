# SPDX-License-Identifier: GPL-2.0
"""--format=bolt, beside perf2bolt reading the recording itself"""
import inputs
from fdata import Fdata, compute_count_overlap, run_perf2bolt
from fixtures import make_profgen_env
from measure import format_megabytes, format_ratio, measure_command

INPUTS = {"js, C": inputs.record_js_lines, "json, C++, call chains": inputs.record_json}


def rows(bench):
    for name, record_input in bench.select_inputs(INPUTS):
        binary, data, _ = record_input(bench)
        measurement = bench.measure_sprofgen(binary, data, "--format=bolt")
        row = {"input": name, "size": format_megabytes(data), "time": measurement.time,
               "peak": measurement.memory}
        if not bench.args.no_reference:
            with make_profgen_env() as env:
                reference = measure_command("perf2bolt-22", binary, "-p", data, "-o", "theirs",
                                            env=env)
            with open("theirs") as file:
                overlap = compute_count_overlap(Fdata(file.read()).counts,
                                                run_perf2bolt(binary, "ours", "--pa").counts)
            row |= {"perf2bolt": reference.time,
                    "ratio": format_ratio(reference.seconds, measurement.seconds),
                    "its peak": reference.memory, "overlap": f"{overlap:.4f}"}
        yield row
