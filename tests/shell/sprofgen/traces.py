# SPDX-License-Identifier: GPL-2.0
"""Hardware traces, written from emulated runs and decoded by perf's real decoders."""
from pytest import approx

from commands import find_perf, run_command
from fixtures import (CALL_PATTERNS_SOURCES, NO_PIE, PROBES, PROGRAMS, RAW_CONTEXTS, build_program,
                      record_branches, run_llvm_profgen)
from harness import (assert_conversion_fails, assert_overlap, assert_profiles_equal,
                     convert_to_text, make_isolated_env, make_pipe_wrapper, parametrize)
from perfdata import Recording
from tracing import make_coresight_recording, make_intel_pt_recording


def build_traced(sources):
    return build_program("traced", [*sources, PROGRAMS / "start.c"], *PROBES, "-nostdlib",
                         "-static", *NO_PIE)


def build_known_counts():
    return build_traced([PROGRAMS / "known-counts.c"])


def build_arm64_known_counts():
    return build_program("traced", [PROGRAMS / "known-counts.c", PROGRAMS / "start-arm64.S"],
                         *PROBES, "--target=aarch64-linux-gnu", "-nostdlib", "-static", *NO_PIE)


def test_default_itrace_options_give_contexts():
    binary = build_traced(CALL_PATTERNS_SOURCES)
    result = convert_to_text(None, make_intel_pt_recording(binary).write(), *RAW_CONTEXTS)
    assert result.profile_stats["contexts"] and "gaps" not in result.stderr
    assert_overlap(run_llvm_profgen(binary, record_branches(binary, callchains=False)).flatten(),
                   result.profile.flatten(), 0.9)
    assert any(context.count("recurse") and context.startswith("[main")
               for context in result.profile.get_roots())


@parametrize("interrupt_period", {"uninterrupted": 0, "interrupted": 37})
def test_intel_pt_has_known_ratios(interrupt_period):
    binary = build_known_counts()
    profile = convert_to_text(binary, make_intel_pt_recording(binary, interrupt_period).write(),
                              "--itrace=i11il256g").profile
    often = profile.get_function_counts("often")
    assert profile.get_function_counts("rare")["1"] == approx(often["1"] / 4, rel=0.03)
    assert often["4"] == approx(often["1"], rel=0.03) and often["5"] == 0


def test_direct_and_pipe_conversion_match_perf_inject():
    binary, option = build_known_counts(), "--itrace=i53il16"
    trace = make_intel_pt_recording(binary)
    direct = convert_to_text(binary, trace.write(), option).profile
    run_command(find_perf(), "inject", "-i", "edited.data", "-o", "injected.data", option,
                "--strip", env=make_isolated_env(), check_leaks=False)
    assert_profiles_equal(run_llvm_profgen(binary, "injected.data"), direct)
    assert_profiles_equal(
        direct,
        convert_to_text(binary, "-", option, wrapper=make_pipe_wrapper(trace.write_pipe())).profile)


def test_coresight_has_known_ratios():
    binary = build_arm64_known_counts()
    data = make_coresight_recording(binary).write()
    # A plain make in the kernel tree omits the decoder; this project's build always has it.
    if run_command(find_perf(), "check", "feature", "libopencsd", status=None,
                   check_leaks=False).returncode:
        return assert_conversion_fails(binary, data, stderr_contains=["CORESIGHT=1", "no decoder"])
    for options in (), ("--itrace=i503il256",):
        # OpenCSD never frees its own output callback.
        profile = convert_to_text(binary, data, *options, check_leaks=False).profile
        often = profile.get_function_counts("often")
        assert profile.get_function_counts("rare")["1"] == approx(often["1"] / 4, rel=0.1)
        assert often["4"] == approx(often["1"], rel=0.05)


def test_missing_traced_binary_is_reported():
    binary = build_known_counts()
    data = make_intel_pt_recording(binary).with_renamed_file(binary, "/missing/traced").write()
    assert_conversion_fails(binary, data, stderr_contains=["trace", "--symfs"])


def test_coresight_trace_without_index_is_rejected():
    """simpleperf writes no index, so perf creates no decoder for the trace data."""
    binary = build_arm64_known_counts()
    data = Recording.write(make_coresight_recording(binary))
    assert_conversion_fails(binary, data, check_leaks=False,
                            stderr_contains=["CoreSight trace", ("no index", "no decoder")])
