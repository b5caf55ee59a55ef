# SPDX-License-Identifier: GPL-2.0
"""The same samples give the same profile, for any perf version, encoding and other records."""
from pathlib import Path

import perfdata
from fixtures import (PROBES, RAW_CONTEXTS, build_call_patterns, read_symbols, record_branches,
                      run_llvm_profgen)
from harness import (assert_conversion_fails, assert_overlap, assert_profiles_equal,
                     convert_to_text, make_pipe_wrapper, parametrize)
from perfdata import (COMPRESSED, COMPRESSED2, CPU_CLOCK, RawRecord, Recording, make_tracepoint,
                      replace_fields, u64)

KERNEL_ADDRESS = 0xffffffff81000000
WRONG_PATH, CORRECT_PATH = 1 << 24, 3 << 24


def load_recording(callchains=True):
    return Recording.read(record_branches(build_call_patterns(*PROBES), callchains=callchains))


def assert_matches_reference(data, **options):
    binary = build_call_patterns(*PROBES)
    result = convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS, **options)
    assert_profiles_equal(run_llvm_profgen(binary, record_branches(binary), *RAW_CONTEXTS),
                          result.profile)
    return result


def insert_after_samples(recording, *records):
    """Returns `recording` with `records` inserted after each sample."""
    return recording.with_samples([r for sample in recording.samples for r in (sample, *records)])


def map_branch_stacks(recording, change):
    return recording.with_samples([s.replace(branches=tuple(change(s.branches)))
                                   for s in recording.samples])


parametrize_compression = parametrize("compress",
                                      {"plain": None, "z": COMPRESSED, "compressed2": COMPRESSED2})


@parametrize_compression
def test_file_matches_llvm_profgen(compress):
    assert assert_matches_reference(load_recording().write(compress=compress)).stats[
        "skipped_records"] == 0


@parametrize_compression
def test_pipe_matches_llvm_profgen(compress):
    assert_matches_reference(
        "-", wrapper=make_pipe_wrapper(load_recording().write_pipe(compress=compress)))


def test_saved_pipe_matches_llvm_profgen():
    assert_matches_reference(load_recording().write_pipe())


@parametrize_compression
def test_threads_directory_matches_llvm_profgen(compress):
    recording = load_recording()
    spread = [sample.replace(cpu=index % 3) for index, sample in enumerate(recording.samples)]
    assert_matches_reference(recording.with_samples(spread).write_directory(compress=compress))


def test_recording_without_finished_round_converts():
    binary = build_call_patterns(*PROBES)
    data = record_branches(binary, callchains=False, limit=100)
    assert_profiles_equal(run_llvm_profgen(binary, data), convert_to_text(binary, data).profile)


def test_hardware_index_is_skipped():
    recording = load_recording()
    branch_type = recording.events[0].branch_type | perfdata.BRANCH_HW_INDEX
    assert_matches_reference(recording.with_event(branch_type=branch_type).write())


@parametrize("event",
             {"tracepoint": make_tracepoint("sched:sched_switch", 300), "timer": CPU_CLOCK})
@parametrize("position", {"first": 0, "second": 1})
def test_other_event_with_different_layout_is_dropped(event, position):
    recording = load_recording()
    branch_recording = recording.replace(
        records=replace_fields(recording.records, event=1 - position))
    events = [event, *recording.events] if position == 0 else [*recording.events, event]
    mixed = insert_after_samples(
        branch_recording, recording.samples[0].replace(event=position)).replace(events=events)
    result = assert_matches_reference(mixed.write())
    assert result.dropped["other_event"] == len(recording.samples)
    assert "branches" in result.stats["event"] and result.stats["event"] in result.stderr


def test_hybrid_pmu_events_are_merged():
    recording = load_recording()
    hybrid_events = [recording.events[0].replace(name=f"{pmu}/branches/u", config=index << 32 | 4)
                     for pmu, index in (("cpu_atom", 10), ("cpu_core", 4))]
    samples = [sample.replace(event=n % 2, cpu=n % 2) for n, sample in enumerate(recording.samples)]
    assert_matches_reference(recording.with_samples(samples).replace(events=hybrid_events).write())


@parametrize("size", [112, 144, 176])
def test_other_attr_sizes_are_accepted(size):
    recording = load_recording().replace(attr_size=size)
    assert_matches_reference(recording.write())
    assert_matches_reference("-", wrapper=make_pipe_wrapper(recording.write_pipe()))


@parametrize("kind", {"kernel": 40, "user": 120})
@parametrize("variant", ["file", "z", "pipe"])
def test_unknown_records_are_skipped(kind, variant):
    recording = insert_after_samples(load_recording(), RawRecord(kind, u64(1, 2, 3)))
    if variant == "pipe":
        result = assert_matches_reference("-", wrapper=make_pipe_wrapper(recording.write_pipe()))
    else:
        result = assert_matches_reference(recording.write(compress=COMPRESSED
                                                          if variant == "z" else None))
    assert result.stats["skipped_records"] == len(recording.samples)
    # The Next line has an absolute path, which includes the name of this test.
    assert result.stderr.replace(str(Path.cwd()), "").lower().count("skip") == 1
    assert len(result.stderr.splitlines()) <= 20


@parametrize("samples_per_cookie", {"one-each": 1, "shared": 2})
def test_deferred_callchains_are_joined(samples_per_cookie):
    """The user callchain follows in a separate record, shared by all samples with its cookie."""
    recording, records = load_recording(), []
    for cookie, sample in enumerate(recording.samples, 1):
        records += ([sample.replace(callchain=(perfdata.CONTEXT_USER_DEFERRED, cookie))] *
                    samples_per_cookie)
        records.append(RawRecord(22, u64(cookie, len(sample.callchain) - 1, *sample.callchain[1:])))
    deferred = recording.with_samples(records).with_event(
        flags=perfdata.DEFAULT_ATTR_FLAGS | perfdata.DEFER_CALLCHAIN)
    binary = build_call_patterns(*PROBES)
    plain = recording.with_samples(recording.samples * samples_per_cookie).write("plain.data")
    assert_profiles_equal(
        run_llvm_profgen(binary, plain, *RAW_CONTEXTS),
        convert_to_text(binary, deferred.write(), "--profgen-compat", *RAW_CONTEXTS).profile)


def test_unknown_branch_flag_bits_are_ignored():
    assert_matches_reference(map_branch_stacks(load_recording(), lambda entries: [
        (a, b, flags | 0xfff << 52) for a, b, flags in entries]).write())


def test_samples_without_branches_are_dropped():
    recording = load_recording()
    empty = replace_fields(recording.samples[:5], branches=())
    result = assert_matches_reference(recording.with_samples(empty + recording.samples).write())
    assert result.dropped["no_branch_stack"] == 5


def test_wrong_path_entries_are_skipped():
    def insert_wrong_path_entry(entries):
        good = [(a, b, flags | CORRECT_PATH) for a, b, flags in entries]
        return good[:9] + [(*entries[-1][:2], WRONG_PATH)] + good[9:]

    binary = build_call_patterns(*PROBES)
    assert_profiles_equal(
        convert_to_text(binary, record_branches(binary), *RAW_CONTEXTS).profile, convert_to_text(
            binary, map_branch_stacks(load_recording(), insert_wrong_path_entry).write(),
            *RAW_CONTEXTS).profile)


def test_interrupt_return_entry_is_skipped():
    """With a user branch filter, the kernel entry is not recorded but the return to user is."""
    def insert_interrupt_return(entries):
        return entries[:9] + ((KERNEL_ADDRESS, entries[8][0], 0),) + entries[9:]

    binary = build_call_patterns(*PROBES)
    data = map_branch_stacks(load_recording(callchains=False), insert_interrupt_return).write()
    result = convert_to_text(binary, data)
    assert_profiles_equal(run_llvm_profgen(binary, record_branches(binary, callchains=False)),
                          result.profile)
    assert not result.dropped and len(result.stderr.splitlines()) <= 20


def test_kernel_entry_in_user_branches_matches_llvm_profgen():
    binary = build_call_patterns(*PROBES)
    data = map_branch_stacks(load_recording(callchains=False), lambda entries: (
        entries[:9] + ((KERNEL_ADDRESS, KERNEL_ADDRESS + 64, 0),) + entries[9:])).write()
    assert_profiles_equal(run_llvm_profgen(binary, data), convert_to_text(binary, data).profile)


def test_kernel_sample_uses_user_callchain():
    """The interrupt skidded: the callchain starts in the kernel, but the branches are user code."""
    binary, recording = build_call_patterns(*PROBES), load_recording()
    skidded = [s.replace(ip=KERNEL_ADDRESS, misc=perfdata.MISC_KERNEL, callchain=(
        perfdata.CONTEXT_KERNEL, KERNEL_ADDRESS, KERNEL_ADDRESS + 9) + s.callchain)
               for s in recording.samples]
    expected = convert_to_text(binary, record_branches(binary), *RAW_CONTEXTS).profile
    assert_profiles_equal(expected, convert_to_text(binary, recording.with_samples(skidded).write(),
                                                    *RAW_CONTEXTS).profile)


def test_unmatched_return_invalidates_only_its_range():
    """A return enters main, as after a signal handler or a coroutine switch."""
    binary, recording = build_call_patterns(*PROBES), load_recording()
    text, address = recording.mmaps[0], read_symbols(binary)
    bias = text.start - (address["leaf"] & -4096)
    end = min(a for a in address.values() if a > address["leaf"])
    returns = max(a for s in recording.samples for a, _, _ in s.branches
                  if address["leaf"] <= a - bias < end)
    oldest = (returns, bias + address["main"], 0)
    modified = map_branch_stacks(recording, lambda entries: entries + (oldest,))
    result = convert_to_text(binary, modified.write(), *RAW_CONTEXTS)
    assert not result.dropped and len(result.stderr.splitlines()) <= 20
    assert result.profile_stats["ranges"]["invalid"] > 0
    assert_overlap(convert_to_text(binary, record_branches(binary), *RAW_CONTEXTS).profile,
                   result.profile, 0.99)


def test_call_stack_mode_is_rejected():
    binary, recording = build_call_patterns(*PROBES), load_recording(callchains=False)
    stacks = recording.with_event(branch_type=perfdata.BRANCH_USER | perfdata.BRANCH_CALL_STACK)
    assert_conversion_fails(binary, stacks.write(), stderr_contains=[("call-graph", "call stack")])
    plain = record_branches(binary, callchains=False)
    result = convert_to_text(binary, plain, "-i", stacks.write())
    assert_profiles_equal(run_llvm_profgen(binary, plain), result.profile)
    assert result.dropped == {"call_stack_mode": len(recording.samples)}


@parametrize("variant", ["frequency", "two-inputs"])
@parametrize("callchains", {"flat": False, "contexts": True})
def test_samples_are_weighted_by_period(variant, callchains):
    """Two copies of each half, at 0.5 and 1.5 times the mean period, count as 1 and 3 copies."""
    binary, recording = build_call_patterns(*PROBES), load_recording(callchains)
    a, b = recording.split_samples()
    light, heavy = replace_fields(a * 2, period=1000), replace_fields(b * 2, period=3000)
    unweighted = recording.with_samples(a + b * 3).write("even.data")
    if variant == "frequency":
        data, extra_args = recording.with_samples(light + heavy).with_event(
            flags=perfdata.DEFAULT_ATTR_FLAGS | perfdata.FREQ).write(), []
    else:
        data = recording.with_samples(light).with_event(period=1000).write()
        extra_args = [
            "-i", recording.with_samples(heavy).with_event(period=3000).write("heavy.data")]
    expected = (convert_to_text(binary, unweighted).profile
                if callchains else run_llvm_profgen(binary, unweighted))
    assert_profiles_equal(expected, convert_to_text(binary, data, *extra_args).profile)


def test_period_is_read_from_attr():
    """`perf record -c N` omits the period from the samples."""
    recording = load_recording()
    sample_type = recording.events[0].sample_type & ~perfdata.PERIOD
    binary = build_call_patterns(*PROBES)
    assert_profiles_equal(
        convert_to_text(binary, record_branches(binary)).profile,
        convert_to_text(binary, recording.with_event(sample_type=sample_type).write()).profile)


def test_compat_ignores_periods():
    recording = load_recording()
    varied = [sample.replace(period=1 + n % 7 * 500) for n, sample in enumerate(recording.samples)]
    assert_matches_reference(recording.with_samples(varied).write())


def test_huge_periods_do_not_overflow():
    binary, recording = build_call_patterns(*PROBES), load_recording(callchains=False)
    data = recording.with_samples(replace_fields(recording.samples, period=2**62)).write()
    assert_profiles_equal(run_llvm_profgen(binary, record_branches(binary, callchains=False)),
                          convert_to_text(binary, data).profile)
