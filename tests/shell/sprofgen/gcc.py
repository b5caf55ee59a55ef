# SPDX-License-Identifier: GPL-2.0
"""--format=gcc, checked by the counts that GCC annotates on programs with known counts."""
import re
import struct
from pathlib import Path

from commands import find_perf, run_command
from fixtures import (NO_PIE, PROBES, PROGRAMS, WORKLOADS, build_call_patterns, build_program,
                      read_symbols, record_branches)
from gcc_toolchains import assert_counts, find_gcc_toolchains, write_gcc_profile
from harness import (assert_conversion_fails, make_isolated_env, parametrize, read_stats,
                     run_sprofgen, write_profile)

C_SOURCES = [PROGRAMS / "gcc-clones.c", PROGRAMS / "gcc-clones-other.c"]
CXX_SOURCES = [PROGRAMS / "gcc-clones.cpp"]
CLONING_FLAGS = ("-fipa-cp-clone", "--param=ipa-cp-eval-threshold=1")
parametrize_gcc = parametrize("gcc", find_gcc_toolchains())


def read_gcov_version(profile):
    magic, version = struct.unpack_from("<4sI", profile.read_bytes())
    assert magic == b"adcg"
    return version


def get_expected_c_counts(gcc):
    expected = {marker: marker for marker in (5000, 6000, 12000, 15000, 20000, 24000, 30000, 40000,
                                              60000)}
    if gcc.release >= 13:
        expected[7500] = 7500
    if gcc.release < 16:
        expected[15000] = expected[40000] = 55000
    return expected


@parametrize_gcc
@parametrize("flags", {"pie": ("-fpie", "-pie"), "no-pie": NO_PIE, "lto": ("-flto",),
                       "dwarf-4": ("-gdwarf-4",), "split-dwarf": ("-gsplit-dwarf",)})
def test_clones_parts_and_same_name_statics_get_known_counts(gcc, flags):
    binary = gcc.build("gcc-clones", C_SOURCES, *CLONING_FLAGS, *flags)
    assert {"cloned.constprop.0", "cloned.constprop.1"} <= read_symbols(binary).keys()
    profile = write_gcc_profile(binary)
    assert read_gcov_version(profile) == (1 if gcc.release < 12 else 2 if gcc.release < 16 else 3)
    annotation = gcc.annotate(C_SOURCES, profile)
    assert_counts(gcc, annotation, get_expected_c_counts(gcc))
    assert annotation.containing_functions[6000] == "run_iteration", "the hot call was not inlined"
    if gcc.release >= 12:
        assert re.search(r"Indirect call -> direct call \S+ => hot_target", annotation.messages)


@parametrize_gcc
@parametrize("flags", {"plain": (), "lto": ("-flto",)})
def test_lambdas_constructors_and_local_functions_get_known_counts(gcc, flags):
    annotation = gcc.annotate(CXX_SOURCES,
                              write_gcc_profile(gcc.build("gcc-clones", CXX_SOURCES, *flags)))
    markers = [3000, 4000, 5000, 6000, 7500, 10000, 12000, 20000]
    # GCC 16 finds the counts of a small constructor under no name.
    assert_counts(gcc, annotation,
                  {marker: marker for marker in markers + [15000] * (gcc.release < 16)})
    assert annotation.containing_functions[5000] == "run_iteration", "the hot call was not inlined"


@parametrize_gcc
def test_inlined_same_name_static_keeps_counts(gcc):
    profile = write_gcc_profile(gcc.build("gcc-clones", C_SOURCES, "-DINLINE_SAME_NAME"))
    assert_counts(gcc, gcc.annotate(C_SOURCES, profile, "-DINLINE_SAME_NAME"),
                  {15000: 15000, 40000: 40000})


@parametrize_gcc
def test_shared_library_gets_known_counts(gcc):
    flags = "-fPIC", "-fno-semantic-interposition"
    program = build_program("start", [], gcc.build("libclones.so", C_SOURCES, "-shared", *flags),
                            cc="gcc")
    run_sprofgen("-i", record_branches(program, period=31), "--all", "--format=gcc",
                 "-o", Path.cwd())
    assert_counts(gcc, gcc.annotate(C_SOURCES, "libclones.so.afdo", *flags),
                  get_expected_c_counts(gcc))


@parametrize_gcc
def test_rebuilt_program_runs_correctly(gcc):
    # conda's compilers do not search the system include directories.
    sources, flags = [WORKLOADS / "json.cpp"], ("-idirafter", "/usr/include")
    binary = gcc.build("json", sources, *flags)
    profile = write_profile(binary, record_branches(binary, callchains=False), "--format=gcc")
    gcc.compile(sources, *flags, "-g0", f"-fauto-profile={profile}", "-o", "rebuilt")
    assert run_command("./rebuilt", 3).stdout == run_command(binary, 3).stdout != ""


def test_callchains_do_not_change_profile():
    binary = build_program("gcc-clones", C_SOURCES, cc="gcc")
    flat = write_gcc_profile(binary).read_bytes()
    assert write_gcc_profile(binary, "-j1", callchains=True).read_bytes() == flat
    (profile_stats,) = read_stats()["profiles"]
    assert (not profile_stats["contexts"] and
            "no calling contexts" in " ".join(profile_stats["notes"]))
    assert f"-fauto-profile={Path.cwd()}/actual.afdo" in profile_stats["next"]


@parametrize("version", [1, 2, 3])
def test_gcov_version_option_sets_version(version):
    profile = write_gcc_profile(build_program("gcc-clones", C_SOURCES, cc="gcc"),
                                f"--gcov-version={version}")
    assert read_gcov_version(profile) == read_stats()["profiles"][0]["gcov_version"] == version
    assert (b"gcc-clones-other.c" in profile.read_bytes()) == (version == 3)


def test_unknown_gcov_version_is_usage_error():
    assert "GCC 16" in run_sprofgen("--format=gcc", "--gcov-version=4", status=129).stderr


@parametrize_gcc
def test_binary_with_probes_uses_line_info(gcc):
    version = 1 if gcc.release < 12 else 2 if gcc.release < 16 else 3
    profile = write_gcc_profile(build_program("gcc-clones", C_SOURCES, *PROBES),
                                f"--gcov-version={version}")
    (profile_stats,) = read_stats()["profiles"]
    assert profile_stats["mode"] == "line" and "pseudo probes" in " ".join(profile_stats["notes"])
    assert_counts(gcc, gcc.annotate(C_SOURCES, profile), {12000: 12000, 60000: 60000})


def test_binary_with_only_probes_is_rejected():
    binary = build_call_patterns(*PROBES, "-g0")
    assert_conversion_fails(binary, record_branches(binary), "--format=gcc",
                            stderr_contains=["no debug info", "-g"])


@parametrize_gcc
def test_ip_samples_preserve_count_order(gcc):
    binary = gcc.build("gcc-clones", C_SOURCES, "-DROUNDS=6000000")
    run_command(find_perf(), "record", "-e", "cpu-clock:u", "-c", 50000, "-o", "timer.data", binary,
                env=make_isolated_env(), check_leaks=False)
    counts = gcc.annotate(C_SOURCES, write_profile(binary, "timer.data", "--format=gcc")).counts
    assert counts[60000] > counts[12000] and counts[30000]
