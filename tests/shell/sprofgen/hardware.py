# SPDX-License-Identifier: GPL-2.0
"""Samples as real PMUs deliver them: late callchains, duplicated branches and missing frames."""
from context_accuracy import (ACTUAL_SAMPLES, IDEAL_SAMPLES, SKYLAKE_DEFECTS, list_call_edges,
                              measure_context_accuracy)
from fixtures import (LINES, NO_PIE, PROBES, PROGRAMS, RAW_CONTEXTS, build_call_patterns,
                      build_program, build_workload, read_symbols, record_branches,
                      run_llvm_profgen)
from harness import (assert_profiles_equal, convert_to_text, make_input_args, parametrize,
                     run_sprofgen)
from perfdata import BRANCH_STACK, Recording

HARDWARE_REPAIRS = ("duplicate_branches", "realigned_call_chains", "cut_false_edges")
BUILD_FLAGS = {"probes": PROBES, "lines": LINES, "retpolines": (*PROBES, "-mretpoline")}


def convert_contexts(binary, data, *options):
    return convert_to_text(binary, data, *RAW_CONTEXTS, *options)


def measure_defects(binary, **defects):
    """Returns the accuracy of the contexts with the emulator's `defects`, and the conversion."""
    data = record_branches(binary, paired="on", **defects)
    ideal = convert_contexts(binary, data, IDEAL_SAMPLES).profile
    result = convert_contexts(binary, data, ACTUAL_SAMPLES)
    return measure_context_accuracy(ideal, result.profile), result


def get_function_edges(profile):
    """Returns the (caller, callee) pairs of all contexts."""
    return {(call_site.split(":")[0], callee) for context in profile.get_roots()
            for call_site, callee in list_call_edges(context)}


def remove_branch_stacks(recording, samples):
    return recording.with_samples(samples).with_event(
        sample_type=recording.events[0].sample_type & ~BRANCH_STACK, branch_type=0).write()


@parametrize("flags", BUILD_FLAGS)
def test_skid_and_duplicates_keep_contexts(flags):
    accuracy, _ = measure_defects(build_call_patterns(*flags), **SKYLAKE_DEFECTS)
    assert accuracy.false_edge_share < 0.02 and accuracy.overlap >= 0.9, accuracy


def test_skid_and_duplicates_keep_contexts_on_arm64():
    binary = build_workload("call-patterns", *PROBES, "--target=aarch64-linux-gnu")
    accuracy, _ = measure_defects(binary, **SKYLAKE_DEFECTS)
    assert accuracy.false_edge_share < 0.02 and accuracy.overlap >= 0.9, accuracy


@parametrize("skid", [1, 3, 8])
def test_fixed_skid_keeps_contexts(skid):
    accuracy, result = measure_defects(build_call_patterns(*PROBES), skid=skid)
    assert accuracy.false_edge_share < 0.02 and accuracy.overlap >= 0.9, accuracy
    assert result.stats["repairs"]["realigned_call_chains"] > result.used / 10


def test_ideal_recording_needs_no_hardware_repair():
    """call-patterns has loops of one branch, whose newest entries are equal and real."""
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary)
    assert any(sample.branches[0][:2] == sample.branches[1][:2]
               for sample in Recording.read(data).samples)
    repairs = convert_contexts(binary, data).stats["repairs"]
    assert [repairs[key] for key in HARDWARE_REPAIRS] == [0, 0, 0]


@parametrize("flags", {name: BUILD_FLAGS[name] for name in ("probes", "retpolines")})
def test_duplicate_newest_branch_does_not_change_profile(flags):
    binary = build_call_patterns(*flags)
    recording = Recording.read(record_branches(binary))
    # A branch that occurs twice in a row anywhere is a loop, whose duplicate is not detectable.
    loops = {a[:2] for sample in recording.samples
             for a, b in zip(sample.branches, sample.branches[1:]) if a[:2] == b[:2]}
    samples = [sample for sample in recording.samples if sample.branches[0][:2] not in loops]
    expected = convert_contexts(binary, recording.with_samples(samples).write())
    result = convert_contexts(binary, recording.with_samples(
        [sample.replace(branches=sample.branches[:1] + sample.branches)
         for sample in samples]).write())
    assert_profiles_equal(expected.profile, result.profile)
    assert result.stats["repairs"]["duplicate_branches"] == len(samples)


def test_compat_mode_repairs_nothing():
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary, duplicates=20, frameless=30)
    result = convert_contexts(binary, data, "--profgen-compat")
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS), result.profile)
    assert [result.stats["repairs"][key] for key in HARDWARE_REPAIRS] == [0, 0, 0]


def test_repair_rates_are_reported_and_aggregated():
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary, frameless=30, **SKYLAKE_DEFECTS)
    result = convert_contexts(binary, data)
    for key in HARDWARE_REPAIRS:
        count = result.stats["repairs"][key]
        assert count and abs(result.stats["repair_rates"][key] - count / result.used) < 1e-5
        assert f"{count} ({count / result.used:.1%}) " in result.stderr
    run_sprofgen("aggregate", *make_input_args(binary, data), "-o", "counts.agg")
    aggregated = convert_contexts(binary, "counts.agg")
    assert_profiles_equal(result.profile, aggregated.profile)
    assert aggregated.stats["repairs"] == result.stats["repairs"]


def test_repair_does_not_depend_on_sample_order():
    binary = build_call_patterns(*PROBES)
    recording = Recording.read(record_branches(binary, **SKYLAKE_DEFECTS))
    assert_profiles_equal(
        convert_contexts(binary, recording.write(), "-j1").profile,
        convert_contexts(binary, recording.with_samples(recording.samples[::-1]).write()).profile)


@parametrize("share", [30, 70])
def test_frameless_functions_create_no_false_edges(share):
    accuracy, result = measure_defects(build_call_patterns(*PROBES), frameless=share)
    assert accuracy.false_edge_share < 0.005, accuracy
    assert result.stats["repairs"]["restored_callers"] > result.used / 10


def test_precise_ip_is_aligned_with_later_callchain():
    binary = build_call_patterns(*PROBES)
    ideal = convert_contexts(binary, record_branches(binary)).profile
    recording = Recording.read(record_branches(binary, skid=3))
    result = convert_contexts(binary, remove_branch_stacks(recording, recording.samples))
    assert measure_context_accuracy(ideal, result.profile).false_edge_share < 0.02
    assert result.stats["repairs"]["realigned_call_chains"] > result.used / 10
    # Without a branch stack, a return to a caller with several fitting calls is ambiguous.
    counts = result.profile.get_body_counts()
    rooted = counts.filter(lambda path, kind, location: path[0].startswith("[main"))
    assert rooted.total() > 0.8 * counts.total()


@parametrize("flags", {"pie": (), "no-pie": NO_PIE})
def test_program_without_frame_pointers_has_no_false_edges(flags):
    binary = build_program("frameless", [PROGRAMS / "frameless.c"], *PROBES, *flags,
                           "-fomit-frame-pointer", "-DNR_ITERATIONS=3000000")
    run_sprofgen("record", "-q", "-e", "cpu-clock:u", "-c", "100000", "--", binary)
    profile = convert_contexts(binary, "perf.data").profile
    assert "leaf" in profile.get_functions()
    assert get_function_edges(profile) <= {("main", "drive"), ("drive", "dispatch"),
                                           ("dispatch", "leaf")}


@parametrize("flags", {"pie": (), "no-pie": NO_PIE})
def test_switch_is_not_taken_for_tail_call(flags):
    """Each callchain skips dispatch(), which has two calls of leaf() and an indirect jump."""
    binary = build_program("frameless", [PROGRAMS / "frameless.c"], *PROBES, *flags,
                           "-DNR_ITERATIONS=3000")
    recording = Recording.read(record_branches(binary))
    leaf_address = read_symbols(binary)["leaf"]
    # These samples have only the loop of leaf() in their branch stacks.
    samples = [sample.replace(callchain=sample.callchain[:2] + sample.callchain[3:])
               for sample in recording.samples
               if len({branch[:2] for branch in sample.branches}) == 1
               and (sample.ip - leaf_address) % 4096 < 64][:20]
    result = convert_contexts(binary, recording.with_samples(samples).write())
    assert result.profile.get_roots() == {"[leaf]"}
    assert result.stats["repairs"]["cut_false_edges"] == len(samples) == 20


@parametrize("defects", {"ideal": {}, "skid": SKYLAKE_DEFECTS})
def test_longjmp_exceptions_and_callbacks_create_no_false_edges(defects):
    binary = build_program("nonlocal", [PROGRAMS / "nonlocal.cpp"], *PROBES)
    profile = convert_contexts(binary, record_branches(binary, **defects)).profile
    expected = {("main", "catch_jump"), ("main", "catch_value"), ("main", "sort_values"),
                ("catch_jump", "jump_back"), ("catch_value", "throw_value"),
                *((caller, "spin") for caller in
                  ("jump_back", "catch_jump", "throw_value", "catch_value", "compare"))}
    edges = get_function_edges(profile)
    assert {("catch_jump", "jump_back"), ("compare", "spin")} <= edges <= expected
