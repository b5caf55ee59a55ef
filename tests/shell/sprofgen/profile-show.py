# SPDX-License-Identifier: GPL-2.0
"""`perf sprofgen show` and `perf sprofgen diff`."""
import re
from pathlib import Path

from pytest import approx

from commands import run_command
from fixtures import (LINES, PROBES, PROGRAMS, RAW_CONTEXTS, build_call_patterns, record_branches,
                      record_known_counts)
from harness import decode_profile, parametrize, run_sprofgen, write_profile
from stored_profiles import read_functions, run_json, write_text

# The inlinee parse is repeated in its base profile.
NESTED = """\
main:1000:1
 1: 100
 2: _ZN2ns6lookupEi:600
  1: 500
  3: 100 parse:7
 4: parse:300
  0: 300
  !Attributes: 4
parse:400:7
 0: 400
"""


def test_functions_are_listed_by_their_own_samples():
    report = run_json("show", "-i", write_text("nested", NESTED))
    assert (report["format"], report["locations"], report["samples"]) == ("text", "lines", 1100)
    assert [(row["name"], row["demangled_name"], row["samples"], row["total_samples"],
             row["head_samples"], row["instances"]) for row in report["functions"]] == [
        ("_ZN2ns6lookupEi", "ns::lookup(int)", 600, 0, 0, 1),
        ("parse", "parse", 400, 400, 7, 1),
        ("main", "main", 100, 1000, 1, 1)]
    assert report["functions"][0]["share"] == approx(600 / 1100, rel=1e-5)


def test_table_is_demangled_and_limited():
    def get_rows(*options):
        lines = run_sprofgen("show", "nested", *options).stdout.splitlines()
        return [(line.split()[0], line.split()[-1]) for line in lines if not line.startswith("#")]

    write_text("nested", NESTED)
    assert get_rows("--percent-limit=10") == [("54.55%", "ns::lookup(int)"), ("36.36%", "parse")]
    assert get_rows("--topn=1", "--no-demangle") == [("54.55%", "_ZN2ns6lookupEi")]


@parametrize("options, expected", {
    "default": ((), {"format": "extbinary", "locations": "probes", "contexts": "preinlined",
                     "md5": False, "compressed": False}),
    "contexts": ((*RAW_CONTEXTS, "--use-md5", "--compress-all-sections"),
                 {"contexts": "full", "md5": True, "compressed": True}),
    "gcc": (("--format=gcc", "--gcov-version=2"),
            {"format": "gcc", "gcov_version": 2, "locations": "lines", "contexts": "none"}),
})
def test_kind_of_profile_is_reported(options, expected):
    binary = build_call_patterns(*PROBES)
    report = run_json("show", "-i", write_profile(binary, record_branches(binary), *options))
    assert {key: report[key] for key in expected} == expected


@parametrize("options", {"default": (), "contexts": RAW_CONTEXTS})
def test_samples_of_real_profile_equal_its_flattened_counts(options):
    binary = build_call_patterns(*PROBES)
    profile = write_profile(binary, record_branches(binary), *options)
    expected = {}
    for ((name,), _, _), count in decode_profile(profile).flatten().items():
        expected[name] = expected.get(name, 0) + count
    actual = read_functions(profile)
    assert sum(abs(actual[name] - count) for name, count in expected.items()) <= \
        0.01 * sum(expected.values())


def test_folded_stacks_count_each_sample_once():
    assert run_sprofgen("show", write_text("nested", NESTED), "--folded").stdout.splitlines() == [
        "main 100", "main;ns::lookup(int) 600", "parse 400"]
    write_text("contexts", "[main:1 @ a;b:2 @ leaf]:5:1\n 1: 5\n[main]:2:0\n 1: 2\n")
    assert run_sprofgen("show", "contexts", "--folded").stdout == "main 2\nmain;a,b;leaf 5\n"


def test_control_characters_in_names_are_escaped():
    write_text("names", 'a\x1b[2J"\udcff:5:1\n 1: 5 b\x07:1\n')
    for args in ["show"], ["show", "--folded"], ["diff", "names"]:
        output = run_sprofgen(*args, "names").stdout
        assert "\x1b" not in output and "a\\x1b[2J" in output
    assert read_functions("names") == {'a\x1b[2J"\ufffd': 5}


def test_function_is_found_by_any_form_of_its_name():
    write_text("nested", NESTED)
    run_sprofgen("merge", "nested", "--use-md5", "-o", "md5")
    for path, name in [("nested", "_ZN2ns6lookupEi"), ("nested", "ns::lookup(int)"),
                       ("nested", "ns::lookup"), ("md5", "_ZN2ns6lookupEi")]:
        (function,) = run_json("show", path, "--function", name)["functions"]
        assert [(row["offset"], "callee" in row, row["count"]) for row in function["locations"]] \
            == [(1, False, 500), (3, False, 100), (3, True, 7)]
    assert re.search(r"7 +3  calls parse",
                     run_sprofgen("show", "nested", "--function=ns::lookup").stdout)
    assert "no function 'look'" in run_sprofgen("show", "nested", "--function=look",
                                                status=1).stderr


@parametrize("flags, cc, options", {
    "lines": (LINES, "clang", ()), "probes": (PROBES, "clang", ()),
    "md5": (PROBES, "clang", ("--use-md5",)), "gcc": ((), "gcc", ("--format=gcc",))})
def test_source_is_listed_with_execution_counts(flags, cc, options):
    binary, data = record_known_counts(*flags, cc=cc)
    profile = write_profile(binary, data, *options)
    source = (PROGRAMS / "known-counts.c").read_text().splitlines()
    # For GCC 16, a line that never ran has the count 1.
    never = int(run_json("show", profile).get("gcov_version") == 3)
    for name, expected in ("often", {17: 1000, 20: never, 21: 1000}), ("rare", {7: 250}):
        (function,) = run_json("show", profile, "--binary", binary, "--function", name)["functions"]
        assert all(row["text"] == source[row["line"] - 1].expandtabs() for row in function["lines"])
        counts = {row["line"]: row["count"] for row in function["lines"]}
        assert {line: counts[line] for line in expected} == expected


def test_missing_source_falls_back_to_offsets():
    Path("moved.c").write_text("int main(void)\n{\n\treturn 0;\n}\n")
    run_command("clang-22", "-g", "moved.c", "-o", "program")
    args = "show", write_text("profile", "main:5:1\n 2: 5\n"), "--binary=program", "--function=main"
    assert re.search(r" 5 +3 +return 0;", run_sprofgen(*args).stdout)
    Path("sources").mkdir()
    Path("moved.c").rename("sources/moved.c")
    process = run_sprofgen(*args)
    assert "--prefix" in process.stderr and re.search(r" 5 +2\n", process.stdout)
    assert "return 0;" in run_sprofgen(*args, "--prefix=sources").stdout


def test_diff_reports_overlap_and_largest_changes():
    write_text("old", "f:80:1\n 1: 60\n 2: 20\ng:20:1\n 1: 20\n")
    write_text("new", "f:500:1\n 1: 100\n 2: 200\n 3: g:200\n  1: 200\nh:500:1\n 1: 500\n")
    report = run_json("diff", "old", "new")
    assert (report["overlap"], report["context_overlap"], report["function_overlap"]) == \
        approx((0.1 + 0.2 + 0.2, 0.1 + 0.2, 0.3 + 0.2))
    assert [(row["name"], row["change"]) for row in report["functions"]] == [
        ("f", -0.5), ("h", 0.5), ("g", 0)]
    assert re.search(r"\+50.00% +0.00% +50.00%  h", run_sprofgen("diff", "old", "new").stdout)
    assert run_json("diff", "old", write_text("other", "x:1:1\n 1: 1\n"))["overlap"] == 0


def test_diff_ignores_scale_encoding_and_duplicated_inlinees():
    write_text("nested", NESTED)
    run_sprofgen("merge", "--weighted-input=9,nested", "--use-md5", "-o", "scaled")
    write_text("plain", NESTED.replace("1000", "700").replace(
        " 4: parse:300\n  0: 300\n  !Attributes: 4\n", ""))
    for pair in ("nested", "scaled"), ("scaled", "nested"), ("nested", "plain"):
        report = run_json("diff", *pair)
        assert report["overlap"] == report["context_overlap"] == report["function_overlap"] == 1


def test_overlap_of_real_profiles_equals_a_plain_computation():
    binary = build_call_patterns(*PROBES)
    paths = [write_profile(binary, record_branches(binary, period=period), output=str(period))
             for period in (101, 997)]
    old, new = (decode_profile(path).flatten() for path in paths)
    assert run_json("diff", *paths)["overlap"] == approx(old.compute_overlap(new), abs=1e-5)


def test_lines_and_probes_are_compared_by_function():
    report = run_json("diff", write_text("lines", "f:5:1\n 7: 5\n"),
                      write_text("probes", "f:5:1\n 1: 5\n !CFGChecksum: 1\n"))
    assert (report["overlap"], report["context_overlap"]) == (1, None)


@parametrize("args", {"no-profile": ["show"], "two-profiles": ["show", "-i", "a", "-i", "b"],
                      "folded-json": ["show", "a", "--folded", "--json"],
                      "limit": ["show", "a", "--percent-limit=1,5"], "one-profile": ["diff", "a"]})
def test_usage_error_exits_with_129(args):
    run_sprofgen(*args, status=129)
