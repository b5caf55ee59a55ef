# SPDX-License-Identifier: GPL-2.0
"""--format=bolt, compared with perf2bolt-22's conversion of the same recording."""
from pathlib import Path

from commands import find_perf, find_tool, run_command
from fdata import compute_count_overlap, run_perf2bolt
from fixtures import NO_PIE, PROGRAMS, build_program, build_workload, record_branches
from harness import make_isolated_env, parametrize, read_stats, run_sprofgen, write_profile

EMIT_RELOCS = "-Wl,--emit-relocs"


def build_plt_calls(*flags, cc="gcc"):
    return build_program("stubs", [PROGRAMS / "stubs.c"], *flags, cc=cc)


def build_with_library():
    """Returns a program with only startup code, and the shared library that has its main()."""
    library = build_program("libstubs.so", [PROGRAMS / "stubs.c"], "-shared", "-fPIC", cc="gcc")
    return build_program("start", [], library, cc="gcc"), library


def assert_matches_perf2bolt(binary, data, preaggregated):
    expected, actual = run_perf2bolt(binary, data), run_perf2bolt(binary, preaggregated, "--pa")
    for kind in "counts", "mispredicted":
        a, b = getattr(expected, kind), getattr(actual, kind)
        # Mispredictions of a PLT entry that jumps out of the binary are not recorded.
        min_overlap = 0.995 if kind == "counts" else 0.98
        assert compute_count_overlap(a, b) >= min_overlap, (kind, (a - b).most_common(5),
                                                            (b - a).most_common(5))


@parametrize("program, callchains", {
    "pie": (build_plt_calls, False),
    "callchains": (build_plt_calls, True),
    "no-pie": (lambda: build_plt_calls(*NO_PIE), False),
    "static": (lambda: build_plt_calls("-static"), False),
    "no-plt": (lambda: build_plt_calls("-fno-plt"), False),
    "ibt": (lambda: build_plt_calls("-fcf-protection", "-Wl,-z,ibtplt,-z,now"), False),
    "lld": (lambda: build_plt_calls(cc="clang"), False),
    "c++": (lambda: build_workload("json", cc="gcc"), False),
})
def test_output_matches_perf2bolt(program, callchains):
    binary = program()
    data = record_branches(binary, callchains=callchains)
    assert_matches_perf2bolt(binary, data, write_profile(binary, data, "--format=bolt"))


def test_library_plt_self_calls_match_perf2bolt():
    program, library = build_with_library()
    data = record_branches(program, callchains=False)
    run_sprofgen("-i", data, "--all", "--format=bolt", "-o", Path("all").absolute())
    assert_matches_perf2bolt(library, data, "all/libstubs.so.preagg")


def test_stripped_binary_gives_same_output():
    binary = build_plt_calls()
    data = record_branches(binary, callchains=False)
    run_command("strip", binary, "-o", "stripped")
    expected = write_profile(binary, data, "--format=bolt").read_text()
    actual = write_profile("stripped", data, "--format=bolt", "--stats-json", "stats.json")
    assert actual.read_text() == expected
    (profile_stats,) = read_stats()["profiles"]
    assert ((profile_stats["format"], profile_stats["mode"]) == ("bolt", "address") and
            "--pa" in profile_stats["next"])


def test_llvm_bolt_output_runs_correctly():
    binary = build_workload("js", EMIT_RELOCS, "-fno-reorder-blocks-and-partition", cc="gcc")
    data = record_branches(binary, callchains=False)
    assert_matches_perf2bolt(binary, data, write_profile(binary, data, "--format=bolt"))
    process = run_command(find_tool("llvm-bolt-22"), binary, "-data=perf.fdata",
                          "-o", "bolted", "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort",
                          "-split-functions")
    assert ("modified layout of" in process.stdout and
            "invalid (possibly stale)" not in process.stderr)
    assert run_command("./bolted", 3).stdout == run_command(binary, 3).stdout != ""


def test_ip_samples_match_perf2bolt():
    binary = build_workload("json", cc="gcc")
    run_command(find_perf(), "record", "-e", "cpu-clock:u", "-c", 100000, "-o", "timer.data",
                binary, 40, env=make_isolated_env(), check_leaks=False)
    message = run_sprofgen("-i", "timer.data", "--binary", binary, "--format=bolt").stderr
    assert "--pa --ba" in message and Path("json.preagg").read_text().startswith("E cpu-clock")
    expected = run_perf2bolt(binary, "timer.data", "--ba").counts
    expected = {location: count for location, count in expected.items() if "PLT" not in location[1]}
    assert expected and run_perf2bolt(binary, "json.preagg", "--pa", "--ba").counts == expected
