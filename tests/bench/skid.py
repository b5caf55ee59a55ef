# SPDX-License-Identifier: GPL-2.0
"""contexts from a PMU with a skid of 0 to 8 branches and 20% duplicates, against an ideal PMU"""
from collections.abc import Iterator
from pathlib import Path

from context_accuracy import (ACTUAL_SAMPLES, IDEAL_SAMPLES, SKYLAKE_DEFECTS,
                              measure_context_accuracy)
from fixtures import PROBES, RAW_CONTEXTS, build_workload, record_branches
from harness import convert_to_text
from measure import Bench
from pgo_builds import build_base, record_training


def record_program(name: str) -> tuple[Path, Path]:
    """Returns the binary, and a recording that has each sample with and without the defects."""
    options = {"paired": "on", **SKYLAKE_DEFECTS}
    if name == "json":
        binary = build_workload(name, *PROBES)
        return binary, record_branches(binary, **options)
    binary = build_base(name, thin_lto=False)
    return binary, record_training(name, binary, True, **options)


def rows(bench: Bench) -> Iterator[dict[str, str]]:
    for name, language in bench.select_inputs({"lua": "C", "jq": "C", "json": "C++"}):
        binary, data = record_program(name)
        ideal = convert_to_text(binary, data, IDEAL_SAMPLES, *RAW_CONTEXTS)
        actual = convert_to_text(binary, data, ACTUAL_SAMPLES, *RAW_CONTEXTS)
        accuracy = measure_context_accuracy(ideal.profile, actual.profile)
        rates = actual.stats["repair_rates"]
        yield {"program": f"{name}, {language}",
               "realigned": f"{rates['realigned_call_chains']:.1%}",
               "truncated": f"{rates['cut_false_edges']:.1%}",
               "under false edges": f"{accuracy.false_edge_share:.2%}",
               "context overlap": f"{accuracy.overlap:.3f}"}
