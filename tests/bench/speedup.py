# SPDX-License-Identifier: GPL-2.0
"""how much faster a program runs when it is built again with each kind of profile"""
from pathlib import Path

from benchmarks import HELD_OUT, PROGRAMS, build_benchmark
from commands import find_perf, get_or_build, run_command
from fixtures import PROBES, record_branches, write_llvm_profgen_file
from timer_workloads import record_timer

REBUILT = "js", "json", "regex", "format", "lua"


def write_profile(binary, data, name, *options):
    run_command(find_perf(), "sprofgen", "--binary", binary, "-i", data, "-o", name, *options)
    return Path(name).absolute()


def build_instrumented_pgo(name, rounds):
    binary = build_benchmark(name, "-fprofile-generate")

    def make_file(path):
        run_command(binary, rounds, env={"LLVM_PROFILE_FILE": f"{path}.raw"})
        run_command("llvm-profdata-22", "merge", f"{path}.raw", "-o", path)

    return build_benchmark(name, (
        "-fprofile-use=", get_or_build("instrumented.profdata", [binary, rounds], make_file)))


def build_variants(bench, name, emulator_rounds, timer_rounds):
    plain = build_benchmark(name, *PROBES)
    branch_data = record_branches(plain, emulator_rounds, period=1009)
    profiles = {
        "timer": write_profile(plain, record_timer(plain, timer_rounds), "timer.prof"),
        "timer, -g": write_profile(plain, record_timer(plain, timer_rounds, options=["-g"]),
                                   "callchains.prof"),
        "branch stacks": write_profile(plain, branch_data, "branches.prof"),
        "the same, flat": write_profile(plain, branch_data, "flat.prof", "--ignore-stack-samples"),
    }
    if not bench.args.no_reference:
        profiles["llvm-profgen"] = write_llvm_profgen_file(plain, branch_data, "--format=extbinary")
    return {"no profile": plain,
            **{kind: build_benchmark(name, *PROBES, ("-fprofile-sample-use=", profile))
               for kind, profile in profiles.items()},
            "instrumented": build_instrumented_pgo(name, emulator_rounds)}


def rows(bench):
    for name, (_, emulator_rounds, timer_rounds) in bench.select_inputs({name: PROGRAMS[name]
                                                                         for name in REBUILT}):
        binaries = build_variants(bench, name, bench.scale(emulator_rounds),
                                  bench.scale(timer_rounds))
        plain, speedups = bench.compare_run_times(binaries, bench.scale(timer_rounds // 12))
        gain = speedups["branch stacks"] - 1
        kept = [f"{(speedups[kind] - 1) / gain:.0%}" for kind in ("timer", "timer, -g")]
        yield {"program": name, "held out": "yes" if name in HELD_OUT else "no",
               "no profile": f"{plain:.3f} s",
               **{kind: f"{speedup:.3f}x" for kind, speedup in speedups.items()},
               "gain that the timer keeps": ", ".join(kept) if gain > 0.03 else "none to keep"}
