# SPDX-License-Identifier: GPL-2.0
"""perf sprofgen record: event selection on mock PMUs, and real recordings on this machine.

perf reads PMUs from $SYSFS_PATH and selects its event tables by $PERF_CPUID. With --dry-run, perf
record parses the selected events against those, and opens none.
"""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from commands import find_tool
from fixtures import PROBES, PROGRAMS, build_program, build_workload
from harness import convert_to_text, parametrize, run_sprofgen

FORMATS = {"event": "config:0-7", "umask": "config:8-15", "period": "config1:0-63"}
SKYLAKE, ALDER_LAKE, GOLDMONT, SIERRA_FOREST, FUTURE = (
    f"GenuineIntel-6-{model}-0" for model in ("5E", "97", "5C", "AF", "FE"))
ZEN2, ZEN3, ZEN4 = "AuthenticAMD-23-31-0", "AuthenticAMD-25-1-1", "AuthenticAMD-25-11-1"


def describe_pmu(branches=None, precise=None, events=(), cpus=None):
    files = {f"format/{name}": bits for name, bits in FORMATS.items()}
    files |= {f"events/{name}": "event=0x21" for name in events}
    files |= {"caps/branches": branches, "caps/max_precise": precise, "cpus": cpus}
    return {name: text for name, text in files.items() if text is not None}


def make_sysfs(cpuid, **pmus):
    devices = Path("sys/bus/event_source/devices").absolute()
    devices.mkdir(parents=True)
    for index, (name, files) in enumerate({**pmus, "software": {"type": 1}}.items()):
        for file, text in {"type": 4 + 4 * index, **files}.items():
            (devices / name / file).parent.mkdir(parents=True, exist_ok=True)
            (devices / name / file).write_text(f"{text}\n")
    return {"SYSFS_PATH": str(devices.parents[2]), "PERF_CPUID": cpuid}


def parse_printed_command(stderr):
    (line,) = [line for line in stderr.splitlines() if line.startswith("perf record ")]
    return shlex.split(line)[2:]


def get_record_args(env, *args):
    return parse_printed_command(
        run_sprofgen("record", "--dry-run", *args, env=env, check_leaks=False).stderr)


def make_skylake_sysfs():
    return make_sysfs(SKYLAKE, cpu=describe_pmu(32, 3))


@parametrize("cpuid, pmus, event, branches", {
    "lbr": (SKYLAKE, {"cpu": describe_pmu(32, 3)}, "br_inst_retired.near_taken:upp", True),
    "lbr-without-pebs": (SKYLAKE,
                         {"cpu": describe_pmu(32, 0)}, "br_inst_retired.near_taken:u", True),
    "atom": (GOLDMONT,
             {"cpu": describe_pmu(32, 3)}, "br_inst_retired.all_taken_branches:upp", True),
    "no-taken-event": (SIERRA_FOREST,
                       {"cpu": describe_pmu(32, 3)}, "br_inst_retired.all_branches:upp", True),
    "no-tables": (FUTURE, {"cpu": describe_pmu(32, 3, ["branch-instructions"])},
                  "branch-instructions:upp", True),
    "hybrid":
    (ALDER_LAKE, {"cpu_core": describe_pmu(32, 3, cpus=0), "cpu_atom": describe_pmu(32, 1, cpus=1)},
     "cpu_atom/br_inst_retired.near_taken/up,cpu_core/br_inst_retired.near_taken/upp", True),
    "lbrv2": (ZEN4, {"cpu": describe_pmu(16, 0)}, "ex_ret_brn_tkn:u", True),
    "brs": (ZEN3, {"cpu": describe_pmu(16, 0, ["branch-brs"])}, "ex_ret_brn_tkn:u", True),
    "brbe": ("0x410fd840",
             {"armv8_pmuv3_0": describe_pmu(64, None, ["br_retired"], 0)}, "br_retired:u", True),
    "brbe-on-big-cores":
    ("0x410fd840", {"armv9_big": describe_pmu(32, None, ["br_retired", "pc_write_retired"], 0),
                    "armv9_little": describe_pmu(0, None, ["br_retired"], 1)},
     "armv9_big/pc_write_retired/u", True),
    "zen2": (ZEN2, {"cpu": describe_pmu(None, 0)}, "cycles:u", False),
    "guest-with-pebs": (SKYLAKE, {"cpu": describe_pmu(None, 3)}, "cycles:upp", False),
    "no-pmu": (SKYLAKE, {}, "cpu-clock:u", False),
})
def test_event_is_selected_for_pmu(cpuid, pmus, event, branches):
    arguments = get_record_args(make_sysfs(cpuid, **pmus), "--", "true")
    assert sorted(arguments[arguments.index("-e") + 1].split(",")) == event.split(",")
    assert ("-b" in arguments, "-g" in arguments) == (branches, True)
    period = int(arguments[arguments.index("-c") + 1])
    assert all(period % divisor for divisor in range(2, 2000))


@parametrize("user_args, omitted", {
    "period": (["-c", "7919"], {"-c"}), "frequency": (["-z", "-NF99"], {"-c"}),
    "callchains": (["--call-g=dwarf"], {"-g"}), "filter": (["-j", "any,u"], {"-b"}),
    "event": (["--event", "cpu-clock"], {"-e", "-c", "-b"}), "value": (["-o", "-g"], set()),
})
def test_user_options_override_defaults(user_args, omitted):
    arguments = get_record_args(make_skylake_sysfs(), *user_args, "true", "-e")
    default_args = arguments[:arguments.index("--dry-run")]
    assert {"-e", "-c", "-b", "-g"} - set(default_args) == omitted
    assert arguments[len(default_args) + 1:] == [*user_args, "true", "-e"]


def test_kernel_option_selects_kernel_event():
    env = make_skylake_sysfs()
    assert get_record_args(env, "--kernel", "--", "echo", "--kernel") == [
        "-e", "br_inst_retired.near_taken:kpp", "-c", "500009", "-b", "-g", "-a", "-o",
        "perf.data", "--dry-run", "--", "echo", "--kernel"]
    assert get_record_args(env, "-a", "true")[1] == "br_inst_retired.near_taken:pp"


def test_missing_command_is_usage_error():
    assert "give a command" in run_sprofgen("record", status=129, check_leaks=False).stderr


def test_printed_command_is_shell_quoted():
    command = ["sh", "-c", "echo \"it's\" $0", "a b"]
    process = run_sprofgen("record", "--", *command, check_leaks=False)
    assert process.stdout == "it's a b\n" and Path("perf.data").exists()
    assert parse_printed_command(process.stderr)[-len(command):] == command


def test_real_recording_converts():
    binary = build_workload("js", *PROBES)
    run_sprofgen("record", "-o", "my.data", binary, "100", check_leaks=False)
    result = convert_to_text(None, "my.data")
    assert result.profile_stats["binary"] == str(binary) and result.profile_stats["contexts"]
    assert "js_execute_bytecode_inner" in " ".join(result.profile.get_roots())


def test_tail_synthesized_mappings_are_used():
    with subprocess.Popen([build_workload("js", *PROBES), "100000"],
                          stdout=subprocess.DEVNULL) as task:
        try:
            run_sprofgen("record", "--tail-synthesize", "-m", "2", "-p", task.pid, "sleep", "1",
                         check_leaks=False)
        finally:
            task.kill()
    result = convert_to_text(None, "perf.data")
    assert result.used > 0.6 * result.stats["samples"]["total"]


def test_exit_status_is_propagated():
    run_sprofgen("record", "sh", "-c", "exit 7", status=7, check_leaks=False)


def test_dwarf_callchains_select_imprecise_event():
    env = make_skylake_sysfs()
    assert get_record_args(env, "--call-graph", "dwarf,512", "true")[1].endswith("near_taken:u")
    assert get_record_args(env, "--call-graph", "fp", "true")[1].endswith("near_taken:upp")
    for config in "[call-graph]\nrecord-mode = dwarf\n", "[record]\ncall-graph = dwarf\n":
        Path(".perfconfig").write_text(config)
        assert get_record_args(env, "true")[1].endswith("near_taken:u")


def test_brs_never_samples_by_frequency():
    env = make_sysfs(ZEN3, cpu=describe_pmu(16, 0, ["branch-brs"]))
    message = run_sprofgen("record", "--dry-run", "-F99", "true", env=env, status=1,
                           check_leaks=False).stderr
    assert "BRS" in message and "-c" in message
    assert "-c" in get_record_args(env, "-e", "ex_ret_brn_tkn:u", "-b", "true")
    assert "-c" not in get_record_args(env, "-e", "cpu-clock:u", "-F99", "true")


def test_event_that_does_not_open_falls_back():
    """No kernel has a PMU of the mock's type."""
    env = make_sysfs(SKYLAKE, cpu={**describe_pmu(32, 3), "type": 99999})
    shutil.copytree("/sys/devices/system/cpu", "sys/devices/system/cpu", ignore=lambda _, names: [
        name for name in names if name not in ("online", "possible", "present")])
    stderr = run_sprofgen("record", "true", env=env, check_leaks=False).stderr
    assert re.findall(r"cannot open (\S+) with", stderr)[:2] == [
        "br_inst_retired.near_taken:upp", "br_inst_retired.near_taken:u"]
    assert parse_printed_command(stderr)[1] in ("cycles:upp", "cycles:u", "cpu-clock:u")
    assert Path("perf.data").stat().st_size


def drop_privileges():
    """Returns a `wrapper` that removes all capabilities, which are what the kernel checks."""
    if os.geteuid():
        return ()
    return find_tool("setpriv"), "--bounding-set=-all", "--inh-caps=-all"


def read_paranoid_level():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


@parametrize("options", {"default": (), "dwarf": ("--call-graph=dwarf",),
                         "own-event": ("-e", "cpu-clock")})
def test_unprivileged_user_records_callchains(options):
    if read_paranoid_level() > 2:
        pytest.skip("kernel.perf_event_paranoid is above 2")
    binary = build_program("app", [PROGRAMS / "two-builds.c"], *PROBES)
    run_sprofgen("record", *options, binary, "60", wrapper=drop_privileges(), check_leaks=False)
    assert convert_to_text(None, "perf.data").profile_stats["contexts"]


@parametrize("level, options, expected", {
    "process": (3, (), "perf_event_paranoid=2"), "all-cpus": (2, ("-a",), "perf_event_paranoid=0"),
    "kernel": (2, ("--kernel",), "perf_event_paranoid=0"),
    "kernel-of-process": (2, ("--kernel", "--per-thread"), "perf_event_paranoid=1"),
    "container": (2, (), "seccomp")})
def test_denied_recording_names_required_setting(level, options, expected):
    sysctl = Path("proc/sys/kernel/perf_event_paranoid")
    sysctl.parent.mkdir(parents=True)
    sysctl.write_text(f"{level}\n")
    deny = shutil.copy(build_program("deny", [PROGRAMS / "deny-perf-events.c"]), "./deny")
    process = run_sprofgen("record", *options, "true", wrapper=(*drop_privileges(), deny), status=1,
                           env={"PROCFS_PATH": str(Path("proc").absolute())}, check_leaks=False)
    assert expected in process.stderr and not Path("perf.data").exists()


def read_recordings():
    return {path.name: path.read_bytes() for path in Path().glob("perf.data*")}


EARLIER_RECORDINGS = {"perf.data": b"newer", "perf.data.old": b"older"}


def write_earlier_recordings():
    for name, content in EARLIER_RECORDINGS.items():
        Path(name).write_bytes(content)


@parametrize("args", {"missing-command": ("./missing",), "directory": ("--threads", "./missing"),
                      "unknown-event": ("-e", "missing", "true"), "no-process": ("-p", "4194305"),
                      "unsupported-option": ("-e", "cpu-clock:u", "-b", "true")})
def test_failed_record_keeps_earlier_recordings(args):
    write_earlier_recordings()
    assert run_sprofgen("record", *args, status=None, check_leaks=False).returncode
    assert read_recordings() == EARLIER_RECORDINGS


def test_command_that_fails_at_once_keeps_earlier_recordings():
    write_earlier_recordings()
    process = run_sprofgen("record", "sh", "-c", "./missing", status=127, check_leaks=False)
    recordings = read_recordings()
    assert recordings.pop("perf.data.failed").startswith(b"PERFILE2")
    assert recordings == EARLIER_RECORDINGS and "perf.data.failed" in process.stderr


@parametrize("status", [0, 3])
def test_complete_recording_replaces_earlier_one(status):
    write_earlier_recordings()
    binary = build_program("app", [PROGRAMS / "two-builds.c"], *PROBES)
    run_sprofgen("record", "sh", "-c", f'"$0" 100; exit {status}', binary, status=status,
                 check_leaks=False)
    recordings = read_recordings()
    assert recordings.pop("perf.data").startswith(b"PERFILE2")
    assert recordings == {"perf.data.old": b"newer"}
