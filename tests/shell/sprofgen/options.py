# SPDX-License-Identifier: GPL-2.0
"""Command-line parsing, the summary and the statistics."""
import os
import pty
import shutil
import subprocess
from pathlib import Path

from commands import find_perf
from fixtures import PROBES, build_call_patterns, read_build_id, record_branches, run_llvm_profgen
from harness import (assert_profiles_equal, convert_to_text, decode_profile, make_isolated_env,
                     parametrize, run_sprofgen, write_profile)
from perfdata import Recording


def convert_to_bytes(*options):
    binary = build_call_patterns(*PROBES)
    return write_profile(binary, record_branches(binary), *options).read_bytes()


@parametrize("name", ["csspgo-preinliner", "gen-cs-nested-profile", "infer-missing-frames",
                      "use-md5", "ignore-stack-samples", "populate-profile-symbol-list",
                      "use-dwarf-correlation", "profgen-compat", "compress-all-sections"])
def test_boolean_option_spellings_are_equivalent(name):
    on = {convert_to_bytes(f"--{name}{value}") for value in ("", "=1", "=true")}
    off = {convert_to_bytes(argument)
           for argument in (f"--{name}=0", f"--{name}=false", f"--no-{name}")}
    assert len(on) == len(off) == 1 and on != off
    assert convert_to_bytes() in on | off


def test_llvm_profgen_command_line_is_accepted():
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary, callchains=False)
    run_sprofgen(f"--perfdata={data}", f"--binary={binary}", "--format=text", "--output=out.txt")
    assert_profiles_equal(run_llvm_profgen(binary, data), decode_profile("out.txt"))


def test_defaults_read_perf_data_and_write_extbinary():
    binary = build_call_patterns(*PROBES)
    shutil.copy(record_branches(binary, callchains=False), "perf.data")
    process = run_sprofgen()
    assert process.stdout == ""
    assert (Path("call-patterns.prof").read_bytes() ==
            write_profile(binary, "perf.data", "--format=extbinary").read_bytes())
    assert_profiles_equal(run_llvm_profgen(binary, "perf.data"),
                          decode_profile("call-patterns.prof"))


@parametrize("argument", ["--no-such-option", "--format=jpeg", "--use-md5=perhaps", "--jobs=many",
                          "--csprof-max-context-depth=deep", "--binary", "no-such-subcommand"])
def test_invalid_argument_is_usage_error(argument):
    assert run_sprofgen(argument, status=129).stderr
    assert not os.listdir()


def test_help_lists_main_options():
    process = run_sprofgen("-h", status=129)
    for option in "--binary", "--output", "--format", "--all", "--profgen-compat":
        assert option in process.stdout + process.stderr


def test_summary_has_counts_and_next_command():
    binary = build_call_patterns(*PROBES)
    result = convert_to_text(binary, record_branches(binary), "--profgen-compat")
    summary = result.stderr.replace(",", "")
    for fragment in (binary.name, "probe", result.used, result.dropped["prolog_epilog"], "prolog",
                     "-fprofile-sample-use=", "actual.txt", "-fpseudo-probe-for-profiling"):
        assert str(fragment) in summary
    assert len(summary.splitlines()) <= 20 and "\r" not in summary and "\033" not in summary


def test_stats_json_has_expected_values():
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary, callchains=False)
    result = convert_to_text(binary, data)
    stats, profile_stats, count = (result.stats, result.profile_stats,
                                   len(Recording.read(data).samples))
    assert stats["inputs"] == [str(data)] and "branches" in stats["event"]
    assert stats["samples"] == {"total": count, "used": count, "dropped": {}}
    assert stats["skipped_records"] == 0
    assert stats["stages"] and all(s["stage"] and s["seconds"] >= 0 for s in stats["stages"])
    assert (profile_stats["binary"], profile_stats["build_id"]) == (str(binary),
                                                                    read_build_id(binary))
    assert ((profile_stats["output"], profile_stats["format"], profile_stats["samples"]) ==
            ("actual.txt", "text", count))
    assert profile_stats["functions"] == len(run_llvm_profgen(binary, data).get_roots())
    # 32 branches give 31 ranges; the first sample of a run may have fewer.
    assert (0 < profile_stats["ranges"]["counted"] <= 31 * count and
            profile_stats["ranges"]["invalid"] == 0)


def test_low_density_is_reported():
    binary = build_call_patterns(*PROBES)
    dense = convert_to_text(binary, record_branches(binary, callchains=False))
    sparse = convert_to_text(binary, record_branches(binary, callchains=False, limit=5))
    assert sparse.profile_stats["density"] < 50 < dense.profile_stats["density"]
    assert "density" in sparse.stderr.lower()
    assert len(sparse.stderr.splitlines()) > len(dense.stderr.splitlines())


def test_quiet_and_verbose_control_stderr():
    binary = build_call_patterns(*PROBES)
    assert convert_to_text(binary, record_branches(binary), "-q").stderr == ""
    verbose = convert_to_text(binary, record_branches(binary), "-v")
    assert all(stage["stage"] in verbose.stderr for stage in verbose.stats["stages"])


def test_progress_is_shown_on_terminal():
    binary = build_call_patterns(*PROBES)
    recording = Recording.read(record_branches(binary))
    data = recording.with_samples(recording.samples * 10).write()
    master, terminal = pty.openpty()
    output = b""
    with subprocess.Popen([find_perf(), "sprofgen", "-i", data, "--binary", binary],
                          stdout=terminal, stderr=terminal,
                          env={**os.environ, **make_isolated_env(), "TERM": "xterm"}) as child:
        os.close(terminal)
        try:
            while chunk := os.read(master, 4096):
                output += chunk
        except OSError:  # EIO: the child closed the terminal
            pass
    assert child.returncode == 0, output
    assert b"%" in output and b"\r" in output.replace(b"\r\n", b""), output


def test_special_characters_in_file_names_are_preserved():
    binary = build_call_patterns(*PROBES)
    name = "a \"b\" $(c) %s\\ é"
    data = Recording.read(record_branches(binary, callchains=False)).with_renamed_file(
        binary, Path(name).absolute())
    shutil.copy(binary, name)
    result = convert_to_text(None, data.write(name + ".data"))
    assert_profiles_equal(run_llvm_profgen(binary, record_branches(binary, callchains=False)),
                          result.profile)
    assert Path(result.profile_stats["binary"]).name == name
    assert Path(result.stats["inputs"][0]).name == name + ".data"
