# SPDX-License-Identifier: GPL-2.0
"""Recordings without branch stacks. They use the real timer, so the bounds allow for any CPU."""
import json
import struct
from pathlib import Path

import pytest

from commands import find_perf, run_command
from fixtures import (LINES, NO_PIE, PROBES, PROGRAMS, RAW_CONTEXTS, build_program, build_workload,
                      read_symbols, record_branches, run_llvm_profgen)
from harness import (assert_conversion_fails, assert_overlap, assert_profiles_equal,
                     convert_to_text, decode_profile, get_entry_count, parametrize, run_sprofgen,
                     write_profile)
from perfdata import (BRANCH_ANY, BRANCH_STACK, BRANCH_USER, CALLCHAIN, CPU_CLOCK, SAMPLE,
                      Recording, encode_record, split_records, u64)
from profiles import Profile
from timer_workloads import record_timer

NO_FRAME_POINTERS = ("-fomit-frame-pointer", "-momit-leaf-frame-pointer")
HEADER_ATTR = 64


def build_timer_counts(*flags, rounds=20000000, cc="clang"):
    return build_program("timer-counts", [PROGRAMS / "timer-counts.c"], f"-DROUNDS={rounds}",
                         *flags, cc=cc)


def read_as_ip_samples(data):
    """Reads an emulated recording without its branch stacks, as deterministic IP samples."""
    recording = Recording.read(data)
    return recording.replace(
        events=[CPU_CLOCK.replace(sample_type=CPU_CLOCK.sample_type | CALLCHAIN)])


def get_counts_by_callers(profile, function):
    """Returns the body counts of `function` in raw contexts, keyed by its callers from main."""
    counts = {}
    for (path, _, location), count in profile.get_body_counts().items():
        names = [frame.split(":")[0] for frame in path[0].strip("[]").split(" @ ")]
        if names[-1] == function and "main" in names:
            counts.setdefault(tuple(names[names.index("main"):-1]), Profile())[location] += count
    return counts


def assert_caller_ratio(profile, *path):
    totals = {callers: body.total()
              for callers, body in get_counts_by_callers(profile, path[-1]).items()}
    left, right = (totals["main", side, *path[:-1]] for side in ("left", "right"))
    assert left + right > 0.98 * sum(totals.values()), totals
    assert 1.5 < left / right < 6, totals


@parametrize("name, flags, options", {"probes": ("js", PROBES, []), "lines": ("js", LINES, []),
                                      "contexts": ("js", PROBES, ["-g"])})
def test_counts_overlap_branch_stack_counts(name, flags, options):
    binary = build_workload(name, *flags)
    result = convert_to_text(binary, record_timer(binary, 150, options=options))
    expected = run_llvm_profgen(binary, record_branches(binary, 12, callchains=bool(options)))
    assert_overlap(expected.flatten(), result.profile.flatten(), 0.76)
    assert result.profile_stats["contexts"] == bool(options)
    assert "estimated from time" in result.stderr


@parametrize("cc", ["clang", "gcc"])
def test_call_counts_match_entries_and_rare_block_is_nonzero(cc):
    binary = build_timer_counts(cc=cc)
    profile = convert_to_text(binary, record_timer(binary)).profile
    for callee in "leaf", "cases":
        calls = sum(count for (_, kind, location), count in profile.items()
                    if kind == "call" and location.endswith(f" {callee}"))
        assert calls == pytest.approx(profile[(callee,), "head", ""], rel=0.25)
    # Each call of choose calls leaf once, and runs one arm of its if statement.
    body = profile.get_function_counts("choose")
    assert body["3"] + body["5"] == pytest.approx(body["7"], rel=0.02)
    assert body["7"] == pytest.approx(profile[("leaf",), "head", ""], rel=0.25)
    assert (0 < profile.get_function_counts("main")["5"] <
            profile.get_function_counts("main")["3"] / 4)


@parametrize("flags, option", {
    "frame-pointers": ([], "fp"), "leaves-without-frames": (["-momit-leaf-frame-pointer"], "fp"),
    "unwind-tables": (NO_FRAME_POINTERS, "dwarf,512")})
@parametrize("mode", {"probes": PROBES, "lines": ()})
def test_contexts_have_every_caller(mode, flags, option):
    binary = build_timer_counts(*mode, *flags)
    data = record_timer(binary, options=["--call-graph", option])
    assert_caller_ratio(convert_to_text(binary, data, *RAW_CONTEXTS).profile, "choose", "leaf")


def test_branch_weights_and_call_targets_are_context_sensitive():
    binary = build_timer_counts()
    profile = convert_to_text(binary, record_timer(binary, options=["-g"]), *RAW_CONTEXTS).profile
    bodies = get_counts_by_callers(profile, "choose")
    left, right = bodies["main", "left"], bodies["main", "right"]
    assert left["3"] > 10 * left["5"] and right["5"] > 10 * right["3"], bodies
    calls = {location: count for (_, kind, location), count in profile.items() if kind == "call"}
    assert 1.5 < calls["3 left"] / calls["3 right"] < 6, calls


def test_restores_indirect_caller_after_tail_call():
    binary = build_program("tail-then-indirect", [PROGRAMS / "tail-then-indirect.c"], *PROBES)
    profile = convert_to_text(binary, read_as_ip_samples(record_branches(binary)).write(),
                              *RAW_CONTEXTS).profile
    totals = {callers: body.total()
              for callers, body in get_counts_by_callers(profile, "target").items()}
    assert totals["main", "dispatch", "handler"] > 0.98 * sum(totals.values()), totals


def test_stall_does_not_inflate_count():
    """Both blocks retire eight instructions per cycle. One also stalls for 40 cycles."""
    binary = build_program("tail-then-indirect", [PROGRAMS / "tail-then-indirect.c"], *NO_PIE)
    recording, starts = read_as_ip_samples(record_branches(binary)), read_symbols(binary)
    addresses = [starts[name] + 4 + 2 * index for name in ("unstalled", "stalled")
                 for index in range(0, 64, 8)] + [starts["stalled"] + 4 + 2 * 32] * 40
    last = recording.samples[-1]
    data = recording.with_samples(
        [last.replace(ip=ip, callchain=[ip]) for ip in addresses] * 100).write()
    profile = convert_to_text(binary, data, "--ignore-stack-samples").profile
    assert (0.8 < profile.get_function_counts("stalled")["2"] /
            profile.get_function_counts("unstalled")["2"] < 2)


def find_function_range(binary, function):
    addresses = read_symbols(binary)
    start = addresses[function]
    return range(start, min(address for address in addresses.values() if address > start))


def add_branch_stacks(data, get_stack):
    """Adds branch stacks to a real pipe recording.

    get_stack(ip) returns the entries of a sample, or a false value to drop the sample.
    """
    out = [data[:16]]
    for kind, record in split_records(data[16:]):
        body = bytearray(record[8:])
        if kind == HEADER_ATTR and struct.unpack_from("<IIQ", body)[::2] == (1, 0):
            (fields,) = struct.unpack_from("<Q", body, 24)
            struct.pack_into("<Q", body, 24, fields | BRANCH_STACK)
            struct.pack_into("<Q", body, 72, BRANCH_USER | BRANCH_ANY)
        elif kind == SAMPLE:
            # The callchain follows IP, TID, TIME, ADDR, ID, CPU, PERIOD and STREAM_ID.
            offset = 8 * (fields & 0x3cf).bit_count()
            offset += 8 + 8 * struct.unpack_from("<Q", body, offset)[0]
            if not (stack := get_stack(struct.unpack_from("<Q", body)[0])):
                continue
            body[offset:offset] = u64(len(stack), *(word for entry in stack for word in entry))
        out.append(encode_record(kind, bytes(body), struct.unpack_from("<H", record, 4)[0]))
    return b"".join(out)


def test_dwarf_unwinding_gives_contexts_to_branch_stacks():
    binary = build_timer_counts(*NO_FRAME_POINTERS, *NO_PIE, *PROBES)
    leaf, choose = (find_function_range(binary, name) for name in ("leaf", "choose"))
    # Every sample gets the same stack: a jump within choose, then its call of leaf.
    branch_stack = next(
        sample.branches[:2]
        for sample in Recording.read(record_branches(binary, limit=400, period=1009)).samples[::-1]
        if sample.branches[0][1] == leaf.start and sample.branches[1][0] in choose)
    with open("real.data", "w") as file:
        run_command(find_perf(), "record", "-e", "cpu-clock:u", "-c", 50000, "--call-graph",
                    "dwarf,512", "-o", "-", binary, stdout=file, check_leaks=False)
    Path("both.data").write_bytes(add_branch_stacks(Path("real.data").read_bytes(),
                                                    lambda ip: ip in leaf and branch_stack))
    # perf leaks its PMU list when a pipe recording supplies another.
    result = convert_to_text(binary, "both.data", *RAW_CONTEXTS, check_leaks=False)
    assert "estimated" not in result.stderr
    assert_caller_ratio(result.profile, "choose")


@parametrize("flags", {"probes": PROBES, "lines": LINES})
def test_profile_is_independent_of_input_order(flags):
    binary = build_workload("js", *flags)
    recording = read_as_ip_samples(record_branches(binary))
    samples = [sample.replace(period=1000 + index % 7) for index, sample in
               enumerate(recording.samples)]
    forwards = recording.with_samples(samples).write("forwards.data")
    odd = recording.with_samples(samples[1::2][::-1]).write("odd.data")
    even = recording.with_samples(samples[::2][::-1]).write("even.data")
    run_sprofgen("aggregate", "-i", even, "-o", "even.agg")
    expected = write_profile(binary, forwards, "-j1").read_bytes()
    assert write_profile(binary, odd, "-i", "even.agg").read_bytes() == expected
    assert write_profile(binary, "even.agg", "-i", odd).read_bytes() == expected


def test_clang_reads_profile():
    binary = build_timer_counts(*PROBES)
    data = record_timer(binary)
    path = write_profile(binary, data)
    assert_profiles_equal(convert_to_text(binary, data).profile.get_body_counts(),
                          decode_profile(path).get_body_counts())
    ir = run_command("clang-22", "-O2", "-g", *PROBES, "-DROUNDS=20000000",
                     f"-fprofile-sample-use={path}", "-Werror", "-S", "-emit-llvm", "-o", "-",
                     PROGRAMS / "timer-counts.c").stdout
    assert get_entry_count(ir, "leaf") > 1000


def test_few_samples_convert_with_note():
    binary = build_timer_counts(rounds=20000)
    recording = read_as_ip_samples(record_branches(binary))
    result = convert_to_text(binary, recording.with_samples(recording.samples[-500:-495]).write())
    assert result.used == 5 and "record for longer" in result.stderr


def test_mixed_sample_kinds_are_rejected():
    binary = build_timer_counts(rounds=20000)
    data = record_branches(binary)
    assert_conversion_fails(binary, data, "-i", read_as_ip_samples(data).write(),
                            stderr_contains=["no common scale", "merge"])


@parametrize("cc, flags",
             {"clang": ("clang", []), "clang-absolute": ("clang", NO_PIE), "gcc": ("gcc", []),
              "gcc-absolute": ("gcc", NO_PIE), "arm64": ("clang", ["--target=aarch64-linux-gnu"])})
def test_jump_table_lists_unexecuted_cases(cc, flags):
    binary = build_timer_counts(*flags, rounds=20000, cc=cc)
    report_json = run_sprofgen("branches", "--json", "-i", record_branches(binary), "--binary",
                               binary).stdout
    (switch,) = [branch for branch in json.loads(report_json)["branches"]
                 if branch["function"] == "cases" and branch["kind"] == "switch"]
    assert len(switch["weights"]) == 16 and sum(map(bool, switch["weights"])) == 4
