# SPDX-License-Identifier: GPL-2.0
"""The programs that the retire model is fitted to."""
from pathlib import Path

from benchmarks import BENCH_WORKLOADS, TRAINING, build_benchmark
from fixtures import LINES, PROBES, build_program
from inputs import PYTHON_SCRIPT

ARCHIVES = "brotlienc brotlidec brotlicommon bz2 expat lzma mujs pcre2-8 sqlite3 tcl8.6 yaml z zstd"
# Rounds under the emulator, and under the timer.
LIBRARIES = {
    "zlib": (38, 960), "bzip2": (8, 220), "xz": (8, 210), "zstd": (24, 620), "brotli": (35, 880),
    "pcre": (15, 380), "tcl": (11, 290), "expat": (83, 2100), "yaml": (18, 460),
    "sqlite": (4, 105), "mujs": (5, 140),
}
KINDS = {
    "maps": (60, 1500), "sorts": (62, 1560), "documents": (150, 3770), "integers": (297, 7440),
    "tables": (176, 4420),
}


def list_training_runs():
    """Yields (command without its round count, emulator rounds, timer rounds, weight)."""
    for name, (_, emulator_rounds, timer_rounds) in TRAINING.items():
        for flags in PROBES, LINES:
            yield [build_benchmark(name, *flags)], emulator_rounds, timer_rounds, 0.5
    yield [Path("/usr/bin/python3.11"), "-Ic", PYTHON_SCRIPT], 15, 400, 1
    libraries = build_program("libraries", [BENCH_WORKLOADS / "libraries.c"],
                              *(f"-l:lib{name}.a" for name in ARCHIVES.split()), "-lm", "-no-pie")
    kinds = build_program("kinds", [BENCH_WORKLOADS / "kinds.cpp"], *PROBES)
    for binary, choices in (libraries, LIBRARIES), (kinds, KINDS):
        for name, (emulator_rounds, timer_rounds) in choices.items():
            yield [binary, name], emulator_rounds, timer_rounds, 1
