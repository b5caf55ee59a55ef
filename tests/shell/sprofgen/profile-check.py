# SPDX-License-Identifier: GPL-2.0
"""`perf sprofgen check`, beside clang's -report-profile-staleness and GCC's -Wauto-profile."""
import re
from pathlib import Path

from pytest import approx

from commands import get_or_build, run_command
from fixtures import (LINES, PROBES, PROGRAMS, RAW_CONTEXTS, build_call_patterns, build_workload,
                      get_version, record_branches, write_llvm_profgen_file)
from harness import get_entry_count, parametrize, run_sprofgen, write_profile
from stored_profiles import read_functions, run_json, write_text

SOURCE = """\
#define keep(value) asm volatile("nop" : : "r"(value) : "memory")
#define noinline __attribute__((__noinline__))
static inline void even(int i) { keep(i); }
static inline void odd(int i) { keep(i + 1); }
static noinline void hidden(int i)
{
    for (int j = 0; j < i % 8; j++)
        keep(j);
}
noinline void edited(int i)
{
    keep(1);
    if (i % 3)
        even(i);
    keep(2);
    odd(i);
}
noinline void unchanged(int i)
{
    if (i % 5)
        odd(i);
    hidden(i);
    keep(3);
}
int main(void)
{
    for (int i = 0; i < 5000; i++) {
        edited(i);
        unchanged(i);
    }
    return 0;
}
"""
MOVED = "\n\n" + SOURCE.replace("noinline void edited", "\n/* comment */\nnoinline void edited")
SHIFTED = SOURCE.replace("    keep(1);", "    /* comment */\n    keep(1);")
BRANCHED = SOURCE.replace("    keep(1);", "\tif (i % 7) keep(1);")
CLANG_LINES, CLANG_PROBES, GCC = ("clang-22", *LINES), ("clang-22", *PROBES), ("gcc",)


def build_source(compiler, source, *flags, name="source.c"):
    command = [*compiler, "-O2", "-g", "-Wl,--build-id", *flags, name]

    def make_file(path):
        path.with_name(name).write_text(source)
        run_command(*command, "-o", path, cwd=path.parent)

    return get_or_build("program", [get_version(compiler[0]), source, *command], make_file)


def write_source_profile(compiler, *options):
    binary = build_source(compiler, SOURCE)
    return write_profile(binary, record_branches(binary, callchains=False), *options,
                         *["--format=gcc"] * (compiler == GCC))


def compile_with_profile(compiler, source, profile, *flags, name="source.c"):
    Path(name).write_text(source)
    option = "-fauto-profile" if compiler == GCC else "-fprofile-sample-use"
    return run_command(*compiler, "-O2", "-g", "-S", name, f"{option}={profile}", *flags, "-o", "-")


def report_clang_staleness(compiler, source, profile):
    """Returns the mismatched and all samples, for each kind of mismatch."""
    text = compile_with_profile(compiler, source, profile, "-mllvm", "-report-profile-staleness",
                                "-mllvm", "-salvage-stale-profile=0").stderr
    return {kind: (int(mismatched), int(total)) for mismatched, total, kind in re.findall(
        r"\((\d+)/(\d+)\) of samples are discarded due to (\w+)", text)}


def check_profile(profile, binary, *options, **run_options):
    """Returns the report, and the status and reason of each function that does not apply."""
    report = run_json("check", "-i", profile, "--binary", binary, *options, **run_options)
    return report, {function["demangled_name"]: (function["status"], function["reason"])
                    for function in report["functions"] if function["status"] != "inlined_only"}


@parametrize("flags, cc, options", {
    "probes": (PROBES, "clang", ()), "probe-contexts": (PROBES, "clang", RAW_CONTEXTS),
    "md5": (PROBES, "clang", ("--use-md5",)), "lines": (LINES, "clang", ()),
    "line-contexts": (LINES, "clang", RAW_CONTEXTS), "gcc": ((), "gcc", ("--format=gcc",))})
@parametrize("workload", ["call-patterns", "json"])
def test_profile_matches_its_own_binary(workload, flags, cc, options):
    binary = build_workload(workload, *flags, cc=cc)
    profile = write_profile(binary, record_branches(binary), *options)
    report, verdicts = check_profile(profile, binary, "--min-match=1")
    assert (report["matched_share"], verdicts) == (1, {})


@parametrize("compiler", {"lines": CLANG_LINES, "probes": CLANG_PROBES, "gcc": GCC})
def test_moved_functions_still_match(compiler):
    report, verdicts = check_profile(write_source_profile(compiler), build_source(compiler, MOVED))
    assert (report["matched_share"], verdicts) == (1, {})


@parametrize("source, expected", {"shifted": (SHIFTED, {}),
                                  "branched": (BRANCHED, {"edited": ("changed", "checksum")})})
def test_checksum_mismatches_equal_those_of_clang(source, expected):
    profile = write_source_profile(CLANG_PROBES)
    report, verdicts = check_profile(profile, build_source(CLANG_PROBES, source))
    assert verdicts == expected
    assert report_clang_staleness(CLANG_PROBES, source, profile)["function"] == (
        report["samples"] - report["matched_samples"], report["samples"])


@parametrize("source", {"moved": MOVED, "shifted": SHIFTED})
def test_line_mismatches_agree_with_clang(source):
    profile = write_source_profile(CLANG_LINES)
    report, verdicts = check_profile(profile, build_source(CLANG_LINES, source))
    mismatched, _ = report_clang_staleness(CLANG_LINES, source, profile)["callsite"]
    assert verdicts == ({"edited": ("changed", "lines")} if mismatched else {})
    assert bool(mismatched) == (source == SHIFTED)
    # Clang counts only the samples of calls.
    assert report["samples"] - report["matched_samples"] >= mismatched


@parametrize("source", {"moved": MOVED, "shifted": SHIFTED})
def test_line_mismatches_agree_with_gcc(source):
    profile = write_source_profile(GCC)
    warnings = compile_with_profile(GCC, source, profile, "-Wauto-profile",
                                    "-fno-early-inlining").stderr
    expected = set(re.findall(r"auto-profile of '(\w+)' contains", warnings))
    assert expected == ({"edited"} if source == SHIFTED else set())
    assert check_profile(profile, build_source(GCC, source))[1] == dict.fromkeys(
        expected, ("changed", "lines"))


def test_removed_and_inlined_functions_are_reported():
    profile = write_source_profile(CLANG_PROBES)
    source = SOURCE.replace("edited", "other").replace("static noinline", "static")
    report, verdicts = check_profile(profile, build_source(CLANG_PROBES, source))
    assert [(function["demangled_name"], function["status"]) for function in report["functions"]] \
        == [("edited", "missing"), ("hidden(int)", "inlined_only")]
    (edited,) = run_json("show", profile, "--function=edited")["functions"]
    assert report["matched_samples"] == report["samples"] - edited["total_samples"]
    table = run_sprofgen("check", profile, "--binary", build_source(CLANG_PROBES, source)).stdout
    assert re.search(r"missing +not_found +edited\n", table) and "Remedy: " in table


def test_min_match_sets_the_exit_status():
    profile, binary = write_source_profile(CLANG_PROBES), build_source(CLANG_PROBES, BRANCHED)
    share = check_profile(profile, binary)[0]["matched_share"]
    assert 0.1 < share < 0.9
    check_profile(profile, binary, f"--min-match={share - 0.01}")
    assert check_profile(profile, binary, f"--min-match={share + 0.01}", "-o", "new", status=1)[1]
    assert not Path("new").exists()
    run_sprofgen("check", profile, "--binary", binary, "--min-match=90", status=129)


@parametrize("compiler", {"probes": CLANG_PROBES,
                          "lines": (*CLANG_LINES, "-funique-internal-linkage-names")})
def test_clang_uses_profile_with_rewritten_unique_suffixes(compiler):
    def count_entries(profile):
        ir = compile_with_profile(compiler, SOURCE, profile, "-emit-llvm", "-mllvm",
                                  "-salvage-unused-profile=0", name="renamed.c").stdout
        return get_entry_count(ir, r"\w*hidden[\w.]*")

    profile = write_source_profile(compiler)
    binary = build_source(compiler, SOURCE, name="renamed.c")
    report, verdicts = check_profile(profile, binary, "-o", "new.prof")
    assert set(verdicts.values()) == {("renamed", "unique_suffix")} and "hidden(int)" in verdicts
    assert report["matched_share"] < 0.9 and report["output"]["matched_share"] == 1
    assert check_profile("new.prof", binary)[1] == {}
    assert count_entries(profile) <= 0 and count_entries("new.prof") > 100

    before = profile.read_bytes()
    for output in profile, binary:
        run_sprofgen("check", profile, "--binary", binary, "-o", output, status=1)
    assert profile.read_bytes() == before


def test_missing_suffix_flag_of_llvm_profgen_is_repaired():
    binary = build_source(CLANG_PROBES, SOURCE)
    profile = write_llvm_profgen_file(binary, record_branches(binary, callchains=False),
                                      "--format=extbinary", "--use-md5")
    report, verdicts = check_profile(profile, binary, "-o", "new.prof")
    assert set(verdicts.values()) == {("renamed", "suffix_flag")}
    assert check_profile("new.prof", binary)[0]["matched_share"] == 1


def test_static_functions_with_one_name_are_distinguished_by_their_callers():
    for directory in "old", "new":
        Path(directory).mkdir()
        for name in "a", "b":
            Path(directory, f"{name}.c").write_text(
                "static void helper(void) {}\n" + f"void {name}(void)\n{{\n\thelper();\n}}\n")
        run_command(*CLANG_LINES, "-funique-internal-linkage-names", "-g", "-shared", "-fPIC",
                    f"{directory}/a.c", f"{directory}/b.c", "-o", f"{directory}/lib.so")

    def make_profile(directory):
        helpers = re.findall(r"\S*helper\S*", run_command("nm", "-n", f"{directory}/lib.so").stdout)
        return "".join(f"{name}:{count}:1\n 2: 1 {helper}:1\n{helper}:{count - 1}:1\n 0: 1\n"
                       for name, helper, count in zip("ab", helpers, (9, 5)))

    check_profile(write_text("old.txt", make_profile("old")), "new/lib.so", "-o", "new.txt")
    assert Path("new.txt").read_text() == make_profile("new")


@parametrize("mangling", ["legacy", "v0"])
def test_rust_hashes_are_rewritten(mangling):
    def build_words(metadata):
        command = ["rustc", "-O", "-g", "-Ccodegen-units=1", f"-Cmetadata={metadata}",
                   "-Zunstable-options", f"-Csymbol-mangling-version={mangling}",
                   PROGRAMS / "words.rs"]
        return get_or_build("words", [get_version("rustc"), *command], lambda path: run_command(
            *command, "-o", path, env={"RUSTC_BOOTSTRAP": "1"}))

    old, new = build_words("old"), build_words("new")
    profile = write_profile(old, record_branches(old, callchains=False, period=1009))
    report, verdicts = check_profile(profile, new, "-o", "renamed.prof")
    assert ("renamed", "rust_hash") in verdicts.values() and report["matched_share"] < 0.9
    assert report["output"]["matched_share"] > 0.99
    expected = write_profile(new, record_branches(new, callchains=False, period=1009), output="new")
    assert run_json("diff", "renamed.prof", expected)["function_overlap"] > 0.9


def test_changed_cxx_signature_is_reported():
    binary = build_source(("clang++-22", *LINES), SOURCE.replace("edited(int", "edited(long"),
                          name="source.cpp")
    report, verdicts = check_profile(write_text("profile", "_Z6editedi:5:1\n 2: 5\n"), binary)
    assert verdicts == {"edited(int)": ("renamed", "signature")}
    assert (report["matched_share"], report["functions"][0]["binary_name"]) == (0, "_Z6editedl")


def test_duplicated_inlinee_counts_once():
    write_text("profile", "main:30:1\n 3: 10\n 4: gone:20\n  1: 20\n  !Attributes: 4\n"
                          "gone:20:0\n 1: 20\n")
    report, _ = check_profile("profile", build_source(CLANG_LINES, SOURCE))
    assert (report["samples"], report["matched_share"]) == (30, approx(1 / 3, rel=1e-5))


def test_probe_profile_does_not_match_binary_without_probes():
    report, verdicts = check_profile(write_source_profile(CLANG_PROBES),
                                     build_source(CLANG_LINES, SOURCE))
    assert report["matched_share"] == 0 and verdicts["main"] == ("changed", "no_probes")


def test_afdo_version_that_gcc_rejects_is_reported():
    profile, binary = write_source_profile(GCC, "--gcov-version=2"), build_source(GCC, SOURCE)
    assert "--gcov-version=3" in check_profile(profile, binary)[0]["incompatibility"]
    check_profile(profile, binary, "--min-match=0.1", status=1)
    run_sprofgen("merge", profile, "--gcov-version=3", "-o", profile)
    check_profile(profile, binary, "--min-match=1")
    assert read_functions(profile)["edited"]


def test_separate_debug_info_is_required_for_stripped_binary():
    binary = build_call_patterns(*LINES)
    profile = write_profile(binary, record_branches(binary))
    run_command("objcopy", "--only-keep-debug", binary, "debug")
    run_command("strip", binary, "-o", "stripped")
    assert "--debug-binary" in run_sprofgen("check", profile, "--binary=stripped", status=1).stderr
    check_profile(profile, "stripped", "--debug-binary=debug", "--min-match=1")
