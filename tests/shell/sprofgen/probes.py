# SPDX-License-Identifier: GPL-2.0
"""Profiles by pseudo probe, against llvm-profgen and against known counts."""
from commands import run_command
from fixtures import (FS_DISCRIMINATORS, NO_PIE, PROBES, PROGRAMS, RAW_CONTEXTS, THIN_LTO,
                      build_call_patterns, build_program, build_workload, read_symbols,
                      record_branches, record_known_counts, run_llvm_profgen)
from harness import (assert_overlap, assert_profiles_equal, convert_to_text, get_entry_count,
                     parametrize, write_profile)
from perfdata import Recording

LINK_MODES = {"pie": (), "no-pie": NO_PIE, "pie-thin": THIN_LTO, "no-pie-thin": NO_PIE + THIN_LTO}
BUILDS = {f"{name}-{link}": (name, flags)
          for name in ("service", "json") for link, flags in LINK_MODES.items()}
BUILDS |= {"js-pie": ("js", ()), "service-fs": ("service", FS_DISCRIMINATORS)}
parametrize_build = parametrize("name, flags", BUILDS)


@parametrize_build
def test_flat_profile_matches_llvm_profgen(name, flags):
    binary = build_workload(name, *PROBES, *flags)
    data = record_branches(binary, callchains=False)
    result = convert_to_text(binary, data, "--profgen-compat")
    assert_profiles_equal(run_llvm_profgen(binary, data), result.profile)
    assert (result.profile_stats["mode"], result.profile_stats["contexts"]) == ("probe", False)


@parametrize_build
def test_contexts_match_llvm_profgen(name, flags):
    binary = build_workload(name, *PROBES, *flags)
    data = record_branches(binary)
    result = convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS)
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS), result.profile)
    assert (result.profile_stats["mode"], result.profile_stats["contexts"]) == ("probe", True)


@parametrize_build
def test_preinlined_profile_matches_llvm_profgen(name, flags):
    binary = build_workload(name, *PROBES, *flags)
    data = record_branches(binary)
    actual = convert_to_text(binary, data, "--profgen-compat").profile
    assert_profiles_equal(run_llvm_profgen(binary, data), actual)


@parametrize("flags", {"static": ["-static", *NO_PIE],
                       "ibt": ["-fcf-protection", "-Wl,-z,force-ibt"]})
def test_plt_calls_match_llvm_profgen(flags):
    binary = build_program("stubs", [PROGRAMS / "stubs.c"], *PROBES, *flags)
    data = record_branches(binary)
    assert_profiles_equal(run_llvm_profgen(binary, data),
                          convert_to_text(binary, data, "--profgen-compat").profile)


def test_retpolines_do_not_change_call_targets():
    def get_hot_calls(binary, data):
        profile = convert_to_text(binary, data, *RAW_CONTEXTS).profile
        return {key for key, count in profile.items() if key[1] == "call" and count > 20}

    plain, binary = build_call_patterns(*PROBES), build_call_patterns(*PROBES, "-mretpoline")
    recording = Recording.read(record_branches(binary))
    thunk = read_symbols(binary)["__llvm_retpoline_r11"]
    # The emulator does not walk frame pointers, so its callchain is wrong at the end of a
    # retpoline.
    valid = [sample for sample in recording.samples if (sample.branches[0][0] - thunk) % 4096 > 32]
    assert (get_hot_calls(binary, recording.with_samples(valid).write()) ==
            get_hot_calls(plain, record_branches(plain)))


@parametrize_build
def test_context_entry_counts_match_flat_profile(name, flags):
    def get_entry_counts(profile):
        return profile.flatten().filter(lambda path, kind, location: location == "1")

    binary = build_workload(name, *PROBES, *flags)
    data = record_branches(binary)
    expected = get_entry_counts(
        run_llvm_profgen(binary, Recording.read(data).without_callchains().write()))
    actual = get_entry_counts(convert_to_text(binary, data).profile)
    ratio = actual.total() / expected.total()
    assert 0.995 <= ratio <= 1.005
    assert_overlap(expected, actual, 0.998)


@parametrize("name, flags",
             {"json": ("json", ()), "thin": ("service", (*THIN_LTO, "--ld-path=ld.lld-14"))})
def test_clang_14_probes_match_llvm_profgen(name, flags):
    binary = build_workload(name, *PROBES, *flags, cc="clang-14")
    data = record_branches(binary)
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS),
                          convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)


def test_clang_14_reads_profile():
    binary = build_workload("call-patterns", *PROBES, cc="clang-14")
    profile = write_profile(binary, record_branches(binary), "--ignore-stack-samples")
    nested = write_profile(binary, record_branches(binary), output="nested.prof")
    for file in profile, nested:
        process = run_command("clang-14", "-O2", "-g", *PROBES, f"-fprofile-sample-use={file}",
                              "-S", "-emit-llvm", "-o", "-", "call-patterns.c", cwd=binary.parent)
        assert get_entry_count(process.stdout, r"\S*recurse\S*") > 0 and not process.stderr


def test_fs_discriminators_distinguish_probe_copies():
    binary = build_workload("service", *PROBES, *FS_DISCRIMINATORS)
    profile = convert_to_text(binary, record_branches(binary, callchains=False)).profile
    assert any("." in location for _, _, location in profile.get_body_counts())


def test_ignore_stack_samples_gives_flat_profile():
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary)
    result = convert_to_text(binary, data, "--ignore-stack-samples")
    assert_profiles_equal(run_llvm_profgen(binary, record_branches(binary, callchains=False)),
                          result.profile)
    assert not result.profile_stats["contexts"]
    assert_profiles_equal(
        run_llvm_profgen(binary, data, "--ignore-stack-samples"),
        convert_to_text(binary, data, "--ignore-stack-samples", "--profgen-compat").profile)


@parametrize("callchains", {"flat": False, "contexts": True})
def test_profile_has_known_counts(callchains):
    profile = convert_to_text(*record_known_counts(*PROBES, callchains=callchains)).profile
    often = profile.get_function_counts("often")
    assert [often[block] for block in "124"] == [1000, 250, 1000]
    assert often["5"] == 0, "an unexecuted block must have count 0"
    assert profile.get_function_counts("rare") == {"1": 250}
    assert "never" not in profile.get_functions()


def test_optimized_out_probe_is_absent():
    binary = build_workload("json", *PROBES)
    profile = convert_to_text(binary, record_branches(binary, callchains=False)).profile
    indexes = [set(map(int, profile.get_function_counts(name)))
               for name in sorted(profile.get_roots())]
    assert any(probe_ids and len(probe_ids) < max(probe_ids) for probe_ids in indexes)
    assert max(profile.get_body_counts().values()) < 2**32, "a count is a sentinel value"
