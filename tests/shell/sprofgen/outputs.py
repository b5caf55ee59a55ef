# SPDX-License-Identifier: GPL-2.0
"""No output replaces a file that the run reads, another output, or a log."""
import json
import os
import shutil
from pathlib import Path

from aggfile import write_aggregate
from commands import run_command
from fixtures import LINES, PROBES, build_call_patterns, record_branches
from harness import parametrize, read_stats, run_sprofgen
from perfdata import CPU_CLOCK, Recording


def copy_recorded_binary(*flags, name="app"):
    """Writes the binary `name`, and its recording NAME.data, to the current directory."""
    binary = build_call_patterns(*flags or PROBES)
    shutil.copy(binary, name)
    recording = Recording.read(record_branches(binary))
    recording = recording.with_renamed_file(binary, Path(name).absolute())
    recording.write(f"{name}.data")
    return recording


def assert_not_replaced(path, *args, **options):
    expected, names = Path(path).read_bytes(), sorted(os.listdir())
    assert str(path) in run_sprofgen(*args, status=1, **options).stderr
    assert Path(path).read_bytes() == expected and sorted(os.listdir()) == names


@parametrize("option", ["-o", "--stats-json", "--mispredict-output", "--unpredictable-output"])
def test_output_keeps_debug_link_file(option):
    copy_recorded_binary(*LINES)
    run_command("objcopy", "--only-keep-debug", "app", "app.debug")
    run_command("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    assert_not_replaced("app.debug", "-i", "app.data", option, "app.debug")


def test_output_keeps_dwo_file():
    binary = build_call_patterns(*LINES, "-gsplit-dwarf")
    dwo = Path(shutil.copy(next(binary.parent.glob("*.dwo")), "."))
    assert_not_replaced(dwo, "-i", record_branches(binary), "-o", dwo)


def test_output_keeps_recording_that_is_not_an_input():
    copy_recorded_binary()
    shutil.copy("app.data", "other.data")
    assert_not_replaced("other.data", "-i", "app.data", "-o", "other.data")


@parametrize("output", ["list", "app.agg", "symlink.agg", "hardlink.agg"])
def test_output_keeps_listed_input(output):
    copy_recorded_binary()
    write_aggregate("app.data", output="app.agg")
    Path("symlink.agg").symlink_to("app.agg")
    os.link("app.agg", "hardlink.agg")
    Path("list").write_text("2,app.agg\n")
    assert_not_replaced(output, "--input-list", "list", "-o", output)


def test_output_keeps_file_on_standard_input():
    copy_recorded_binary()
    with write_aggregate("app.data", output="app.agg").open() as aggregate:
        assert_not_replaced("app.agg", "-i", "-", "-o", "app.agg", stdin=aggregate)


def test_output_keeps_file_of_directory_recording():
    copy_recorded_binary().write_directory("threads")
    assert_not_replaced("threads/data.0", "-i", "threads", "-o", "threads/data.0")


def test_standard_output_is_not_appended_to_input():
    copy_recorded_binary()
    expected = Path("app.data").read_bytes()
    with open("app.data", "ab") as recording:
        run_sprofgen("-i", "app.data", "-o", "-", stdout=recording, status=1)
    assert Path("app.data").read_bytes() == expected


@parametrize("args, status", {
    "default": (["--stats-json", "app.prof"], 1),
    "all": (["--all", "-o", "out", "--stats-json", "out/../out/app.prof"], 1),
    "spelling": (["-o", "out/a", "--stats-json", "./out//a"], 129),
    "directory-link": (["-o", "out/a", "--stats-json", "directory-link/a"], 129),
    "dangling-link": (["-o", "out/a", "--mispredict-output", "file-link"], 129),
    "stdout": (["-o", "-", "--stats-json", "/dev/stdout"], 129),
})
def test_colliding_outputs_are_rejected(args, status):
    copy_recorded_binary()
    Path("out").mkdir()
    Path("directory-link").symlink_to("out")
    Path("file-link").symlink_to("out/a")
    process = run_sprofgen("-i", "app.data", *args, status=status)
    assert "same file" in process.stderr and not process.stdout
    assert not os.listdir("out") and not Path("app.prof").exists()


def test_several_outputs_go_to_dev_null():
    copy_recorded_binary()
    assert "Wrote:" in run_sprofgen("-i", "app.data", "-o", "/dev/null",
                                    "--stats-json", "/dev/null").stderr


def test_dangling_symlinks_are_followed():
    copy_recorded_binary()
    Path("store").mkdir()
    Path("current.prof").symlink_to("store/latest.prof")
    Path("store/latest.prof").symlink_to("1.prof")
    run_sprofgen("-i", "app.data", "-o", "current.prof")
    run_sprofgen("-i", "app.data")
    assert Path("current.prof").is_symlink() and Path("store/latest.prof").is_symlink()
    assert Path("store/1.prof").read_bytes() == Path("app.prof").read_bytes()


def test_symlink_loop_is_reported():
    copy_recorded_binary()
    Path("loop").symlink_to("loop")
    assert "symbolic links" in run_sprofgen("-i", "app.data", "-o", "loop", status=1).stderr
    assert Path("loop").is_symlink()


@parametrize("mode", ["a", "w"])
@parametrize("name", ["/dev/stdout", "/dev/fd/{fd}", "/proc/self/fd/1", "link"])
def test_log_behind_descriptor_link_is_kept(name, mode):
    copy_recorded_binary()
    Path("link").symlink_to("/dev/stdout")
    args = "-i", "app.data", "--format=text"
    with open("build.log", mode, buffering=1) as log:
        log.write("first line\n")
        run_sprofgen(*args, "-o", name.format(fd=log.fileno()), stdout=log,
                     pass_fds=[log.fileno()])
        log.write("last line\n")
    profile = run_sprofgen(*args, "-o", "-").stdout
    assert Path("build.log").read_text() == f"first line\n{profile}last line\n"


def test_log_on_standard_output_is_not_replaced():
    copy_recorded_binary()
    Path("build.log").write_text("first line\n")
    with open("build.log", "a") as log:
        assert_not_replaced("build.log", "-i", "app.data", "-o", "build.log", stdout=log)


def test_all_names_stale_profiles():
    copy_recorded_binary(*PROBES, name="app")
    copy_recorded_binary(*LINES, name="other")
    args = "--all", "-i", "app.data", "-i", "other.data", "-o", "out", "--stats-json", "stats.json"
    assert "Stale" not in run_sprofgen(*args).stderr
    Path("app").unlink()
    Path("out/retired.prof").touch()
    Path("out/notes.txt").touch()
    summary = run_sprofgen(*args).stderr
    assert read_stats()["stale_outputs"] == ["out/app.prof", "out/retired.prof"]
    assert "Stale:    out/app.prof" in summary and "Stale:    out/retired.prof" in summary


def test_aggregate_of_mixed_sample_kinds_is_rejected():
    recording = copy_recorded_binary()
    recording.replace(events=[CPU_CLOCK]).write("timer.data")
    inputs = [write_aggregate(name, output=f"{name}.agg") for name in ("app.data", "timer.data")]
    process = run_sprofgen("aggregate", *(f"-i{path}" for path in inputs), "-o", "day.agg",
                           status=1)
    assert "branch stacks" in process.stderr and not Path("day.agg").exists()


def test_compat_aggregate_keeps_its_policy_without_the_option():
    """Its weights are not periods, so they cannot be compared with a branch-miss event's."""
    recording = copy_recorded_binary(*LINES)
    branch = recording.samples[0].branches[0][0]
    miss_event = recording.events[0].replace(name="branch-misses:upp", config=5, branch_type=0,
                                             sample_type=CPU_CLOCK.sample_type)
    misses = [recording.samples[0].replace(ip=branch, event=1)] * 50
    recording.replace(events=[*recording.events, miss_event],
                      records=recording.records + misses).write("misses.data")
    aggregate = write_aggregate("misses.data", options=["--profgen-compat"])
    sources = [json.loads(run_sprofgen("branches", "--json", "-i", data).stdout)
               ["mispredict_source"] for data in ("misses.data", aggregate)]
    assert sources == ["event", "branch_stack"]
    assert (run_sprofgen("-i", aggregate, "-o", "-", "--format=text").stdout ==
            run_sprofgen("-i", "misses.data", "-o", "-", "--format=text",
                         "--profgen-compat").stdout)
