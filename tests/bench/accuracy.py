# SPDX-License-Identifier: GPL-2.0
"""accuracy, unprofiled share and speed-up of real programs rebuilt with each kind of profile"""
# Comma-separated lists in the environment select a part of the table:
#   SPROFGEN_BENCH_PROGRAMS   lua, jq, cppcheck, pulldown-cmark
#   SPROFGEN_BENCH_LTO        none, thin
#   SPROFGEN_BENCH_PROFILES   default, flat, skid, llvm-profgen, instrumented
#   SPROFGEN_BENCH_METRICS    accuracy, speed-up
from collections.abc import Iterator
from pathlib import Path

from context_accuracy import SKYLAKE_DEFECTS
from measure import Bench, get_selection
from pgo_builds import (build_base, build_with_instrumented_profile, build_with_sample_profile,
                        has_matching_rustc, is_rust, measure_build_accuracy, measure_user_times,
                        write_llvm_profgen_profile, write_sprofgen_profile)
from real_programs import REAL_PROGRAMS

# "skid" is the default profile from a recording with SKYLAKE_DEFECTS.
SPROFGEN_OPTIONS = {"default": [], "flat": ["--ignore-stack-samples"], "skid": []}


def build_with_profile(name: str, thin_lto: bool, kind: str) -> Path:
    if kind == "instrumented":
        return build_with_instrumented_profile(name, thin_lto)
    defects = SKYLAKE_DEFECTS if kind == "skid" else {}
    profile = (write_llvm_profgen_profile(name, thin_lto) if kind == "llvm-profgen"
               else write_sprofgen_profile(name, thin_lto, *SPROFGEN_OPTIONS[kind], **defects))
    return build_with_sample_profile(name, thin_lto, profile)


def rows(bench: Bench) -> Iterator[dict[str, str]]:
    names = get_selection("SPROFGEN_BENCH_PROGRAMS", REAL_PROGRAMS)
    lto_modes = get_selection("SPROFGEN_BENCH_LTO", ["none", "thin"])
    metrics = get_selection("SPROFGEN_BENCH_METRICS", ["accuracy", "speed-up"])
    kinds = [kind for kind in get_selection("SPROFGEN_BENCH_PROFILES",
                                            [*SPROFGEN_OPTIONS, "llvm-profgen", "instrumented"])
             if kind != "llvm-profgen" or not bench.args.no_reference]
    for name, program in bench.select_inputs({name: REAL_PROGRAMS[name] for name in names}):
        if is_rust(name) and not has_matching_rustc():
            yield {"program": name, "skipped": "needs a rustc with LLVM 22"}
            continue
        for lto_mode in lto_modes:
            thin_lto = lto_mode == "thin"
            binaries = [build_with_profile(name, thin_lto, kind) for kind in kinds]
            if "speed-up" in metrics:
                base_time, *times = measure_user_times(
                    name, [build_base(name, thin_lto), *binaries], 3 * bench.args.runs)
            for index, (kind, binary) in enumerate(zip(kinds, binaries)):
                row = {"program": f"{name}, {program.language}", "LTO": lto_mode, "profile": kind}
                if "accuracy" in metrics:
                    result = measure_build_accuracy(name, binary)
                    row |= {"accuracy": f"{result.accuracy:.3f}",
                            "unprofiled": f"{result.unprofiled_share:.2%}"}
                if "speed-up" in metrics:
                    row["speed-up"] = f"{base_time / times[index]:.2f}x"
                yield row
