# SPDX-License-Identifier: GPL-2.0
"""The counts that clang and rustc take from the default profile of a program of many files."""
import shutil
from pathlib import Path

from accuracy import ADDRESS_MAP_FLAGS, ADDRESS_MAP_LTO_FLAGS, measure_accuracy, read_blocks
from commands import find_perf, get_or_build, run_command
from fixtures import (LINES, PROBES, PROGRAMS, RAW_CONTEXTS, THIN_LTO, build_program, get_version,
                      record_branches)
from harness import (assert_profiles_equal, convert_to_text, decode_profile, get_entry_count,
                     parametrize, write_profile)
from profiles import DUPLICATED, get_leaf_function
from timer_workloads import record_timer

SOURCES = sorted((PROGRAMS / "stack-machine").glob("*.c"))
BATCH_COUNT, PERIOD, DEPTH = 6000, 211, 32
BUILD_FLAGS = {"probes": PROBES, "probes-thinlto": PROBES + THIN_LTO,
               "lines": LINES, "lines-thinlto": LINES + THIN_LTO}


def record_stack_machine(flags):
    binary = build_program("stack-machine", SOURCES, *flags)
    return binary, record_branches(binary, BATCH_COUNT, period=PERIOD)


def rebuild_stack_machine(flags, profile):
    return build_program("stack-machine", SOURCES, *flags, ("-fprofile-sample-use=", profile),
                         *ADDRESS_MAP_FLAGS, *ADDRESS_MAP_LTO_FLAGS)


def measure_profile(flags, *options):
    rebuilt = rebuild_stack_machine(flags, write_profile(*record_stack_machine(flags), *options))
    return measure_accuracy(find_perf(), rebuilt,
                            record_branches(rebuilt, BATCH_COUNT, period=PERIOD, callchains=False))


def get_entry_counts(binary):
    """Returns the entry count of each function of a rebuilt binary."""
    return {block.function: block.estimated_count for block in reversed(read_blocks(binary))}


def get_inlinees(profile):
    return {get_leaf_function(path) for path, _, _ in profile if len(path) > 1}


@parametrize("flags", BUILD_FLAGS)
def test_default_profile_is_as_accurate_as_flat(flags):
    default, flat = measure_profile(flags), measure_profile(flags, "--ignore-stack-samples")
    assert default.unprofiled_share < 0.005, default.unprofiled_functions
    assert default.accuracy >= flat.accuracy - 0.02, default.function_losses


@parametrize("flags", BUILD_FLAGS)
def test_callee_that_is_not_inlined_has_its_entry_count(flags):
    binary, data = record_stack_machine(flags)
    counts = get_entry_counts(rebuild_stack_machine(flags, write_profile(binary, data)))
    # A batch has 16 opcodes. Two of the six call find_slot(), and one calls mix_bits().
    expected = BATCH_COUNT * 16 / 3 * DEPTH / PERIOD
    assert 0.85 < counts["find_slot"] / expected < 1.15
    assert 0.85 < counts["mix_bits"] / (expected / 2) < 1.15


@parametrize("flags", BUILD_FLAGS)
def test_callee_in_other_file_is_entered_in_timer_profile(flags):
    binary = build_program("stack-machine", SOURCES, *flags)
    data = record_timer(binary, 300000, options=["-g", "--user-callchains"])
    counts = get_entry_counts(rebuild_stack_machine(flags, write_profile(binary, data)))
    # The true ratio is 16 / 3.
    assert counts["find_slot"] > counts["execute_batch"] > 0


@parametrize("flags", {"no-lto": PROBES, "thinlto": PROBES + THIN_LTO})
def test_only_calls_within_a_file_are_nested(flags):
    inlinees = get_inlinees(convert_to_text(*record_stack_machine(flags)).profile)
    assert "mix_bits" in inlinees and not inlinees & {"find_slot", "sort_values"}


def test_call_across_files_is_not_nested_without_linkage_names():
    shutil.copy(SOURCES[0].with_name("machine.h"), ".")
    sources = [Path(shutil.copy(source, f"{source.stem}.cpp")).absolute() for source in SOURCES]
    binary = build_program("stack-machine", sources, *PROBES, "-gline-tables-only")
    data = record_branches(binary, BATCH_COUNT, period=PERIOD)
    profile = convert_to_text(binary, data).profile
    assert "_Z9find_slotP7machinej" in profile.get_roots() - get_inlinees(profile)


def test_profile_by_line_is_flat_under_lto():
    binary, data = record_stack_machine(LINES + THIN_LTO)
    conversion = convert_to_text(binary, data)
    assert not conversion.profile_stats["contexts"]
    assert_profiles_equal(convert_to_text(binary, data, "--ignore-stack-samples").profile,
                          conversion.profile)


def test_base_profile_repeats_inlinees_once():
    binary, data = record_stack_machine(PROBES)
    profile = convert_to_text(binary, data).profile
    flat = convert_to_text(binary, data, "--ignore-stack-samples").profile
    copies = [count for (path, _, location), count in profile.items()
              if len(path) > 1 and get_leaf_function(path) == "mix_bits"
              and location == "!Attributes"]
    assert copies and all(attributes & DUPLICATED for attributes in copies)
    assert profile[("mix_bits",), "body", "1"] == flat[("mix_bits",), "body", "1"] > 0
    assert profile[("mix_bits",), "head", ""] == flat[("mix_bits",), "head", ""]


def test_clang_14_counts_nested_callee_once():
    binary = build_program("stack-machine", SOURCES, *LINES, cc="clang-14")
    profile = write_profile(binary, record_branches(binary, BATCH_COUNT, period=PERIOD))
    ir = run_command("clang-14", "-O2", "-g", *LINES, f"-fprofile-sample-use={profile}", "-S",
                     "-emit-llvm", SOURCES[0], "-o", "-").stdout
    assert 0.85 < get_entry_count(ir, "mix_bits") / (BATCH_COUNT * 16 / 6 * DEPTH / PERIOD) < 1.15


def test_summary_of_merged_base_profiles_matches_llvm_profdata():
    binary, data = record_stack_machine(PROBES)
    profile = write_profile(binary, data)
    assert not decode_profile(profile).list_differences(convert_to_text(binary, data).profile)
    run_command("llvm-profdata-22", "merge", "--sample", "--extbinary", profile, "-o", "expected")
    summaries = []
    for path in "expected", profile:
        run_command("clang-22", "-O2", *PROBES, f"-fprofile-sample-use={path}", "-S", "-emit-llvm",
                    SOURCES[0], "-o", "ir")
        summaries.append([line for line in Path("ir").read_text().splitlines()
                          if '!"TotalCount"' in line or '!"NumCounts"' in line])
    assert len(summaries[0]) == 2 and summaries[0] == summaries[1]


def test_merged_probes_count_in_inlined_copies():
    binary = build_program("merged-tails", [PROGRAMS / "merged-tails.c"], *PROBES)
    data = record_branches(binary)
    flat = "--ignore-stack-samples"
    assert any("finish" in root for root in
               convert_to_text(binary, data, flat, "--profgen-compat").profile.get_roots())
    assert not any("finish" in root for root in
                   convert_to_text(binary, data, flat).profile.get_roots())
    for options in [flat], RAW_CONTEXTS:
        profile = convert_to_text(binary, data, *options).profile
        calls = sorted(count for (path, _, location), count in profile.items()
                       if location.endswith(" consume"))
        assert len(calls) == 2 and 2.7 < calls[1] / calls[0] < 3.3


def test_function_with_samples_only_in_inlinee_is_entered():
    source = [PROGRAMS / "inlined-loop.c"]
    binary = build_program("inlined-loop", source, *PROBES)
    profile = write_profile(binary, record_branches(binary, period=10007))
    assert ("run_once", "2 @ spin") in {path for path, _, _ in decode_profile(profile)}
    rebuilt = build_program("inlined-loop", source, *PROBES, ("-fprofile-sample-use=", profile),
                            *ADDRESS_MAP_FLAGS)
    assert get_entry_counts(rebuilt)["run_once"] > 0


def test_rustc_gets_entry_count_from_recording_with_callchains():
    command = ["rustc", "-O", "-g", "-Cforce-frame-pointers=yes", PROGRAMS / "words.rs"]
    env = {"RUSTC_BOOTSTRAP": "1"}
    binary = get_or_build("words", [get_version("rustc"), env, *command],
                          lambda path: run_command(*command, "-o", path, env=env))
    profile = write_profile(binary, record_branches(binary, period=1009))
    is_stable = "profile-sample-use" in run_command("rustc", "-C", "help").stdout
    run_command(*command, f"-{'C' if is_stable else 'Z'}profile-sample-use={profile}",
                "-Ccodegen-units=1", "--emit=llvm-ir=ir", env=env)
    # 8,000 calls, sampled at 32 of every 1,009 branches.
    assert 150 < get_entry_count(Path("ir").read_text(), "make_word") < 400
