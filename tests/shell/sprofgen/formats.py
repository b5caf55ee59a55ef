# SPDX-License-Identifier: GPL-2.0
"""Output formats, checked with llvm-profdata and clang."""
import re
from pathlib import Path

from commands import run_command
from fixtures import (FRAME_POINTERS, FS_DISCRIMINATORS, LINES, NO_PIE, PROBES, PROGRAMS,
                      RAW_CONTEXTS, THIN_LTO, build_call_patterns, build_workload, record_branches,
                      write_llvm_profgen_file)
from harness import (assert_profiles_equal, convert_to_text, decode_profile, get_entry_count,
                     parametrize, write_profile)

KINDS = {
    "flat": (PROBES, False, ()),
    "preinlined": (PROBES, True, ()),
    "nested": (PROBES, True, ("--csspgo-preinliner=0",)),
    "unnested": (PROBES, True, RAW_CONTEXTS),
    "lines": (LINES, False, ()),
    "line-contexts": (LINES, True, ()),
}
parametrize_kind = parametrize("flags, callchains, options", KINDS)
REPORT_STALENESS = "-report-profile-staleness"


def show_profile(path, *options):
    return run_command("llvm-profdata-22", "show", "--sample", *options, path).stdout


def get_section_flags(path):
    return dict(
        re.findall(r"(\w+) - Offset.*Flags: (.*)", show_profile(path, "--show-sec-info-only")))


@parametrize_kind
def test_text_and_extbinary_are_equivalent(flags, callchains, options):
    binary = build_workload("service", *flags)
    data = record_branches(binary, callchains=callchains)
    text = convert_to_text(binary, data, *options).profile
    extbinary = write_profile(binary, data, *options)
    assert get_section_flags(extbinary)
    # Extbinary cannot store the attributes of a nested profile that was not pre-inlined.
    assert_profiles_equal(decode_profile("actual.txt").without_attributes(),
                          decode_profile(extbinary).without_attributes())
    if not options:
        assert_profiles_equal(decode_profile("actual.txt"), decode_profile(extbinary))
    assert_profiles_equal(text.get_body_counts(), decode_profile(extbinary).get_body_counts())


@parametrize_kind
def test_compression_shrinks_and_preserves_profile(flags, callchains, options):
    binary = build_workload("service", *flags)
    data = record_branches(binary, callchains=callchains)
    plain = write_profile(binary, data, *options, output="plain")
    compressed = write_profile(binary, data, *options, "--compress-all-sections")
    assert compressed.stat().st_size < plain.stat().st_size * 0.7
    assert_profiles_equal(decode_profile(plain), decode_profile(compressed))


@parametrize("flags, callchains, options", {
    **{kind: KINDS[kind] for kind in ("flat", "unnested", "lines")},
    "fs": (PROBES + FS_DISCRIMINATORS, False, ()),
})
@parametrize("extra", {"names": (), "md5": ("--use-md5",)})
def test_extbinary_matches_llvm_profgen(flags, callchains, options, extra):
    binary = build_workload("service", *flags)
    data = record_branches(binary, callchains=callchains)
    expected = write_llvm_profgen_file(binary, data, "--format=extbinary", *options, *extra)
    actual = write_profile(binary, data, "--profgen-compat", *options, *extra)
    assert_profiles_equal(decode_profile(expected), decode_profile(actual))
    for section in "ProfileSummarySection", "FunctionMetadata":
        assert get_section_flags(actual)[section] == get_section_flags(expected)[section]

    def get_summary(path):
        return show_profile(path, "--detailed-summary", "--function=none")

    assert "Total count" in get_summary(expected) and get_summary(actual) == get_summary(expected)


@parametrize("flags", {"probes": PROBES, "lines": LINES})
def test_symbol_list_matches_llvm_profgen(flags):
    def get_symbol_list(path):
        return show_profile(path,
                            "--show-prof-sym-list").partition("Dump profile symbol list")[2].split()

    binary = build_call_patterns(*flags)
    data = record_branches(binary, callchains=False)
    option = "--populate-profile-symbol-list"
    actual = get_symbol_list(write_profile(binary, data, option))
    assert "never_called" in actual
    assert (actual ==
            get_symbol_list(write_llvm_profgen_file(binary, data, "--format=extbinary", option)))
    assert b"never_called" not in write_profile(binary, data).read_bytes()


def assert_nothing_stale(stderr):
    reports = re.findall(r"\((\d+)/(\d+)\) of functions' profile are invalid", stderr)
    assert sum(int(total) for _, total in reports), stderr
    assert not any(int(stale) for stale, _ in reports), stderr
    assert "warning" not in stderr


@parametrize("name, flags, options", {
    "c": ("service", (), ()),
    "c-no-pie-thin-md5": ("call-patterns", NO_PIE + THIN_LTO, ("--use-md5",)),
    "c-fs": ("call-patterns", FS_DISCRIMINATORS, ()),
    "c++-md5-compressed": ("json", (), ("--use-md5", "--compress-all-sections")),
    "c++-thin": ("json", THIN_LTO, ()),
})
def test_clang_rebuilds_with_no_stale_function(name, flags, options):
    binary = build_workload(name, *PROBES, *flags)
    profile = write_profile(binary, record_branches(binary), *options)
    rebuilt = build_workload(name, *PROBES, *flags, ("-fprofile-sample-use=", profile),
                             "-mllvm", REPORT_STALENESS, f"-Wl,-mllvm,{REPORT_STALENESS}")
    assert_nothing_stale(rebuilt.with_name("stderr").read_text())
    assert run_command(rebuilt, 3).stdout == run_command(binary, 3).stdout


def compile_with_profile(flags, profile):
    """Returns the LLVM IR of call-patterns.c, optimized with `profile`."""
    return run_command("clang-22", "-O2", "-g", *FRAME_POINTERS, *flags,
                       f"-fprofile-sample-use={profile}", "-Werror", "-S", "-emit-llvm", "-o", "-",
                       "call-patterns.c", cwd=PROGRAMS).stdout


@parametrize_kind
def test_clang_output_is_same_for_every_encoding(flags, callchains, options):
    binary = build_call_patterns(*flags)
    data = record_branches(binary, callchains=callchains)
    expected = compile_with_profile(flags, write_profile(binary, data, *options))
    assert expected.count('!"branch_weights"') > 5
    for format_option in "--use-md5", "--compress-all-sections":
        same = (compile_with_profile(flags, write_profile(binary, data, *options, format_option)) ==
                expected)
        assert same, format_option


@parametrize("format_option", ["--format=extbinary", "--format=text", "--use-md5"])
def test_clang_finds_functions_with_unique_names(format_option):
    """clang does not find them in llvm-profgen's MD5 profiles."""
    binary = build_call_patterns(*PROBES)
    ir = compile_with_profile(
        PROBES, write_profile(binary, record_branches(binary, callchains=False), format_option))
    assert get_entry_count(ir, r"\w*same_name\w*\.__uniq\.\d+") > 100
    assert get_entry_count(ir, "leaf") > 1000 and get_entry_count(ir, "never_called") <= 0


def test_stdout_matches_file_output():
    binary = build_call_patterns(*PROBES)
    for format_option in "--format=text", "--format=extbinary":
        with open("piped", "wb") as file:
            write_profile(binary, record_branches(binary), format_option, output="-", stdout=file)
        written = write_profile(binary, record_branches(binary), format_option)
        assert Path("piped").read_bytes() == written.read_bytes()
    assert not Path("-").exists()
