# SPDX-License-Identifier: GPL-2.0
"""a service with ten times the functions and requests, and so about ten times the contexts"""
from pathlib import Path

import inputs
from fixtures import RAW_CONTEXTS


def rows(bench):
    for functions, requests in (960, 3000), (9600, 30000):
        binary, data, _ = inputs.record_service(bench, functions, requests)
        measurement = bench.measure_sprofgen(binary, data)
        bench.measure_sprofgen(binary, data, "--format=text", *RAW_CONTEXTS)
        with Path("ours").open("rb") as profile:
            contexts = sum(line.startswith(b"[") for line in profile)
        yield {"samples": f"{measurement.samples:,}", "contexts": f"{contexts:,}", "time":
               measurement.time, "per context": f"{measurement.seconds / contexts * 1e6:.2f} us",
               "peak": measurement.memory}
