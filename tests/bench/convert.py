# SPDX-License-Identifier: GPL-2.0
"""from perf.data to profile, with default options"""
import inputs
from measure import format_megabytes

INPUTS = {
    "js, C, lines": inputs.record_js_lines,
    "js, C, contexts": inputs.record_js,
    "json, C++, contexts": inputs.record_json,
    "deep stacks, C++, contexts": inputs.record_deep,
    "service, contexts": inputs.record_service,
    "large service, contexts": lambda bench: inputs.record_service(bench, 25000, 40000),
    "python3.11, lines": inputs.record_python,
}


def rows(bench):
    for name, record_input in bench.select_inputs(INPUTS):
        binary, data, reference_binary = record_input(bench)
        measurement = bench.measure_sprofgen(binary, data)
        yield {"input": name, "size": format_megabytes(data),
               "samples": f"{measurement.samples:,}", "time": measurement.time,
               "-j1": bench.measure_sprofgen(binary, data, "-j1").time, "peak": measurement.memory,
               **bench.compare_with_llvm_profgen(measurement, reference_binary, data)}
        yield {"input": name, "seconds by stage": ", ".join(
            f"{stage['stage']} {stage['seconds']:.3f}" for stage in measurement.stats["stages"])}
