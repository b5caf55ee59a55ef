# SPDX-License-Identifier: GPL-2.0
"""The real programs under GCC: base builds, and rebuilds with -fauto-profile or -fprofile-use.

`name` is a key of REAL_PROGRAMS, and each returned path is a cached file.
"""
from collections.abc import Sequence
from pathlib import Path

from commands import find_perf, get_or_build, run_command
from pgo_builds import record_training
from real_programs import REAL_PROGRAMS, Flag, build_real_program

# Each build has its own directory, which must not be a part of the names of the .gcda files.
GCDA_PREFIX_FLAG = "-fprofile-prefix-path={build_directory}"


def build_with_gcc(name: str, lto: bool, flags: Sequence[Flag]) -> Path:
    return build_real_program(name, "gcc", ["-O2", *["-flto"] * lto, *flags], ["-Wl,--build-id"])


def build_gcc_base(name: str, lto: bool) -> Path:
    return build_with_gcc(name, lto, ["-g"])


def write_auto_profile(name: str, lto: bool) -> Path:
    binary = build_gcc_base(name, lto)
    command = [find_perf(), "sprofgen", "--format=gcc", "--binary", binary,
               "-i", record_training(name, binary, callchains=False)]
    return get_or_build("sample.afdo", command, lambda path: run_command(*command, "-o", path))


def build_with_auto_profile(name: str, lto: bool) -> Path:
    """Builds with the options of the summary's Next line."""
    return build_with_gcc(name, lto, ["-g", ("-fauto-profile=", write_auto_profile(name, lto)),
                                      "-fprofile-reorder-functions", "-fprofile-partial-training"])


def build_with_profile_use(name: str, lto: bool) -> Path:
    """-flto changes the control flow that is instrumented, so each mode has its own profile."""
    binary = build_with_gcc(name, lto, ["-fprofile-generate=/gcda", GCDA_PREFIX_FLAG])
    command = [binary, *REAL_PROGRAMS[name].get_training_args()]
    directory = get_or_build("gcda", command, lambda path: run_command(
        *command, env={"GCOV_PREFIX": str(path.parent)}))
    return build_with_gcc(name, lto, [f"-fprofile-use={directory}", GCDA_PREFIX_FLAG])
