# SPDX-License-Identifier: GPL-2.0
"""Errors and notes name the true cause."""
from commands import run_command
from fixtures import LINES, PROBES, build_call_patterns, record_branches
from harness import (assert_conversion_fails, convert_to_text, make_pipe_wrapper, parametrize,
                     write_profile)
from perfdata import CALLCHAIN, CPU_CLOCK, Recording


@parametrize("options, description", {
    "extbinary": ([], "sample profile (extbinary)"),
    "text": (["--format=text"], "sample profile (text)"),
    "gcc": (["--format=gcc"], "sample profile (gcc)"),
    "bolt": (["--format=bolt"], "profile for BOLT"),
    "unsymbolized": (["--skip-symbolization"], "--unsymbolized-profile"),
    "flat-unsymbolized": (["--skip-symbolization", "--ignore-stack-samples"],
                          "--unsymbolized-profile"),
})
def test_profile_as_recording_is_named(options, description):
    binary = build_call_patterns(*LINES)
    profile = write_profile(binary, record_branches(binary), *options)
    assert_conversion_fails(binary, profile, stderr_contains=[profile, description])
    assert_conversion_fails(binary, "-", wrapper=make_pipe_wrapper(profile),
                            stderr_contains=["standard input", description])


def test_binary_as_recording_is_named():
    assert_conversion_fails(None, build_call_patterns(*PROBES),
                            stderr_contains=["ELF file", "--binary"])


def test_stripped_probes_are_named():
    binary = build_call_patterns(*PROBES)
    run_command("strip", binary, "-o", "stripped")
    recording = Recording.read(record_branches(binary)).with_renamed_file(binary, "/absent/app")
    assert_conversion_fails("stripped", recording.write(),
                            stderr_contains=["is stripped", "--debug-binary"])


@parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_missing_frame_pointers_are_named(flag):
    binary = build_call_patterns(*PROBES, flag)
    recording = Recording.read(record_branches(binary))
    timer = CPU_CLOCK.replace(sample_type=CPU_CLOCK.sample_type | CALLCHAIN)
    samples = [sample.replace(callchain=sample.callchain[:2]) for sample in recording.samples]
    data = recording.with_samples(samples).replace(events=[timer]).write()
    notes = "\n".join(convert_to_text(binary, data).profile_stats["notes"])
    assert ("no frame pointers" in notes) == (flag == "-fomit-frame-pointer")
