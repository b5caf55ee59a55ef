# SPDX-License-Identifier: GPL-2.0
"""Output is independent of the thread count, and peak memory of the recording's length."""
import os

from commands import find_perf, measure_peak_memory
from fixtures import (LINES, PROBES, RAW_CONTEXTS, build_call_patterns, build_workload,
                      record_branches, run_llvm_profgen)
from harness import (assert_profiles_equal, make_input_args, make_isolated_env, make_pipe_wrapper,
                     parametrize, write_profile)
from perfdata import COMPRESSED, Recording
from profiles import Profile


@parametrize("name, flags, callchains, options", {
    "preinlined": ("service", PROBES, True, ()),
    "preinlined-c++": ("json", PROBES, True, ("--format=text",)),
    "unnested": ("service", PROBES, True, RAW_CONTEXTS),
    "merged": ("json", PROBES, True, ("--csspgo-preinliner=0",)),
    "flat": ("json", PROBES, False, ()),
    "lines": ("json", LINES, False, ()),
    "line-contexts": ("service", LINES, True, ()),
})
def test_output_is_independent_of_job_count(name, flags, callchains, options):
    binary = build_workload(name, *flags)
    data = record_branches(binary, callchains=callchains, period=53)
    jobs = ["-j1"], ["-j1"], ["-j2"], ["-j3"], ["--jobs=16"], []
    assert len({write_profile(binary, data, *options, *j).read_bytes() for j in jobs}) == 1


@parametrize("encoding", ["plain", "z", "pipe"])
def test_peak_memory_is_independent_of_recording_length(encoding):
    binary = build_call_patterns(*PROBES)
    recording = Recording.read(record_branches(binary, limit=1000))
    once = run_llvm_profgen(binary, recording.write(), *RAW_CONTEXTS)
    # AddressSanitizer's quarantine would retain freed memory.
    env = {**make_isolated_env(),
           "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}
    peaks = []
    for repeat_count in 1, 10, 100:
        longer = recording.with_samples(recording.samples * repeat_count)
        data = longer.write_pipe() if encoding == "pipe" else longer.write(
            compress=COMPRESSED if encoding == "z" else None)
        peaks.append(measure_peak_memory(
            *make_pipe_wrapper(data) * (encoding == "pipe"), find_perf(),
            "sprofgen", *make_input_args(binary, "-" if encoding == "pipe" else data), "-o", "out",
            "--format=text", "--profgen-compat", *RAW_CONTEXTS, env=env))
        data.unlink()
        assert_profiles_equal(
            Profile({key: count * repeat_count for key, count in once.get_body_counts().items()}),
            Profile.read("out").get_body_counts())
    assert peaks[1] <= 1.2 * peaks[0] and peaks[2] <= 1.2 * peaks[1], f"{peaks} KiB"
