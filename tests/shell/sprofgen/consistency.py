# SPDX-License-Identifier: GPL-2.0
"""--consistency-report finds no mismatch in a valid recording, and finds injected errors."""
import re

from branch_report import record_branch_probabilities
from commands import run_command
from fixtures import LINES, PROBES, PROGRAMS, build_program, build_workload, record_branches
from harness import convert_to_text, make_input_args, parametrize, read_stats, run_sprofgen
from perfdata import CALLCHAIN, CPU_CLOCK, Recording

STAGES = ["raw counts", "unwinding", "attribution", "pre-inlining", "merging and trimming"]
BUILDS = {
    "lines": ("clang", LINES, False), "line-contexts": ("clang", LINES, True),
    "probes": ("clang", PROBES, False), "probe-contexts": ("clang", PROBES, True),
    "gcc": ("gcc", (), True),
}


def convert_with_report(binary, data, *args):
    result = convert_to_text(binary, data, "--consistency-report", *args)
    return {stage["stage"]: stage for stage in result.stats["consistency"]}, result


def count_mismatches(stage):
    return stage["mismatched_in"] + stage["mismatched_out"]


def get_worst_functions(stage):
    return {function["function"].split("(")[0] for function in stage["worst_functions"]}


@parametrize("cc, flags, callchains", BUILDS)
def test_valid_recording_has_no_mismatches(cc, flags, callchains):
    binary, data = record_branch_probabilities(*flags, cc=cc, callchains=callchains)
    stages, result = convert_with_report(binary, data)
    assert list(stages) == STAGES
    assert [stage["ran"] for stage in stages.values()] == [True, callchains, True, callchains,
                                                           False]
    assert all(stage["checks"] > 100 and not count_mismatches(stage) for stage in stages.values())
    plain = convert_to_text(binary, data)
    assert plain.profile == result.profile
    assert "consistency" not in plain.stats and "onsistency" not in plain.stderr


@parametrize("name, flags", {"js": ("js", LINES), "json": ("json", PROBES)})
def test_real_programs_have_few_mismatches(name, flags):
    binary = build_workload(name, *flags)
    stages, _ = convert_with_report(binary, record_branches(binary))
    assert not count_mismatches(stages["raw counts"])
    assert all(count_mismatches(stage) < stage["checks"] / 500 for stage in stages.values())


@parametrize("period", [401, 1009, 2003, 4001])
def test_deep_recursion_has_no_mismatches(period):
    binary = build_program("deep-recursion", [PROGRAMS / "deep-recursion.c"], *PROBES)
    stages, _ = convert_with_report(binary, record_branches(binary, period=period))
    assert not any(map(count_mismatches, stages.values()))


@parametrize("cc, flags, callchains", BUILDS)
def test_removed_call_is_reported_in_raw_counts(cc, flags, callchains):
    binary, data = record_branch_probabilities(*flags, cc=cc, callchains=callchains)
    code = run_command("objdump", "-d", "--disassemble=both", binary).stdout
    call = int(re.findall(r"^ *([0-9a-f]+):.*\tcall", code, re.M)[-1], 16)
    recording = Recording.read(data)
    corrupted = recording.with_samples([
        sample.replace(branches=tuple(branch for branch in sample.branches if branch[0] != call))
        for sample in recording.samples]).write()
    stages, result = convert_with_report(binary, corrupted)
    raw = stages["raw counts"]
    assert raw["mismatched_in"] and raw["mismatched_out"] and raw["mismatched_out_probability"]
    assert ("both" in get_worst_functions(raw) and
            get_worst_functions(raw) <= {"both", "random_bool"})
    assert re.search(r"^  raw counts .* both$", result.stderr, re.M)
    assert re.search(r"^  attribution +\d+ \([-+]\d+\)", result.stderr, re.M)


def test_wrong_callchains_are_reported_in_unwinding():
    binary = build_workload("js", *LINES)
    recording = Recording.read(record_branches(binary))
    # Without the innermost caller, as when leaf functions keep no frame pointer.
    corrupted = recording.with_samples(
        [sample.replace(callchain=sample.callchain[:2] + sample.callchain[3:])
         for sample in recording.samples]).write()
    stages, _ = convert_with_report(binary, corrupted, "--profgen-compat")
    assert not count_mismatches(stages["raw counts"]) and count_mismatches(stages["unwinding"])


def test_trimming_is_reported_in_its_stage():
    binary = build_workload("js", *LINES)
    stages, _ = convert_with_report(binary, record_branches(binary), "--csspgo-preinliner=0",
                                    "--trim-cold-profile", "--csprof-merge-cold-context=0")
    assert list(stages) == STAGES and not stages["pre-inlining"]["ran"]
    assert (count_mismatches(stages["merging and trimming"]) >
            count_mismatches(stages["attribution"]))


def test_ip_samples_add_flow_repair_stage():
    binary, data = record_branch_probabilities(*LINES)
    recording = Recording.read(data)
    assert not recording.events[0].sample_type & CALLCHAIN
    stages, _ = convert_with_report(binary, recording.replace(events=[CPU_CLOCK]).write())
    assert list(stages) == [STAGES[0], "flow repair", *STAGES[1:]]
    assert count_mismatches(stages["flow repair"]) < count_mismatches(stages["raw counts"])


def test_all_reports_each_binary():
    _, data = record_branch_probabilities(*LINES)
    run_sprofgen(*make_input_args(None, data), "--all", "--consistency-report",
                 "--stats-json=stats.json")
    stats = read_stats()
    assert [(stage["binary"], stage["stage"]) for stage in stats["consistency"]] == [
        (profile["binary"], stage) for profile in stats["profiles"] for stage in STAGES]
