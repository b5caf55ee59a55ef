# SPDX-License-Identifier: GPL-2.0
"""Counts must be stored under the function name and line offset that the compiler looks up."""
import re
from pathlib import Path

from commands import run_command
from fixtures import (CALL_PATTERNS_SOURCES, FRAME_POINTERS, LINES, NO_LIBC, PROBES, PROGRAMS,
                      RAW_CONTEXTS, THIN_LTO, build_call_patterns, build_program, read_symbols,
                      record_branches, run_llvm_profgen)
from harness import assert_overlap, assert_profiles_equal, convert_to_text, parametrize

parametrize_mode = parametrize("flags", {"probes": PROBES, "lines": LINES})
START = PROGRAMS / "start.c"


def convert_flat(binary):
    return convert_to_text(binary, record_branches(binary, callchains=False)).profile


def convert_and_compare_flat(binary):
    actual = convert_flat(binary)
    assert_profiles_equal(run_llvm_profgen(binary, record_branches(binary, callchains=False)),
                          actual)
    return actual


def assert_has_symbol(binary, pattern):
    assert any(re.search(pattern, name)
               for name in read_symbols(binary)), f"no symbol matches {pattern}"


def test_coroutine_by_probe_matches_llvm_profgen():
    binary = build_program("coroutine", [PROGRAMS / "coroutine.cpp"], *PROBES)
    assert_has_symbol(binary, r"\.resume$")
    assert convert_and_compare_flat(binary).get_function_counts("_Z7squaresl")


def test_coroutine_by_line_merges_split_parts():
    """clang looks up a coroutine before splitting it; llvm-profgen lists the parts separately."""
    binary = build_program("coroutine", [PROGRAMS / "coroutine.cpp"], *LINES)
    profile = convert_flat(binary)
    resumed = run_llvm_profgen(
        binary, record_branches(binary, callchains=False)).get_function_counts("_Z7squaresl.resume")
    assert profile.get_roots() == {"main", "_Z7squaresl"}
    assert profile.get_function_counts("_Z7squaresl")["4"] == resumed["4"] > 1000


def test_split_function_contexts_match_llvm_profgen():
    binary = build_program("coroutine", [PROGRAMS / "coroutine.cpp"], *PROBES)
    data = record_branches(binary)
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS),
                          convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)


@parametrize_mode
def test_thinlto_suffix_is_stripped(flags):
    binary = build_call_patterns(*flags, *THIN_LTO)
    assert_has_symbol(binary, r"same_name.*\.llvm\.\d+")
    profile = convert_and_compare_flat(binary)
    assert not [name for name in profile.get_functions() | profile.get_callees()
                if ".llvm." in name]


def test_gcc_clone_suffixes_are_stripped():
    binary = build_program("clone-suffixes", [PROGRAMS / "clone-suffixes.c", START], *NO_LIBC,
                           cc="gcc")
    for suffix in "cold", "part", "isra", "constprop":
        assert_has_symbol(binary, rf"\.{suffix}")
    profile = convert_flat(binary)
    names = {"main", "report_error", "with_cold", "with_part", "with_isra", "with_constant"}
    assert profile.get_functions() == names and profile.get_callees() <= names
    assert "report_error" in profile.filter(lambda path, *_: path == ("with_cold",)).get_callees()
    assert_overlap(run_llvm_profgen(binary, record_branches(binary, callchains=False)), profile,
                   0.99)


def test_gcc_lto_suffix_is_stripped():
    binary = build_call_patterns("-flto", "-flto-partition=max", cc="gcc")
    assert_has_symbol(binary, r"same_name\.lto_priv")
    profile = convert_flat(binary)
    assert "same_name" in profile.get_roots() & profile.get_callees()
    assert not [name for name in profile.get_functions() | profile.get_callees() if "." in name]


def test_same_name_statics_match_llvm_profgen():
    assert len([name for name in convert_and_compare_flat(build_call_patterns(*PROBES)).get_roots()
                if re.fullmatch(r".*same_name.*\.__uniq\.\d+", name)]) == 2
    assert "same_name" in convert_and_compare_flat(build_call_patterns(*LINES)).get_roots()


@parametrize("callchains", {"flat": False, "contexts": True})
def test_nameless_inline_frame_is_omitted(callchains):
    ir = run_command("clang-22", "-O2", "-g", *FRAME_POINTERS, "-S", "-emit-llvm", "-o", "-",
                     CALL_PATTERNS_SOURCES[0]).stdout
    assert 'DISubprogram(name: "scramble", ' in ir
    Path("nameless.ll").write_text(ir.replace('DISubprogram(name: "scramble", ', "DISubprogram("))
    run_command("clang-22", "-O2", "-c", "-Xclang", "-disable-llvm-passes", "nameless.ll")
    binary = build_program("call-patterns", [CALL_PATTERNS_SOURCES[1], START],
                           Path("nameless.o").absolute(), *NO_LIBC)
    profile = convert_to_text(binary, record_branches(binary, callchains=callchains)).profile
    run_command("llvm-profdata-22", "show", "--sample", "actual.txt")
    assert "" not in profile.get_functions()
    named = build_call_patterns()
    assert profile.get_function_counts("tail_end") == convert_to_text(named, record_branches(
        named, callchains=callchains)).profile.get_function_counts("tail_end") != {}


@parametrize("function", ["scramble", "tail_end"])
@parametrize("callchains", {"flat": False, "contexts": True})
def test_probe_without_descriptor_is_omitted(function, callchains):
    binary = build_call_patterns(*PROBES)
    run_command("llvm-objcopy-22", "--dump-section=.pseudo_probe_desc=all", binary, "unused")
    data, kept = Path("all").read_bytes(), b""
    while data:  # GUID, checksum, length of the name, name
        size = 17 + data[16]
        kept += data[:size] * (function.encode() not in data[:size])
        data = data[size:]
    Path("kept").write_bytes(kept)
    run_command("llvm-objcopy-22", "--update-section=.pseudo_probe_desc=kept", binary,
                "call-patterns")
    recording = record_branches(binary, callchains=callchains)
    expected = convert_to_text(binary, recording).profile
    actual = convert_to_text("call-patterns", recording).profile
    run_command("llvm-profdata-22", "show", "--sample", "actual.txt")
    assert "" not in actual.get_functions()
    assert (actual.get_function_counts("other_loop") ==
            expected.get_function_counts("other_loop") != {})


def test_line_zero_offset_wraps():
    profile = convert_and_compare_flat(build_program("lines", [PROGRAMS / "lines.cpp"], *LINES))
    # Line 0, in a function that starts on line 16.
    assert profile.get_function_counts("merged")[str(65536 - 16)] > 0


@parametrize("cc", ["clang", "gcc"])
def test_line_offsets_are_relative_to_definition(cc):
    def get_call_offsets(function):
        return {int(re.match(r"\d+", location)[0]) for path, kind, location in profile
                if (path, kind) == ((function,), "call")}

    profile = convert_flat(
        build_program("lines", [PROGRAMS / "lines.cpp"], *LINES * (cc == "clang"), cc=cc))
    assert get_call_offsets("_ZN7Counter5countEl") == {3}, "offset is not from the definition"
    assert get_call_offsets("generated") == {65536 - 10}
