# SPDX-License-Identifier: GPL-2.0
"""Calling contexts: unwinding, merging, trimming and pre-inlining."""
from fixtures import (PROBES, RAW_CONTEXTS, build_call_patterns, build_workload, record_branches,
                      run_llvm_profgen)
from harness import assert_profiles_equal, convert_to_text, parametrize
from perfdata import Recording

NO_PREINLINER, UNNESTED, UNMERGED = RAW_CONTEXTS

UNWINDING_OPTIONS = ["--infer-missing-frames=0", "--compress-recursion=0", "--compress-recursion=1",
                     "--csprof-max-context-depth=0", "--csprof-max-context-depth=1",
                     "--csprof-max-context-depth=3"]
POSTPROCESSING_OPTIONS = {
    "nested": [UNMERGED],
    "merged": [UNNESTED],
    "merged-nested": [],
    "merged-to-depth-2": [UNNESTED, "--csprof-max-cold-context-depth=2"],
    "trimmed": [UNNESTED, UNMERGED, "--trim-cold-profile"],
    "merged-trimmed": [UNNESTED, "--trim-cold-profile"],
}
parametrize_program = parametrize("name", ["call-patterns", "service", "json"])


def build_with_probes(name):
    return (build_call_patterns(*PROBES)
            if name == "call-patterns" else build_workload(name, *PROBES))


def convert_with_both_tools(name, *options):
    binary = build_with_probes(name)
    data = record_branches(binary)
    return (run_llvm_profgen(binary, data, *options),
            convert_to_text(binary, data, "--profgen-compat", *options).profile)


def get_call_paths(*options, data=None):
    """Returns the contexts of call-patterns, as lists of function names."""
    binary = build_with_probes("call-patterns")
    profile = convert_to_text(binary, data or record_branches(binary), *RAW_CONTEXTS,
                              *options).profile
    return [[frame.split(":")[0] for frame in context.strip("[]").split(" @ ")]
            for context in profile.get_roots()]


def test_raw_contexts_match_llvm_profgen():
    assert_profiles_equal(*convert_with_both_tools("call-patterns", *RAW_CONTEXTS))


@parametrize("name", ["call-patterns", "json"])
@parametrize("option", UNWINDING_OPTIONS)
def test_unwinding_option_matches_llvm_profgen(name, option):
    assert_profiles_equal(*convert_with_both_tools(name, *RAW_CONTEXTS, option))


@parametrize_program
@parametrize("options", POSTPROCESSING_OPTIONS)
def test_profile_without_preinliner_matches_llvm_profgen(name, options):
    # llvm-profgen takes the attributes of merged contexts from an arbitrary one of them.
    expected, actual = convert_with_both_tools(name, NO_PREINLINER, *options)
    assert_profiles_equal(expected.without_attributes(), actual.without_attributes())


@parametrize_program
@parametrize("option", [UNNESTED, "--trim-cold-profile", "--csprof-merge-cold-context=1"])
def test_profile_with_preinliner_matches_llvm_profgen(name, option):
    expected, actual = convert_with_both_tools(name, option)
    assert_profiles_equal(expected.without_attributes(), actual.without_attributes())


def test_trimmed_flat_profile_matches_llvm_profgen():
    binary = build_with_probes("json")
    data = record_branches(binary, callchains=False)
    assert_profiles_equal(run_llvm_profgen(binary, data, "--trim-cold-profile"),
                          convert_to_text(binary, data, "--trim-cold-profile",
                                          "--profgen-compat").profile)


def test_unique_tail_call_path_is_inferred():
    full_path = ["tail_first", "tail_second", "tail_end"]
    assert full_path in [path[-3:] for path in get_call_paths()]
    assert full_path not in [path[-3:] for path in get_call_paths("--infer-missing-frames=0")]


def test_ambiguous_tail_call_path_is_not_inferred():
    paths = [path for path in get_call_paths() if path[-1] == "tail_end"]
    assert any("choose" in path[-2] for path in paths)
    assert not any("tail_ambiguous" in path for path in paths)


def test_recursion_is_compressed():
    def get_max_depth(name, *options):
        return max(path.count(name) for path in get_call_paths(*options) if path[-1] == "leaf")

    # The innermost call is to leaf, from another call site.
    assert (get_max_depth("recurse"), get_max_depth("pong")) == (2, 1)
    assert (get_max_depth("recurse", "--compress-recursion=0"),
            get_max_depth("pong", "--compress-recursion=0")) == (6, 3)


def test_caller_missing_from_callchain_is_restored():
    """A sample at a function's entry lacks its caller, which the newest branch shows."""
    paths = get_call_paths()
    assert not [path for path in paths if path[0] != "main"]
    assert {path[-2] for path in paths if path[-1] == "pong"} == {"ping"}


def test_prolog_samples_are_dropped_only_in_compat_mode():
    binary = build_with_probes("call-patterns")
    data = record_branches(binary)
    result = convert_to_text(binary, data)
    assert (result.used, result.dropped) == (len(Recording.read(data).samples), {})
    assert (convert_to_text(binary, data, "--profgen-compat").dropped["prolog_epilog"] >
            result.used / 20)


def test_truncated_callchains_match_llvm_profgen():
    """As with a low perf_event_max_stack: the outer callers are missing."""
    binary = build_with_probes("service")
    recording = Recording.read(record_branches(binary))
    data = recording.with_samples([s.replace(callchain=s.callchain[:4])
                                   for s in recording.samples]).write()
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS),
                          convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)


def test_callchain_through_unmapped_code_matches_llvm_profgen():
    binary = build_with_probes("service")
    recording = Recording.read(record_branches(binary))
    data = recording.with_samples(
        [s.replace(callchain=s.callchain[:4] + (0x7000,) + s.callchain[4:])
         for s in recording.samples]).write()
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS),
                          convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)
