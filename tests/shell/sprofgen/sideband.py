# SPDX-License-Identifier: GPL-2.0
"""The default event, throttling, read errors, and recordings with many processes or mappings."""
import os
import random
import re
from pathlib import Path

from commands import find_perf, measure_peak_memory
from fixtures import PROBES, build_call_patterns, record_branches
from harness import (assert_conversion_fails, assert_profiles_equal, convert_to_text,
                     make_isolated_env, parametrize)
from perfdata import (CPU_CLOCK, PID, TYPE_HARDWARE, Exit, Fork, Mmap, RawRecord, Recording,
                      replace_fields, u64)

THROTTLE, TYPE_HW_CACHE, TYPE_RAW = 5, 3, 4
NON_EXECUTION_EVENTS = {
    "page-faults": CPU_CLOCK.replace(name="page-faults:u", config=2),
    "context-switches": CPU_CLOCK.replace(name="cs", config=3),
    "cache-misses": CPU_CLOCK.replace(name="cache-misses:u", type=TYPE_HARDWARE, config=3),
    "branch-misses": CPU_CLOCK.replace(name="branch-misses:u", type=TYPE_HARDWARE, config=5),
    "cache-loads": CPU_CLOCK.replace(name="LLC-loads", type=TYPE_HW_CACHE, config=2),
    "stalls": CPU_CLOCK.replace(name="cycle_activity.stalls_total", type=TYPE_RAW, config=0x4a3),
}


def load_recording():
    binary = build_call_patterns(*PROBES)
    return binary, Recording.read(record_branches(binary, callchains=False))


@parametrize("event", NON_EXECUTION_EVENTS)
def test_default_event_samples_execution(event):
    binary, recording = load_recording()
    first, second = recording.split_samples()
    data = recording.replace(events=[event, CPU_CLOCK]).with_samples(
        first + replace_fields(second, event=1)).write()
    assert re.search(r"Event: +cpu-clock$", convert_to_text(binary, data).stderr, re.M)

    data = recording.replace(events=[event]).write()
    assert_conversion_fails(binary, data, stderr_contains=["samples execution", "--event"])
    assert convert_to_text(binary, data, "--event", event.name).used


def test_throttling_is_reported():
    binary, recording = load_recording()
    assert "throttled" not in convert_to_text(binary, recording.write()).stderr
    throttles = [RawRecord(THROTTLE, u64(0, 1, 1))] * 3
    data = recording.replace(records=recording.records + throttles).write()
    assert "throttled sampling 3 times" in convert_to_text(binary, data).stderr


@parametrize("change, cause", {
    "empty": (lambda data: b"", "is empty"),
    "text": (lambda data: b"text\n" * 99, "neither a perf recording"),
    "short-header": (lambda data: data[:50], "is truncated"),
    "short-data": (lambda data: data[:5000], "is truncated"),
    "bad-header": (lambda data: data[:16] + u64(3) + data[24:], "corrupt header"),
})
def test_read_error_names_its_cause(change, cause):
    binary, recording = load_recording()
    data = recording.write()
    data.write_bytes(change(data.read_bytes()))
    assert_conversion_fails(binary, data, "-q", stderr_contains=[cause])


def test_file_on_standard_input_converts():
    binary, recording = load_recording()
    with recording.write().open("rb") as file:
        assert_profiles_equal(convert_to_text(binary, file.name).profile,
                              convert_to_text(binary, "-", stdin=file).profile)


def make_library_mmaps(count):
    return [Mmap(0x7e0000000000 + index * 0x10000, 0x1000, 0x1000, f"/missing/lib{index % 200}.so")
            for index in range(count)]


def test_exited_children_need_little_memory():
    binary, recording = load_recording()
    samples = recording.samples
    # AddressSanitizer's quarantine would retain freed memory.
    env = {**make_isolated_env(),
           "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}
    peaks_kib = {}
    for child_count in 5_000, 15_000:
        records = recording.sideband + make_library_mmaps(200)
        for pid in range(10_000, 10_000 + child_count):
            records += [Fork(PID, pid=pid), samples[pid % 500].replace(pid=pid), Exit(PID, pid=pid)]
        peaks_kib[child_count] = measure_peak_memory(
            find_perf(), "sprofgen", "-j1", "-i", recording.replace(records=records).write(),
            "--stats-json", "stats.json", env=env)
        assert f'"used":{child_count}' in Path("stats.json").read_text().replace(" ", "")
    assert peaks_kib[15_000] - peaks_kib[5_000] < 10_000 * 0.5, peaks_kib


def test_mappings_in_random_order_keep_profile():
    """Libraries cover the program and each other in parts, and the program is mapped again."""
    binary, recording = load_recording()
    generator = random.Random(1)
    libraries = make_library_mmaps(3000)
    for start in [mmap.start for mmap in recording.mmaps + libraries[::10]]:
        libraries += [Mmap(start + generator.randrange(-4096, 4096), generator.randrange(1, 8192),
                           0, "/missing/overlap.so") for _ in range(3)]
    generator.shuffle(libraries)
    first, second = recording.split_samples()
    expected = convert_to_text(binary, recording.with_samples(first + second).write()).profile
    data = recording.with_samples(first + libraries + recording.mmaps + second).write()
    assert_profiles_equal(expected, convert_to_text(binary, data).profile)
