# SPDX-License-Identifier: GPL-2.0
"""Mispredictions: data sources, classification, the mispredict profile and the clang plugin.

The emulator's flags come from a predictor model. These tests synthesize the branch-miss samples.
"""
import re
from pathlib import Path

from pytest import approx

from branch_report import (ROUNDS, SOURCE, BranchReport, find_tagged_line,
                           record_branch_probabilities)
from commands import run_command
from fixtures import LINES, PROBES, PROGRAMS, THIN_LTO, build_program, record_branches
from harness import (assert_conversion_fails, convert_to_text, decode_profile, make_input_args,
                     parametrize, run_sprofgen, write_profile)
from perfdata import IP, PERIOD, TID, TIME, Event, Recording, Sample
from profiles import Profile
from unpredictable import (RANDOM_BRANCH_SOURCE, build_plugin, make_plugin_flags,
                           read_unpredictable_locations)

BRANCH_MISSES = Event("branch-misses:upp", config=5, period=101,
                      sample_type=IP | TID | TIME | PERIOD, branch_type=0)


def get_address(branch):
    return int(branch["address"], 16)


def add_miss_samples(recording, misses):
    """`misses` has one (address, sample count, period) for each branch."""
    samples = [Sample(address, period, event=1) for address, count, period in misses
               for _ in range(count)]
    return recording.replace(events=[*recording.events, BRANCH_MISSES],
                             records=recording.records + samples)


def clear_branch_flags(recording):
    return recording.with_samples([
        sample.replace(branches=tuple((a, b, 0) for a, b, _ in sample.branches))
        for sample in recording.samples])


def record_with_miss_event(*flags, **options):
    """Returns a binary and a recording with 50% misses at "unbiased" and 10% at "3 in 100"."""
    binary, data = record_branch_probabilities(*flags, **options)
    report = BranchReport(binary, data)
    unbiased, biased = (get_address(report.get_by_tag(tag)[0]) for tag in ("unbiased", "3 in 100"))
    misses = [(unbiased, ROUNDS // 400, 100), (unbiased, ROUNDS // 2000, 500),
              (biased, ROUNDS // 500, 50)]
    return binary, add_miss_samples(Recording.read(data), misses)


def test_mispredict_flags_count_only_taken_branches():
    binary, data = record_branch_probabilities(*LINES)
    report = BranchReport(binary, data)
    (unbiased,), (biased,) = report.get_by_tag("unbiased"), report.get_by_tag("3 in 100")
    assert report["mispredict_source"] == "branch_stack"
    assert unbiased["mispredict_ratio"] == approx(0.25, abs=0.03) and unbiased["unpredictable"]
    assert biased["mispredict_ratio"] < 0.04 and not biased["unpredictable"]
    assert "flags" in run_sprofgen("branches", *make_input_args(binary, data)).stdout


@parametrize("depth", [32, 8])
def test_miss_event_is_weighted_by_period(depth):
    binary, recording = record_with_miss_event(*LINES, depth=depth)
    report = BranchReport(binary, recording.write())
    assert report["mispredict_source"] == "event"
    assert report.get_by_tag("unbiased")[0]["mispredict_ratio"] == approx(0.5, abs=0.03)
    assert report.get_by_tag("3 in 100")[0]["mispredict_ratio"] == approx(0.1, abs=0.01)
    assert [branch["line"] for branch in report["branches"] if branch["unpredictable"]] == [
        find_tagged_line("unbiased")]


@parametrize("args, marked", {
    "higher-ratio": (["--unpredictable-min-ratio=0.6"], False),
    "lower-ratio": (["--unpredictable-min-ratio=0.05"], True),
    "higher-factor": (["--unpredictable-factor=3"], True),
    "lower-factor": (["--unpredictable-factor", "0.3"], False),
})
def test_thresholds_control_unpredictable_classification(args, marked):
    binary, recording = record_with_miss_event(*LINES)
    data = recording.write()
    report = BranchReport(binary, data, *args)
    assert ([report.get_by_tag(tag)[0]["unpredictable"] for tag in ("unbiased", "3 in 100")] ==
            [marked] * 2)
    write_profile(binary, data, "--unpredictable-output=locations", *args)
    assert read_unpredictable_locations("locations") == ({"unbiased:2", "biased:2"}
                                                         if marked else set())


def test_few_samples_do_not_mark_unpredictable():
    binary, data = record_branch_probabilities(*LINES)
    recording, (unbiased,) = Recording.read(data), BranchReport(binary, data).get_by_tag("unbiased")
    sparse = add_miss_samples(recording, [(get_address(unbiased), 2, ROUNDS // 4)]).write()
    (unbiased,) = BranchReport(binary, sparse).get_by_tag("unbiased")
    assert unbiased["mispredict_ratio"] > 0.4 and not unbiased["unpredictable"]
    short = recording.with_samples(recording.samples[1000:1030]).write()
    assert not any(branch["unpredictable"]
                   for branch in BranchReport(binary, short).get_by_function("independent"))


def test_miss_event_without_branch_event_is_ignored():
    binary, recording = record_with_miss_event(*LINES)
    cycles = recording.replace(
        events=[recording.events[0].replace(name="cycles:u", config=0), BRANCH_MISSES])
    process = run_sprofgen("branches", "--json", *make_input_args(binary, cycles.write()))
    assert '"mispredict_source": "branch_stack"' in process.stdout and "not used" in process.stderr


def test_outputs_without_mispredict_data_are_rejected():
    binary, data = record_branch_probabilities(*LINES)
    data = clear_branch_flags(Recording.read(data)).write()
    assert ({branch["mispredict_ratio"] for branch in BranchReport(binary, data)["branches"]} ==
            {None})
    for option in "--mispredict-output", "--unpredictable-output":
        assert_conversion_fails(binary, data, f"{option}=rejected/extra",
                                stderr_contains=["branch-misses"])


@parametrize("args", {
    "zero": ["--unpredictable-factor=0"], "comma": ["--unpredictable-min-ratio=0,2"],
    "nan": ["--unpredictable-min-ratio=nan"], "all": ["--all", "--mispredict-output=m"],
    "same-file": ["-o", "m", "--mispredict-output=m"],
    "bolt": ["--format=bolt", "--unpredictable-output=m"],
})
def test_invalid_options_are_usage_errors(args):
    run_sprofgen("-i", record_branch_probabilities(*LINES)[1], *args, status=129)
    assert not Path("m").exists()


def test_mispredict_profile_has_frequency_profile_keys_and_scale():
    binary, recording = record_with_miss_event(*LINES)
    data = recording.write()
    plain = convert_to_text(binary, data).profile
    result = convert_to_text(binary, data, "--mispredict-output=misses.txt")
    misses = Profile.read("misses.txt")
    assert result.profile == plain and result.profile_stats["mispredict_source"] == "event"
    assert {key: count / plain[key] for key, count in misses.get_body_counts().items()} == {
        (("unbiased",), "body", "2"): approx(0.5, abs=0.03),
        (("biased",), "body", "2"): approx(0.1, abs=0.01)}
    write_profile(binary, data, "--mispredict-output=misses.prof")
    assert decode_profile("misses.prof") == misses


@parametrize("flags", {"lines": LINES, "probes": PROBES})
def test_mispredict_profile_follows_inlining_and_discriminators(flags):
    binary, data = record_branch_probabilities(*flags, callchains=True)
    convert_to_text(binary, data, "--mispredict-output=misses.txt")
    misses = Profile.read("misses.txt").get_body_counts()
    by_line = convert_to_text(binary, data, "--use-dwarf-correlation",
                              "--ignore-stack-samples").profile
    assert all(count <= by_line[key] for key, count in misses.items())
    even, rare = (misses[key] / by_line[key] for key in sorted(misses) if len(key[0]) == 2)
    assert even == approx(0.25, abs=0.03) and rare < 0.02


def get_unpredictable_lines(source, locations, *flags):
    """Returns the line and the inlined-at lines of each instruction with !unpredictable."""
    ir = run_command("clang-22", "-O2", "-g", *flags, *make_plugin_flags(locations),
                     "-S", "-emit-llvm", "-o", "-", source.name, cwd=source.parent).stdout
    nodes = dict(re.findall(r"^(!\d+) = (?:distinct )?!DILocation\((.*)", ir, re.M))

    def get_inline_lines(node):
        outer = re.search(r"inlinedAt: (!\d+)", nodes[node])
        return int(re.match(r"line: (\d+)", nodes[node])[1]), *(get_inline_lines(outer[1])
                                                                if outer else ())

    return {get_inline_lines(re.search(r"!dbg (!\d+)", text)[1]) for text in ir.splitlines()
            if "!unpredictable" in text}


@parametrize("flags", {"lines": LINES, "probes": PROBES, "plain": (), "thin": (*LINES, *THIN_LTO)})
def test_plugin_removes_random_branch(flags):
    binary = build_program("random-branch", [RANDOM_BRANCH_SOURCE], *flags)
    data = record_branches(binary, 2, period=1009, callchains=False)
    locations = Path("locations").absolute()
    assert BranchReport(binary, data, "--unpredictable-output", locations).get_by_tag(
        "unbiased", RANDOM_BRANCH_SOURCE)
    assert (get_unpredictable_lines(RANDOM_BRANCH_SOURCE, locations, *flags) ==
            {(find_tagged_line("unbiased", RANDOM_BRANCH_SOURCE),)})

    rebuilt = build_program("random-branch", [RANDOM_BRANCH_SOURCE], *flags,
                            *make_plugin_flags(locations, as_cache_keys=True))
    assert run_command(rebuilt, 2).stdout == run_command(binary, 2).stdout
    after = BranchReport(rebuilt, record_branches(rebuilt, 2, period=1009, callchains=False))
    assert (not after.get_by_tag("unbiased", RANDOM_BRANCH_SOURCE) and
            after.get_by_tag("predictable", RANDOM_BRANCH_SOURCE))
    assert not any(branch["unpredictable"] for branch in after.get_by_function("sum_values"))


@parametrize("flags", {"lines": LINES, "probes": PROBES})
def test_plugin_skips_predictable_inlined_copies(flags):
    binary, data = record_branch_probabilities(*flags)
    locations = Path("locations").absolute()
    write_profile(binary, data, "--unpredictable-output", locations)
    lines = get_unpredictable_lines(binary.with_name(SOURCE.name), locations, *flags)
    assert {(find_tagged_line("unbiased"),),
            (find_tagged_line("helper"), find_tagged_line("even"))} <= lines
    assert not lines & {(find_tagged_line("3 in 100"),),
                        (find_tagged_line("helper"), find_tagged_line("rare")),
                        (find_tagged_line("columns"),), (find_tagged_line("unreached"),)}


@parametrize("flags", {"same-flags": LINES, "only-g": ()})
def test_plugin_distinguishes_branches_on_one_line(flags):
    source = Path("line.c").absolute()
    source.write_text("""unsigned long x = 1;
int main(void) {
    for (int i = 0; i < 300000; i++) if ((x = x * 6364136223846793005 + 1) >> 63) __asm__("nop");
}""")
    binary = build_program("line", [source], *LINES, "-fno-unroll-loops")
    write_profile(binary, record_branches(binary, callchains=False),
                  "--unpredictable-output=locations")
    ir = run_command("clang-22", "-O2", "-g", "-fno-unroll-loops", *flags,
                     *make_plugin_flags("locations"), "-S", "-emit-llvm", "-o", "-", source).stdout
    assert sorted(("!llvm.loop" in text, "!unpredictable" in text)
                  for text in re.findall("br i1 .*", ir)) == [(False, True), (True, False)]


def test_plugin_marks_switch():
    binary, data = record_branch_probabilities(*LINES)
    (switch,) = [branch for branch in BranchReport(binary, data).get_by_tag("switch")
                 if branch["kind"] == "switch"]
    data = add_miss_samples(Recording.read(data),
                            [(get_address(switch), ROUNDS // 200, 120)]).write()
    locations = Path("locations").absolute()
    write_profile(binary, data, "--unpredictable-output", locations)
    assert get_unpredictable_lines(SOURCE, locations, *LINES) == {(find_tagged_line("switch"),)}


def test_plugin_accepts_bom_crlf_and_comments():
    locations = Path("with space").absolute()
    locations.write_bytes(
        b"\xef\xbb\xbf# perf sprofgen unpredictable 1 \r\n\r\n# mine\r\n  unbiased:2 ")
    assert get_unpredictable_lines(SOURCE, locations, *LINES) == {(find_tagged_line("unbiased"),)}


@parametrize("content, stderr_contains", {
    "missing": (None, "No such file"), "empty": ("", "--unpredictable-output"),
    "sample-profile": ("main:10:0\n 1: 10\n", "--unpredictable-output"),
    "truncated": ("# perf sprofgen unpredictable 1\n[main:1 @ co", "locations:2"),
})
def test_plugin_rejects_invalid_file(content, stderr_contains):
    if content is not None:
        Path("locations").write_text(content)
    for level in "-O0", "-O2":
        process = run_command("clang-22", level, "-g", *make_plugin_flags("locations"),
                              "-c", PROGRAMS / "start.c", status=1)
        assert stderr_contains in process.stderr and process.stderr.count("error:") == 1
        assert not Path("start.o").exists()


def test_plugin_reports_missing_options():
    command = "clang-22", "-O2", "-c", RANDOM_BRANCH_SOURCE
    assert (
        "-mllvm" in run_command(*command, "-g", f"-fpass-plugin={build_plugin()}", status=1).stderr)
    Path("locations").write_text("# perf sprofgen unpredictable 1\nsum_values:7\n")
    assert "add -g" in run_command(*command, *make_plugin_flags("locations")).stderr
