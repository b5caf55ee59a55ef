# SPDX-License-Identifier: GPL-2.0
"""Input that cannot give a complete profile exits 1, names the cause and keeps existing output."""
import shutil
from pathlib import Path

from commands import run_command
from fixtures import LINES, PROBES, build_call_patterns, record_branches
from harness import (assert_conversion_fails, make_input_args, make_pipe_wrapper, parametrize,
                     run_sprofgen)
from perfdata import COMPRESSED, Recording, offset_addresses, u64


def load_recording(*flags):
    binary = build_call_patterns(*flags or PROBES)
    return binary, Recording.read(record_branches(binary))


def truncate_file(path, size):
    path.write_bytes(path.read_bytes()[:size])
    return path


def test_binary_without_debug_info_is_rejected():
    binary, recording = load_recording("-g0")
    assert_conversion_fails(binary, recording.write(),
                            stderr_contains=["call-patterns", "debug", "-g"])


def test_recording_without_samples_is_rejected():
    binary, recording = load_recording()
    assert_conversion_fails(binary, recording.with_samples([]).write(), stderr_contains=["sample"])


def test_binary_without_samples_is_rejected():
    binary, recording = load_recording()
    data = recording.with_samples(offset_addresses(recording.samples, 1 << 32)).write()
    assert_conversion_fails(binary, data, stderr_contains=["call-patterns", "sample"])


def test_unrecorded_binary_is_rejected():
    binary, recording = load_recording()
    shutil.copy(build_call_patterns("-O1"), "unrecorded")
    assert_conversion_fails("unrecorded", recording.write(), stderr_contains=["unrecorded"])


def test_missing_files_are_reported():
    binary, recording = load_recording()
    assert_conversion_fails(binary, "absent.data", stderr_contains=["absent.data"])
    assert_conversion_fails(binary, recording.write(), "-i", "absent.data",
                            stderr_contains=["absent.data"])
    assert_conversion_fails("absent", recording.write(), stderr_contains=["absent"])
    assert_conversion_fails(None, recording.with_renamed_file(binary, "/missing/app").write(),
                            stderr_contains=["/missing/app", "--binary"])


@parametrize("content", {"empty": "", "text": "not a recording\n" * 20})
def test_non_perf_data_input_is_rejected(content):
    Path("bad.data").write_text(content)
    assert_conversion_fails(build_call_patterns(*PROBES), "bad.data", stderr_contains=["bad.data"])


@parametrize("size", {"in-header": 50, "in-attr": 200, "in-data": 500_003, "in-features": -40})
def test_truncated_recording_is_rejected(size):
    binary, recording = load_recording()
    assert_conversion_fails(binary, truncate_file(recording.write(), size),
                            stderr_contains=["edited.data"])


def test_truncated_compressed_recording_is_rejected():
    binary, recording = load_recording()
    data = recording.write(compress=COMPRESSED)
    assert_conversion_fails(binary, truncate_file(data, data.stat().st_size // 2),
                            stderr_contains=["edited.data"])


def test_truncated_pipe_is_rejected():
    binary, recording = load_recording()
    assert_conversion_fails(
        binary, "-", wrapper=make_pipe_wrapper(truncate_file(recording.write_pipe(), 500_003)),
        stderr_contains=[("cut", "truncated", "unexpected end")])


def test_unfinished_recording_is_rejected():
    """A perf record that was killed has not yet written the size of the data."""
    binary, recording = load_recording()
    data = truncate_file(recording.write(), 500_000)
    with data.open("r+b") as file:
        file.seek(48)
        file.write(u64(0))
    assert_conversion_fails(binary, data,
                            stderr_contains=["edited.data", ("finish", "terminated", "killed")])


def test_oversized_branch_count_is_rejected():
    binary, recording = load_recording()
    data, last = recording.write(), recording.samples[-1].branches
    before, _, after = data.read_bytes().rpartition(u64(len(last), *last[0]))
    data.write_bytes(before + u64(1 << 40, *last[0]) + after)
    assert_conversion_fails(binary, data, stderr_contains=["edited.data"])


@parametrize("flags", {"probes": PROBES, "lines": LINES})
@parametrize("fraction", [0, 0.01, 0.5, 0.99])
def test_truncated_binary_is_rejected(flags, fraction):
    binary, recording = load_recording(*flags)
    copy = Path(shutil.copy(binary, "truncated-binary")).absolute()
    truncate_file(copy, int(copy.stat().st_size * fraction))
    assert_conversion_fails(copy, recording.with_renamed_file(binary, copy).write(),
                            stderr_contains=["truncated-binary"])


@parametrize("section", [".pseudo_probe", ".pseudo_probe_desc"])
def test_truncated_probe_section_is_rejected(section):
    binary, recording = load_recording()
    run_command("llvm-objcopy-22", f"--dump-section={section}=content", binary, "unused")
    truncate_file(Path("content"), -3)
    run_command("llvm-objcopy-22", f"--update-section={section}=content", binary,
                "truncated-binary")
    assert_conversion_fails("truncated-binary", recording.write(),
                            stderr_contains=["truncated-binary", "probe"])


@parametrize("output_format", ["text", "extbinary"])
def test_write_error_keeps_existing_output(output_format):
    """A limit on the size of files makes a write fail part way, as a full disk does."""
    binary = build_call_patterns(*PROBES)
    size_limit_wrapper = "sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh"
    assert_conversion_fails(binary, record_branches(binary),
                            f"--format={output_format}", wrapper=size_limit_wrapper,
                            stderr_contains=["existing.prof", "too large"])


def test_write_error_on_stdout_is_reported():
    binary = build_call_patterns(*PROBES)
    with open("/dev/full", "wb") as full:
        process = run_sprofgen(*make_input_args(binary, record_branches(binary)), "-o", "-",
                               stdout=full, status=1)
    assert "space" in process.stderr


def test_missing_output_directory_is_reported():
    binary = build_call_patterns(*PROBES)
    assert "absent/out" in run_sprofgen(*make_input_args(binary, record_branches(binary)),
                                        "-o", "absent/out", status=1).stderr


@parametrize("input_name", ["edited.data", "call-patterns"])
def test_output_never_overwrites_input(input_name):
    binary, recording = load_recording()
    arguments = make_input_args(shutil.copy(binary, "call-patterns"), recording.write())
    before = Path(input_name).read_bytes()
    process = run_sprofgen(*arguments, "-o", input_name, status=None)
    assert process.returncode in (1, 129) and input_name in process.stderr
    assert Path(input_name).read_bytes() == before
