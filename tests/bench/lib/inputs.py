# SPDX-License-Identifier: GPL-2.0
"""The benchmark inputs. Each returns a binary, its recording, and the binary for llvm-profgen."""
from pathlib import Path

from benchmarks import BENCH_WORKLOADS
from fixtures import (LINES, PROBES, build_program, build_workload, generate_service_sources,
                      record_branches, unstrip_binary)

PYTHON_SCRIPT = """
import collections, json, re, sys
for round in range(int(sys.argv[1])):
    rows = [{"id": i * 7919 % 1009, "name": f"n{i:x}", "tags": [i, i % 7]} for i in range(2000)]
    rows = sorted(json.loads(json.dumps(rows)), key=lambda row: row["id"])
    collections.Counter(re.sub("[0-9]+", "_", row["name"]).upper() for row in rows)
"""


def record_js(bench, flags=PROBES, callchains=True, rounds=100):
    binary = build_workload("js", *flags)
    return binary, record_branches(binary, bench.scale(rounds), callchains=callchains), binary


def record_js_lines(bench):
    return record_js(bench, LINES, False, 185)


def record_json(bench):
    binary = build_workload("json", *PROBES)
    return binary, record_branches(binary, bench.scale(440)), binary


def record_deep(bench):
    binary = build_program("deep", [BENCH_WORKLOADS / "deep.cpp"], *PROBES)
    return binary, record_branches(binary, bench.scale(580), period=1009), binary


def record_service(bench, functions=9600, requests=30000, flags=PROBES, **options):
    binary = build_program("service", generate_service_sources(bench.scale(functions, 48)), *flags)
    return binary, record_branches(binary, bench.scale(requests, 10), period=101, **options), binary


def record_python(bench):
    binary = Path("/usr/bin/python3.11")
    data = record_branches(binary, "-Ic", PYTHON_SCRIPT, bench.scale(100), period=1009,
                           callchains=False)
    return binary, data, unstrip_binary(binary)
