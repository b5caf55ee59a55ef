# SPDX-License-Identifier: GPL-2.0
"""aggregates: making, converting and merging them"""
from pathlib import Path

import inputs
from commands import find_perf
from measure import format_megabytes, format_ratio

INPUTS = {"js": inputs.record_js, "json": inputs.record_json, "service": inputs.record_service}


def measure_aggregate(bench, *options):
    return bench.measure_best(find_perf(), "sprofgen", "aggregate", "-j1", *options)


def format_kilobytes(path):
    return f"{Path(path).stat().st_size / 1e3:,.0f} kB"


def rows(bench):
    for name, record_input in bench.select_inputs(INPUTS):
        binary, data, _ = record_input(bench)
        aggregating = measure_aggregate(bench, "-i", data, "-o", "whole.agg")
        converting = bench.measure_sprofgen(binary, "whole.agg")
        yield {"input": name, "samples": f"{converting.samples:,}",
               "recording": format_megabytes(data), "aggregate": format_kilobytes("whole.agg"),
               "smaller": format_ratio(data.stat().st_size, Path("whole.agg").stat().st_size),
               "aggregating, -j1": aggregating.time, "peak": aggregating.memory,
               "converting it": converting.time, "its peak": converting.memory}

        max_count = bench.scale(100 if name == "service" else 10000, 10)
        for count in max_count // 10, max_count:
            Path("list").write_text("whole.agg\n" * count)
            merging = measure_aggregate(bench, "--input-list=list", "-o", "merged.agg")
            yield {"input": name, "aggregates": f"{count:,}", "merging": merging.time,
                   "for each": f"{1000 * merging.seconds / count:.2f} ms", "peak": merging.memory}
