# SPDX-License-Identifier: GPL-2.0
"""`perf sprofgen branches` on programs with known branch probabilities."""
import json
import os
import pty
import re
from pathlib import Path

from pytest import approx

from branch_report import (PERIOD, ROUNDS, BranchReport, find_tagged_line,
                           record_branch_probabilities)
from commands import run_command
from fixtures import LINES, PROBES, PROGRAMS, build_program, record_branches
from harness import convert_to_text, make_input_args, parametrize, run_sprofgen
from perfdata import CPU_CLOCK, Recording

BUILDS = {
    "lines": ("clang", LINES, False),
    "probes-callchains": ("clang", PROBES, True),
    "c++": ("clang++", PROBES, False),
    "gcc": ("gcc", (), True),
    # GCC 16 emits no jump tables at -O0 by default.
    "unoptimized": ("gcc", ("-O0", "-fjump-tables"), False),
}
FIELDS = {"function", "file", "line", "address", "kind", "weights", "trip_count",
          "mispredict_ratio", "unpredictable"}
LOOPS = PROGRAMS / "loops.cpp"


def get_probabilities(branch):
    return [weight / sum(branch["weights"]) for weight in branch["weights"]]


def get_trip_counts(branches):
    return [branch["trip_count"] for branch in branches if branch["trip_count"]]


@parametrize("cc, flags, callchains", BUILDS)
def test_report_has_known_probabilities(cc, flags, callchains):
    report = BranchReport(*record_branch_probabilities(*flags, cc=cc, callchains=callchains))
    for tag, min_probability in ("3 in 100", 0.03), ("unbiased", 0.5):
        (branch,) = report.get_by_tag(tag)
        assert (branch["kind"] == "conditional" and
                branch["file"].endswith(("branch-probabilities.c", "branch-probabilities.cpp")))
        assert min(get_probabilities(branch)) == approx(min_probability, abs=0.02)
        assert branch["total"] == sum(branch["weights"])
        assert branch["trip_count"] is None and "combined" not in branch
    assert get_trip_counts(report.get_by_tag("rows")) == [approx(3, abs=0.5)]
    assert get_trip_counts(report.get_by_tag("columns")) == [approx(7, abs=0.5)]

    (switch,) = [branch for branch in report.get_by_function("choose")
                 if branch["kind"] == "switch"]
    by_line = sorted(
        zip((target["line"] for target in switch["targets"]), get_probabilities(switch)))
    assert [probability for _, probability in by_line] == approx([0.4, 0.3, 0.2, 0, 0.1, 0],
                                                                 abs=0.02)

    (call,) = report.get_by_tag("pointer")
    assert (call["kind"] == "indirect_call" and
            get_probabilities(call) == approx([0.75, 0.25], abs=0.02))
    assert [target["function"].strip("()") for target in call["targets"]] == ["often", "seldom"]

    for function, condition_count, true_probability in ("either", 2, 0.4), ("both", 2, 0.3), (
            "mixed", 3, 0.28):
        branches = report.get_by_function(function)
        assert len(branches) == condition_count
        for branch in branches:
            assert branch["combined"]["probability"] == approx(true_probability, abs=0.02)
            assert set(branch["combined"]["branches"]) == {entry["address"] for entry in branches}
    assert not any("combined" in branch for branch in report.get_by_function("independent"))

    entries = {entry["function"].split("(")[0]: entry["entry_count"]
               for entry in report["functions"]}
    # A stack of 32 branches has 31 ranges.
    assert entries["nested"] == approx(ROUNDS * 31 / PERIOD, rel=0.05)
    assert entries["seldom"] == approx(ROUNDS / 4 * 31 / PERIOD, rel=0.1)


# Without -fno-tree-ch, GCC 16 peels one iteration off the loop in zoo::search.
@parametrize("cc, flags", {"clang": ("clang", LINES), "gcc": ("gcc", ("-fno-tree-ch",))})
def test_report_has_cxx_trip_counts_and_virtual_targets(cc, flags):
    binary = build_program("loops", [LOOPS], *flags, cc=cc)
    report = BranchReport(binary, record_branches(binary, period=PERIOD, callchains=False))
    assert (get_trip_counts(report.get_by_function("int zoo::count<zoo::Animal>")) ==
            [approx(5, abs=0.5)])
    assert get_trip_counts(report.get_by_function("zoo::catch_in_loop")) == [approx(4, abs=0.5)]
    assert get_trip_counts(report.get_by_function("zoo::search")) == [approx(9, abs=0.5)]
    if cc == "clang":
        assert get_trip_counts(report.get_by_function("zoo::unrolled")) == [approx(24, abs=0.5)]
        (call,) = report.get_by_tag("virtual", LOOPS)
        assert get_probabilities(call) == approx([0.8, 0.2], abs=0.02)
        assert [target["function"] for target in call["targets"]] == [
            "zoo::Cat::legs() const", "zoo::Bird::legs() const"]


def test_unsampled_branch_has_null_fields():
    report = BranchReport(*record_branch_probabilities(*LINES))
    (unreached,) = report.get_by_tag("unreached")
    assert not report["estimated"]
    assert [unreached[key] for key in ("weights", "total", "trip_count", "mispredict_ratio")] == [
        None] * 4 and unreached["unpredictable"] is False
    assert all(FIELDS <= branch.keys() for branch in report["branches"])
    assert all(any(branch["weights"] or [1]) for branch in report["branches"])
    totals = [branch["total"] or 0 for branch in report["branches"]]
    assert totals == sorted(totals, reverse=True)


def test_addresses_and_inline_chains_match_binary():
    binary, data = record_branch_probabilities(*LINES)
    report = BranchReport(binary, data)
    code = run_command("objdump", "-d", "--no-show-raw-insn", binary).stdout
    mnemonics = dict(re.findall(r"^ *([0-9a-f]+):\t(?:notrack )?(\w+)", code, re.M))
    for branch in report["branches"]:
        assert re.match("j|call", mnemonics[branch["address"][2:]])
    inline_chains = {tuple((frame["function"], frame["line"]) for frame in branch["inline_chain"])
                     for branch in report.get_by_function("shared")}
    assert inline_chains == {(("helper", find_tagged_line("helper")),
                              ("shared", find_tagged_line(tag))) for tag in ("even", "rare")}


def test_call_targets_match_profile():
    binary, data = record_branch_probabilities(*LINES)
    profile = convert_to_text(binary, data).profile
    (call,) = BranchReport(binary, data).get_by_tag("pointer")
    assert {target["function"]: weight for target, weight in zip(call["targets"], call["weights"])
            } == {location.split()[1]: count for (path, kind, location), count in profile.items()
                  if path == ("dispatch",) and kind == "call"}


def test_weights_are_scaled_to_32_bits():
    binary, data = record_branch_probabilities(*LINES)
    multiplier = 10**7
    plain = BranchReport(binary, data).get_by_tag("columns")[0]
    process = run_sprofgen("branches", "--json", "--binary", binary,
                           f"--weighted-input={multiplier},{data}")
    (large,) = [branch for branch in json.loads(process.stdout)["branches"]
                if branch["address"] == plain["address"]]
    assert large["total"] == plain["total"] * multiplier > 2**32
    assert 2**31 <= max(large["weights"]) < 2**32
    assert get_probabilities(large) == approx(get_probabilities(plain), abs=1e-8)
    assert large["trip_count"] == approx(plain["trip_count"])


def test_samples_are_weighted_by_period():
    binary, data = record_branch_probabilities(*LINES)
    recording = Recording.read(data)
    address = int(BranchReport(binary, data).get_by_tag("pointer")[0]["targets"][1]["address"], 16)
    weighted = recording.with_samples([sample.replace(
        period=2**40 if any(to == address for _, to, _ in sample.branches) else 2**20)
                                       for sample in recording.samples]).write()
    (call,) = BranchReport(binary, weighted).get_by_tag("pointer")
    assert call["targets"][0]["function"] == "seldom" and get_probabilities(call)[0] > 0.99


def write_ip_samples(binary, data):
    """Writes the IP samples that a timer would take if all instructions had the same latency."""
    text = run_command("objdump", "-d", "--no-show-raw-insn", binary).stdout
    addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", text, re.M)]
    recording = Recording.read(data)
    ranges = [(sample, sample.branches[1][1], sample.branches[0][0])
              for sample in recording.samples if len(sample.branches) > 1]
    return recording.with_samples([
        sample.replace(ip=address) for sample, first, last in ranges for address in addresses
        if first <= address <= last]).replace(events=[CPU_CLOCK]).write()


def test_weights_are_estimated_from_ip_samples():
    binary, data = record_branch_probabilities(*LINES)
    report = BranchReport(binary, write_ip_samples(binary, data))
    assert report["mispredict_source"] is None and report["estimated"]
    assert (report["branches"][0]["line"] == find_tagged_line("columns") and
            get_trip_counts(report.get_by_tag("columns")))
    assert all(report.get_by_tag("unbiased")[0]["weights"])


def test_table_has_expected_rows():
    table = run_sprofgen(
        "branches", *make_input_args(*record_branch_probabilities(*PROBES, cc="clang++"))).stdout
    rows = [row for row in table.splitlines() if not row.startswith("#")]
    assert re.search(
        rf" 7\.0 .* branch-probabilities\.cpp:{find_tagged_line('columns')} +nested\(int, int\)$",
        rows[0])
    assert re.search(
        rf"inlined at +branch-probabilities\.cpp:{find_tagged_line('even')} +shared\(\)$", table,
        re.M)
    assert re.search(r" to +7\d\.\d% +\d+ +branch-probabilities\.cpp:\d+ +often\(\)$", table, re.M)
    assert re.search(r"^ +\d+  random_bool\(unsigned int\)$", table, re.M)


def test_only_table_on_terminal_is_paged():
    master, terminal = pty.openpty()
    for args in ["--json", "-o", "list.json"], ["-o", "table.txt"], []:
        assert not Path("paged").exists()
        run_sprofgen("branches", *make_input_args(*record_branch_probabilities(*LINES)), *args,
                     stdout=terminal, env={"PERF_PAGER": "cat >paged"})
    os.close(terminal)
    os.close(master)
    assert Path("paged").read_text() == Path("table.txt").read_text()


def test_branches_writes_other_outputs_after_broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    run_sprofgen("branches", *make_input_args(*record_branch_probabilities(*LINES)),
                 "--unpredictable-output=locations", stdout=writer)
    os.close(writer)
    assert "unbiased:2" in Path("locations").read_text() and not list(Path().glob(".sprofgen*"))


def test_control_characters_in_names_are_escaped():
    source = Path("escapes.c")
    source.write_text('#line 1 "a\\"\\\\\\033[2J\\377.c"\nint n = 50000;\n'
                      'int main(void) { while (n--) __asm__ volatile("" ::: "memory"); }\n')
    binary = build_program("escapes", [source.absolute()], cc="gcc")
    data = record_branches(binary, callchains=False)
    assert BranchReport(binary, data)["branches"][0]["file"].endswith('a"\\\x1b[2J\ufffd.c')
    table = run_sprofgen("branches", *make_input_args(binary, data)).stdout
    assert "\\x1b[2J" in table and "\x1b" not in table


def test_report_needs_symbols_but_no_debug_info():
    binary, data = record_branch_probabilities(*LINES)
    run_command("strip", "--strip-debug", "-o", "no-debug-info", binary)
    run_command("strip", "-o", "stripped", binary)
    renamed = Recording.read(data).with_renamed_file(binary, "/missing").write()
    report = BranchReport("no-debug-info", renamed)
    assert get_trip_counts(report.get_by_function("nested")) == approx([7, 3], abs=0.5)
    assert {branch["file"] for branch in report["branches"]} == {None}
    assert report.get_by_function("nested")[0]["entry_count"] == approx(ROUNDS * 31 / PERIOD,
                                                                        rel=0.05)
    process = run_sprofgen("branches", *make_input_args("stripped", renamed), status=1)
    assert "--debug-binary" in process.stderr and not process.stdout
