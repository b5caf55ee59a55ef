# SPDX-License-Identifier: GPL-2.0
"""taken branches and speed of real programs under ThinLTO, with and without a layout stage"""
# Comma-separated lists in the environment select a part of the table:
#   SPROFGEN_BENCH_PROGRAMS   lua, jq, cppcheck
#   SPROFGEN_BENCH_METRICS    taken-branches, speed-up
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from commands import find_perf, get_or_build, run_command
from fdata import run_perf2bolt
from measure import Bench, get_selection
from perfdata import Recording
from pgo_builds import (build_with_instrumented_profile, build_with_llvm, is_rust,
                        measure_user_times, record_training, write_sprofgen_profile)
from real_programs import REAL_PROGRAMS, Flag

# The names that ThinLTO generates depend on the directory in the debug info.
COMMON_FLAGS = "-Qunused-arguments", "-fdebug-compilation-dir=."
BOLT_OPTIONS = ("-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
                "-split-all-cold", "-split-eh")


def convert_recording(name: str, binary: Path, output_format: str) -> Path:
    command = [find_perf(), "sprofgen", "--binary", binary, f"--format={output_format}", "-i",
               record_training(name, binary, callchains=False)]
    return get_or_build(name, command, lambda path: run_command(*command, "-o", path))


def build_with_propeller(name: str, binary: Path, flags: list[Flag]) -> Path:
    prefix = convert_recording(name, binary, "propeller")
    clusters = Path(f"{prefix}_cc_profile.txt")
    return build_with_llvm(name, True, [
        *flags, "-ffunction-sections", ("-Wl,--lto-basic-block-sections=", clusters),
        ("-Wl,--symbol-ordering-file=", Path(f"{prefix}_ld_profile.txt"))])


def optimize_with_bolt(name: str, binary: Path) -> Path:
    profile = convert_recording(name, binary, "bolt")

    def run_bolt(path: Path) -> None:
        run_perf2bolt(binary, profile, "--pa", output=f"{path}.fdata")
        run_command("llvm-bolt-22", binary, f"-data={path}.fdata", "-o", path, *BOLT_OPTIONS)

    return get_or_build(name, [binary, profile, BOLT_OPTIONS], run_bolt)


def build_variants(name: str) -> dict[str, Path]:
    flags: list[Flag] = [*COMMON_FLAGS,
                         ("-fprofile-sample-use=", write_sprofgen_profile(name, True))]
    csspgo = build_with_llvm(name, True, [*flags, "-Wl,--emit-relocs"])
    return {"CSSPGO": csspgo,
            "CSSPGO, Propeller": build_with_propeller(name, csspgo, flags),
            "CSSPGO, BOLT": optimize_with_bolt(name, csspgo),
            "instrumented PGO": build_with_instrumented_profile(name, True)}


def count_taken_branches(name: str, binary: Path) -> int:
    """Counts calls, returns and jumps of the whole process on the training input."""
    recording = Recording.read(record_training(name, binary, callchains=False))
    return sum(sample.period for sample in recording.samples)


def rows(bench: Bench) -> Iterator[dict[str, str]]:
    names = get_selection("SPROFGEN_BENCH_PROGRAMS", REAL_PROGRAMS)
    metrics = get_selection("SPROFGEN_BENCH_METRICS", ["taken-branches", "speed-up"])
    ratios: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, _ in bench.select_inputs({name: None for name in names if not is_rust(name)}):
        binaries = build_variants(name)
        columns: dict[str, list[float]] = {}
        if "taken-branches" in metrics:
            counts = [count_taken_branches(name, binary) for binary in binaries.values()]
            columns["taken branches / CSSPGO's"] = [count / counts[0] for count in counts]
        if "speed-up" in metrics:
            times = measure_user_times(name, list(binaries.values()), 3 * bench.args.runs)
            columns["speed / CSSPGO's"] = [times[0] / time for time in times]
        for index, kind in enumerate(binaries):
            for column, values in columns.items():
                ratios[kind][column].append(values[index])
            yield {"program": name, "build": kind,
                   **{column: f"{values[index]:.3f}" for column, values in columns.items()}}
    for kind, columns in ratios.items():
        yield {"program": "geometric mean", "build": kind,
               **{column: f"{statistics.geometric_mean(values):.3f}"
                  for column, values in columns.items()}}
