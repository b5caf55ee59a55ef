# SPDX-License-Identifier: GPL-2.0
"""Sample filters, event selection and multiple inputs."""
from fixtures import PROBES, build_call_patterns, record_branches, run_llvm_profgen
from harness import (assert_conversion_fails, assert_profiles_equal, convert_to_text, parametrize,
                     write_profile)
from perfdata import (PID, Comm, Fork, Recording, get_timestamp, make_tracepoint, offset_addresses,
                      replace_fields)


def load_recording(callchains=False):
    binary = build_call_patterns(*PROBES)
    recording = Recording.read(record_branches(binary, callchains=callchains))
    return binary, recording, *recording.split_samples()


def assert_selects_samples(samples, data, *options):
    binary, recording, _, _ = load_recording()
    result = convert_to_text(binary, data, *options)
    assert_profiles_equal(
        run_llvm_profgen(binary, recording.with_samples(samples).write("part.data")),
        result.profile)
    assert result.used == len(samples)
    return result


@parametrize("option",
             ["--pid=7", "--pid=7,9", "--tid=7", "--comms=worker", "--cpu=3", "--cpu=2-5"])
def test_process_filter_selects_samples(option):
    _, recording, a, b = load_recording()
    worker = [Fork(PID, pid=7), Comm("worker", False, pid=7)] + replace_fields(b, pid=7, cpu=3)
    result = assert_selects_samples(b, recording.with_samples(a + worker).write(), option)
    assert result.dropped == {"filtered": len(a)}


def test_tid_and_pid_filters_select_threads():
    _, recording, a, b = load_recording()
    data = recording.with_samples(a + [Fork(PID, tid=7)] + replace_fields(b, tid=7)).write()
    assert_selects_samples(b, data, "--tid=7")
    assert_selects_samples(a + b, data, f"--pid={PID}")


def test_comm_filter_follows_rename():
    _, recording, a, b = load_recording()
    data = recording.with_samples(a + [Comm("serving", False)] + b).write()
    assert_selects_samples(a, data, "--comms=guest")
    assert_selects_samples(b, data, "--comms=serving")


def test_time_filter_selects_interval():
    _, recording, a, b = load_recording()
    data = recording.with_samples(a + b).write()
    middle = f"{(get_timestamp(len(recording.sideband) + len(a)) - 500) / 1e9:.9f}"
    assert assert_selects_samples(a, data, f"--time=,{middle}").dropped == {"filtered": len(b)}
    assert_selects_samples(b, data, f"--time={middle},")


def test_switch_events_select_intervals():
    _, recording, a, b = load_recording()
    events = recording.events + [make_tracepoint("app:start", 300),
                                 make_tracepoint("app:stop", 301)]
    on, off = [a[0].replace(event=1)], [a[0].replace(event=2)]
    data = recording.with_samples(a[:9] + on + b[:99] + off + a[9:] + on + b[99:]).replace(
        events=events).write()
    result = assert_selects_samples(b, data, "--switch-on", "app:start", "--switch-off", "app:stop")
    assert result.dropped["filtered"] >= len(a)
    assert_selects_samples(a[:9] + b[:99], data, "--switch-off", "app:stop")
    assert_conversion_fails(None, data, "--switch-on", "app:absent", stderr_contains=["app:absent"])


def test_event_option_selects_event():
    _, recording, a, b = load_recording()
    events = recording.events + [recording.events[0].replace(name="cycles:u", config=0)]
    data = recording.with_samples(a + replace_fields(b, event=1)).replace(events=events).write()
    default = assert_selects_samples(a, data)
    assert default.stats["event"] == "branches:u" and "branches:u" in default.stderr
    explicit = assert_selects_samples(b, data, "--event", "cycles:u")
    assert (explicit.stats["event"], explicit.dropped) == ("cycles:u", {"other_event": len(a)})
    assert_conversion_fails(None, data, "--event", "absent",
                            stderr_contains=["absent", "branches:u", "cycles:u"])


def test_filter_without_matches_is_rejected():
    binary = build_call_patterns(*PROBES)
    assert_conversion_fails(binary, record_branches(binary), "--pid=7", stderr_contains=["filter"])


@parametrize("options",
             {"preinlined": (), "trimmed": ("--csspgo-preinliner=0", "--trim-cold-profile")})
def test_inputs_are_merged_before_preinlining_and_trimming(options):
    binary, recording, a, b = load_recording(callchains=True)
    expected = write_profile(binary, recording.with_samples(a + b).write(), *options).read_bytes()
    first = recording.with_samples(a).write("a.data")
    second = recording.replace(records=offset_addresses(recording.sideband + b, 1 << 32)).write(
        "b.data")
    assert write_profile(binary, first, "-i", second, *options).read_bytes() == expected
    assert write_profile(binary, second, "-i", first, *options).read_bytes() == expected
    result = convert_to_text(binary, first, "-i", second)
    assert (result.stats["inputs"], result.used) == ([str(first), str(second)], len(a + b))


def test_each_dropped_sample_has_one_reason():
    binary, recording, a, b = load_recording()
    events = recording.events + [make_tracepoint("app:tick", 300)]
    samples = (a + replace_fields(b[:3], branches=()) + replace_fields(b[:5], event=1) +
               replace_fields(b[:7], cpu=1) + offset_addresses(b[:11], 1 << 32))
    result = assert_selects_samples(
        a, recording.with_samples(samples).replace(events=events).write(), "--cpu=0")
    assert result.dropped == {"no_branch_stack": 3, "other_event": 5, "filtered": 7,
                              "other_binary": 11}
    assert result.stats["samples"]["total"] == len(samples)
