# SPDX-License-Identifier: GPL-2.0
"""The real programs under clang-22 or rustc: base builds, recordings, profiles and rebuilds.

`name` is a key of REAL_PROGRAMS, and each returned path is a cached file. Each rebuild has the
address map that accuracy.py reads.
"""
import functools
import resource
from collections.abc import Sequence
from pathlib import Path

from accuracy import (ADDRESS_MAP_LTO_FLAGS, ADDRESS_MAP_RUSTC_FLAGS, ANALYSIS_OPTION, Accuracy,
                      measure_accuracy)
from commands import find_perf, get_or_build, run_command
from fixtures import FRAME_POINTERS, PROBES, THIN_LTO, record_branches, write_llvm_profgen_file
from real_programs import REAL_PROGRAMS, Flag, build_real_program

PERIOD = 1009


def is_rust(name: str) -> bool:
    return REAL_PROGRAMS[name].language == "Rust"


def has_matching_rustc() -> bool:
    """Returns whether llvm-profdata-22 and llvm-readobj-22 can read rustc's output."""
    return "LLVM version: 22." in run_command("rustc", "-vV").stdout


def build_with_llvm(name: str, thin_lto: bool, flags: Sequence[Flag], *, for_sampling: bool = True,
                    address_map: bool = True) -> Path:
    """Builds with the common flags and `flags`. for_sampling adds probes, or discriminators."""
    if is_rust(name):
        return build_real_program(name, "rustc", [
            "-g", "-Cstrip=none", "-Cforce-frame-pointers=yes",
            *["-Zdebug-info-for-profiling"] * for_sampling,
            *["-Clto=thin", "-Cembed-bitcode=yes"] * thin_lto,
            *ADDRESS_MAP_RUSTC_FLAGS * address_map, *flags])
    return build_real_program(
        name, "clang-22",
        ["-O2", *["-gline-tables-only", *PROBES] * for_sampling, *FRAME_POINTERS,
         *THIN_LTO * thin_lto,
         *["-fbasic-block-address-map", f"-mllvm={ANALYSIS_OPTION}"] * address_map, *flags],
        ["-fuse-ld=lld", "-Wl,--build-id=sha1",
         *ADDRESS_MAP_LTO_FLAGS * (address_map and thin_lto)])


def build_base(name: str, thin_lto: bool) -> Path:
    return build_with_llvm(name, thin_lto, [], address_map=False)


def record_training(name: str, binary: Path, callchains: bool = True,
                    **emulator_options: object) -> Path:
    """Records any build of the program on its training input, under the emulator."""
    return record_branches(binary, *REAL_PROGRAMS[name].get_training_args(), period=PERIOD,
                           callchains=callchains, **emulator_options)


def write_sprofgen_profile(name: str, thin_lto: bool, *options: str,
                           **emulator_options: object) -> Path:
    binary = build_base(name, thin_lto)
    command = [find_perf(), "sprofgen", "--binary", binary,
               "-i", record_training(name, binary, True, **emulator_options), *options]
    return get_or_build("sample.prof", command, lambda path: run_command(*command, "-o", path))


def write_llvm_profgen_profile(name: str, thin_lto: bool) -> Path:
    binary = build_base(name, thin_lto)
    return write_llvm_profgen_file(binary, record_training(name, binary), "--format=extbinary")


def build_with_sample_profile(name: str, thin_lto: bool, profile: Path) -> Path:
    option = "-Zprofile-sample-use=" if is_rust(name) else "-fprofile-sample-use="
    return build_with_llvm(name, thin_lto, [(option, profile)])


def build_with_instrumented_profile(name: str, thin_lto: bool) -> Path:
    """Instrumentation precedes the link, so one profile serves both values of thin_lto."""
    prefix = "-C" if is_rust(name) else "-f"
    binary = build_with_llvm(name, False, [f"{prefix}profile-generate"], for_sampling=False,
                             address_map=False)
    command = [binary, *REAL_PROGRAMS[name].get_training_args()]

    def write_profile(path: Path) -> None:
        run_command(*command, env={"LLVM_PROFILE_FILE": f"{path}.raw"})
        run_command("llvm-profdata-22", "merge", f"{path}.raw", "-o", path)

    profile = get_or_build("instrumented.profdata", command, write_profile)
    return build_with_llvm(name, thin_lto, [(f"{prefix}profile-use=", profile)], for_sampling=False)


@functools.cache
def read_rust_library_symbols() -> set[str]:
    directory = Path(run_command("rustc", "--print=target-libdir").stdout.strip())
    listing = run_command("llvm-nm-22", "--defined-only", "--just-symbol-name", "--no-llvm-bc",
                          *directory.glob("*.rlib")).stdout
    return {symbol.partition(".llvm.")[0] for symbol in listing.split()}


def measure_build_accuracy(name: str, binary: Path) -> Accuracy:
    """Records a rebuilt binary on the training input, and returns the accuracy of its profile.

    Rust's precompiled standard library is excluded. ThinLTO gives its functions an address map,
    but they lack the use-sample-profile attribute, so LLVM applies no profile to them.
    """
    return measure_accuracy(find_perf(), binary, record_training(name, binary, callchains=False),
                            read_rust_library_symbols() if is_rust(name) else ())


def measure_user_times(name: str, binaries: Sequence[Path], round_count: int) -> list[float]:
    """Returns each binary's least user CPU time on the timing input, in seconds.

    The binaries alternate in each of round_count rounds, and must print the same output.
    """
    arguments = REAL_PROGRAMS[name].get_timing_args()
    times: list[list[float]] = [[] for _ in binaries]
    outputs = set()
    for _ in range(round_count):
        for binary, binary_times in zip(binaries, times):
            start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            result = run_command(binary, *arguments)
            binary_times.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start)
            outputs.add((result.stdout, result.stderr))
    assert len(outputs) == 1, f"the builds of {name} print {len(outputs)} different outputs"
    return [min(binary_times) for binary_times in times]
