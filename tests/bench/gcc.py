# SPDX-License-Identifier: GPL-2.0
"""speed-up over gcc -O2 of programs rebuilt with our profile, and with -fprofile-use"""
# Comma-separated lists in the environment select a part of the table:
#   SPROFGEN_BENCH_PROGRAMS   lua, jq, cppcheck; if it is set, the single-file programs are omitted
#   SPROFGEN_BENCH_LTO        none, thin (which is -flto here)
import os
from pathlib import Path

from commands import run_command
from fixtures import WORKLOADS, record_branches
from gcc_builds import build_gcc_base, build_with_auto_profile, build_with_profile_use
from gcc_toolchains import find_gcc_toolchains
from measure import get_selection
from pgo_builds import is_rust, measure_user_times
from real_programs import REAL_PROGRAMS

# Source, rounds to train on, and rounds to time.
INPUTS = {"js, C": ("js.c", 40, 60), "json, C++": ("json.cpp", 100, 180)}
FLAGS = "-idirafter", "/usr/include", "-lm"


def compare_builds(bench, gcc, source, training_rounds, rounds):
    sources = [WORKLOADS / source]
    plain = gcc.build(Path(source).stem, sources, *FLAGS)
    measurement = bench.measure_sprofgen(
        plain, record_branches(plain, training_rounds, callchains=False), "--format=gcc")
    gcc.compile(sources, *FLAGS, "-fauto-profile=ours", "-o", "sampled")
    for counts in Path().glob("*.gcda"):
        counts.unlink()
    gcc.compile(sources, *FLAGS, "-fprofile-generate", "-o", "instrumented")
    run_command("./instrumented", training_rounds)
    gcc.compile(sources, *FLAGS, "-fprofile-use", "-Werror=missing-profile", "-o", "instrumented")

    base, speedups = bench.compare_run_times({"-O2": plain, "-fauto-profile": "./sampled",
                                              "-fprofile-use": "./instrumented"}, rounds)
    return {"conversion": measurement.time, "-O2": f"{base:.3f} s",
            **{kind: f"{speedup:.2f}x" for kind, speedup in speedups.items()}}


def compare_real_builds(bench, name, lto):
    base_time, sampled_time, instrumented_time = measure_user_times(
        name, [build(name, lto) for build in (build_gcc_base, build_with_auto_profile,
                                              build_with_profile_use)], 3 * bench.args.runs)
    gain, best_gain = base_time / sampled_time - 1, base_time / instrumented_time - 1
    return {"no profile": f"{base_time:.3f} s", "-fauto-profile": f"{1 + gain:.2f}x",
            "-fprofile-use": f"{1 + best_gain:.2f}x",
            "share of gain": f"{gain / best_gain:.0%}" if best_gain > 0.01 else "-"}


def rows(bench):
    names = get_selection("SPROFGEN_BENCH_PROGRAMS", REAL_PROGRAMS)
    lto_modes = get_selection("SPROFGEN_BENCH_LTO", ["none", "thin"])
    for name, program in bench.select_inputs({name: REAL_PROGRAMS[name] for name in names
                                              if not is_rust(name)}):
        for lto_mode in lto_modes:
            lto = lto_mode != "none"
            yield {"program": f"{name}, {program.language}", "LTO": "-flto" if lto else "none",
                   **compare_real_builds(bench, name, lto)}
    if os.environ.get("SPROFGEN_BENCH_PROGRAMS"):
        return
    for gcc in find_gcc_toolchains().values():
        for name, (source, training_rounds, rounds) in bench.select_inputs(INPUTS):
            yield {"input": name, "GCC": gcc.release, **compare_builds(
                bench, gcc, source, bench.scale(training_rounds), bench.scale(rounds, 20))}
