# SPDX-License-Identifier: GPL-2.0
"""Profiles by line offset, from the DWARF of three compilers."""
from pathlib import Path

from commands import get_or_build, run_command
from fixtures import (FS_DISCRIMINATORS, LINES, NO_PIE, PROBES, PROGRAMS, RAW_CONTEXTS, THIN_LTO,
                      build_call_patterns, build_program, build_workload, get_version, read_symbols,
                      record_branches, record_known_counts, run_llvm_profgen,
                      write_llvm_profgen_file)
from harness import (assert_overlap, assert_profiles_equal, convert_to_text, get_entry_count,
                     parametrize, write_profile)
from profiles import get_leaf_function


def build_with_cold_parts():
    plain = build_workload("js", *LINES)
    profile = write_llvm_profgen_file(plain, record_branches(plain, callchains=False))
    return build_workload("js", *LINES, "-fsplit-machine-functions",
                          ("-fprofile-sample-use=", profile))


CLANG_BUILDS = {
    "c": lambda: build_workload("service", *LINES),
    "c-no-pie-thin": lambda: build_workload("service", *LINES, *NO_PIE, *THIN_LTO),
    "c++": lambda: build_workload("json", *LINES),
    "plain-g": build_call_patterns,
    "duplication-factors": lambda: build_call_patterns(*LINES),
    "line-tables-only": lambda: build_call_patterns(*LINES, "-gline-tables-only"),
    "unique-names": lambda: build_call_patterns(*LINES, "-funique-internal-linkage-names"),
    "fs": lambda: build_call_patterns(*LINES, *FS_DISCRIMINATORS),
    "split-functions": lambda: build_call_patterns(*LINES, "-fbasic-block-sections=all"),
    "cold-parts": build_with_cold_parts,
}


@parametrize("build_binary", CLANG_BUILDS)
def test_flat_clang_profile_matches_llvm_profgen(build_binary):
    binary = build_binary()
    data = record_branches(binary, callchains=False)
    result = convert_to_text(binary, data)
    assert_profiles_equal(run_llvm_profgen(binary, data), result.profile)
    assert (result.profile_stats["mode"], result.profile_stats["contexts"]) == ("line", False)


@parametrize("linker", ["lld", "gold"])
def test_identical_code_folding_counts_lines_of_each_function(linker):
    binary = build_program("icf", [PROGRAMS / "icf.c"], *LINES, "-ffunction-sections",
                           f"-fuse-ld={linker}", "-Wl,--icf=all")
    assert read_symbols(binary)["first"] == read_symbols(binary)["second"]
    profile = convert_to_text(binary, record_branches(binary, callchains=False)).profile
    assert set(profile.get_function_counts("first")) == {"1", "2", "3"}
    assert set(profile.get_function_counts("second")) == {"1", "4", "5", "6"}
    assert profile[("first",), "head", ""] == profile[("second",), "head", ""] > 0
    compat = convert_to_text(binary, record_branches(binary, callchains=False), "--profgen-compat")
    assert "second" not in compat.profile.get_functions()


@parametrize("name", ["js", "json"])
def test_dwarf_correlation_matches_llvm_profgen(name):
    binary = build_workload(name, *PROBES)
    data = record_branches(binary, callchains=False)
    result = convert_to_text(binary, data, "--use-dwarf-correlation")
    assert_profiles_equal(run_llvm_profgen(binary, data, "--use-dwarf-correlation"), result.profile)
    assert result.profile_stats["mode"] == "line"


@parametrize("name", ["service", "json"])
def test_flat_gcc_profile_overlaps_llvm_profgen(name):
    binary = build_workload(name, cc="gcc")
    data = record_branches(binary, callchains=False)
    assert_overlap(run_llvm_profgen(binary, data), convert_to_text(binary, data).profile, 0.99)


@parametrize("name", ["js", "json"])
def test_contexts_overlap_llvm_profgen(name):
    binary = build_workload(name, *LINES)
    data = record_branches(binary)
    result = convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS)
    assert_overlap(run_llvm_profgen(binary, data, *RAW_CONTEXTS).flatten(),
                   result.profile.flatten(), 0.99)
    assert (result.profile_stats["mode"], result.profile_stats["contexts"]) == ("line", True)


@parametrize("name", ["service", "json"])
@parametrize("options", {"raw": RAW_CONTEXTS, "preinlined": ()})
def test_non_call_lines_overlap_llvm_profgen(name, options):
    """llvm-profgen counts some calls twice and so inlines differently; call lines are excluded."""
    binary = build_workload(name, *LINES)
    data = record_branches(binary)
    calls = {(get_leaf_function(path), location.split()[0]) for path, kind, location in
             run_llvm_profgen(binary, data, *RAW_CONTEXTS) if kind == "call"}
    expected, actual = (
        profile.flatten().filter(lambda path, kind, location: (path[0], location) not in calls)
        for profile in (run_llvm_profgen(binary, data, *options),
                        convert_to_text(binary, data, "--profgen-compat", *options).profile))
    assert_overlap(expected, actual, 0.999)


@parametrize("callee", ["leaf", "pong", "recurse", "tail_first", "tail_second", "tail_end"])
def test_each_call_counts_once_in_contexts(callee):
    """llvm-profgen's own contexts count these calls up to three times."""
    def count_calls(profile):
        return profile.filter(lambda path, kind, location: location.endswith(" " + callee)).total()

    binary = build_call_patterns(*LINES)
    assert (count_calls(convert_to_text(binary, record_branches(binary), *RAW_CONTEXTS).profile) ==
            count_calls(run_llvm_profgen(binary, record_branches(binary, callchains=False))) > 0)


def test_head_and_body_counts_share_context():
    """llvm-profgen separates them after a tail call, and at a call site with a discriminator."""
    binary = build_call_patterns(*LINES)
    profile = convert_to_text(binary, record_branches(binary), *RAW_CONTEXTS).profile
    entered = {path for (path, kind, _), count in profile.items() if kind == "head" and count > 9}
    assert any(path[0].endswith("tail_end]") for path in entered)
    assert not [path for path in entered if not profile[path, "total", ""]]


@parametrize("cc", ["clang", "gcc"])
def test_profile_has_known_counts(cc):
    profile = convert_to_text(*record_known_counts(cc=cc)).profile
    often = profile.get_function_counts("often")
    assert (often["2"], often["6"], often["5"]) == (1000, 1000, 0)
    assert profile[("rare",), "head", ""] == profile[("often",), "call", "3 rare"] == 2 * 250
    assert set(profile.get_function_counts("rare").values()) == {250}


RUSTC = ("rustc", "-O", "-g", "-Cforce-frame-pointers=yes", "-Ccodegen-units=1",
         PROGRAMS / "words.rs")


def build_rust_program():
    return get_or_build("words", [get_version("rustc"), *RUSTC],
                        lambda path: run_command(*RUSTC, "-o", path))


def test_flat_rustc_profile_overlaps_llvm_profgen():
    binary = build_rust_program()
    data = record_branches(binary, callchains=False, period=1009)
    assert_overlap(run_llvm_profgen(binary, data), convert_to_text(binary, data).profile, 0.99)


def test_rustc_reads_profile():
    binary = build_rust_program()
    data = record_branches(binary, callchains=False, period=1009)
    profile = write_profile(binary, data)
    stable = "profile-sample-use" in run_command("rustc", "-C", "help").stdout
    run_command(*RUSTC, f"-{'C' if stable else 'Z'}profile-sample-use={profile}",
                "--emit=llvm-ir=ir", env={"RUSTC_BOOTSTRAP": "1"})
    # 8,000 calls, sampled at 32 of every 1,009 branches.
    assert 150 < get_entry_count(Path("ir").read_text(), "make_word") < 400
