# SPDX-License-Identifier: GPL-2.0
"""The aggregate file format: version 1 compatibility, newer versions and corrupt files."""
import random
import struct
from pathlib import Path

from aggfile import (BINARY, CONTEXTS, CONTEXT_COUNTS, RANGES, TOTALS, Reader, edit_aggregate,
                     encode_file, encode_numbers, encode_sections, encode_table, read_binaries,
                     read_body, split_sections, write_aggregate)
from commands import LIB, run_command
from fixtures import LINES, PROBES, PROGRAMS, build_call_patterns, record_branches
from harness import assert_conversion_fails, parametrize, read_stats, run_sprofgen, write_profile

# Never regenerate this file: it represents users' stored aggregates. It records 100 iterations of
# fixed.s under the emulator, one sample per branch, as four binaries under /usr/bin:
#   fixed   build-id 1111..., period 2, with callchains; the loop's branch mispredicted,
#           and 5 samples of branch-misses, of period 3, at that branch
#   bare    the same without a build-id, callchains or mispredictions
#   timed   build-id 2222..., 6 samples of cpu-clock, of period 1000, at the start of inner
#   absent  4 samples, binary unavailable
VERSION_1_FILE = LIB / "version-1.agg"

# A sample has two branches and one range, so each branch but the first and last is in two samples.
FIXED_COUNTS = """\
[]
  2
  7-7:99
  c-e:99
  2
  7->19:199
  e->7:198
[0x7]
  2
  19-1d:100
  22-23:100
  2
  1d->24:200
  23->c:199
[0x7 @ 0x1d]
  1
  24-29:100
  1
  29->22:200
"""
BARE_COUNTS = """\
5
7-7:99
c-e:99
19-1d:100
22-23:100
24-29:100
5
7->19:199
e->7:198
1d->24:200
23->c:199
29->22:200
"""


def build_fixed(build_id):
    run_command("clang-22", PROGRAMS / "fixed.s", "-nostdlib", "-static", "-fuse-ld=lld",
                "-Wl,-z,separate-code", f"-Wl,--build-id={build_id}", "-o", "fixed")
    return "fixed"


@parametrize("build_id, expected", {"build-id": ("0x" + "11" * 20, FIXED_COUNTS),
                                    "code-hash": ("none", BARE_COUNTS)})
def test_version_1_converts(build_id, expected):
    path = write_profile(build_fixed(build_id), VERSION_1_FILE, "--skip-symbolization",
                         "--stats-json=stats.json")
    assert path.read_text() == expected
    assert read_stats()["samples"] == {
        "total": 1011, "used": 498, "dropped": {"other_event": 5, "other_binary": 508}}
    assert read_stats()["event"] == "branches:u, cpu-clock"


def test_version_1_merges():
    merged = read_binaries(write_aggregate(VERSION_1_FILE, VERSION_1_FILE))
    assert merged.keys() == {"fixed", "bare", "timed", "absent"}
    assert merged["fixed"].ranges[(0x1007, 0x101d), (0x1024, 0x1029, 0x1022)] == 2 * 100 * 2
    assert +merged["fixed"].mispredicted == {(0x100c, 0x100e, 0x1007): 2 * 99 * 2,
                                             (0, 0x100e, 0x1007): 2 * 99 * 2}
    assert merged["fixed"].branch_miss_counts == {0x100e: 2 * 5 * 3}
    assert merged["fixed"].totals["miss_samples"] == 2 * 5
    assert merged["timed"].ip_counts == {((0x1007, 0x101d), 0x1024): 2 * 6 * 1000}
    assert merged["absent"].totals["uncounted"] == 2 * 4


def assert_aggregate_rejected(data, *fragments):
    Path("bad.agg").write_bytes(data)
    message = run_sprofgen("aggregate", "-i", VERSION_1_FILE, "-i", "bad.agg", status=1).stderr
    assert all(fragment in message for fragment in ("bad.agg", *fragments)), message
    assert not Path("perf.agg").exists()


def test_truncated_file_is_rejected():
    data = VERSION_1_FILE.read_bytes()
    for size in 1, 7, 8, 11, 15, 16, 17, len(data) // 2, len(data) - 4, len(data) - 1:
        assert_aggregate_rejected(data[:size], "truncated")
    assert_aggregate_rejected(data + data[:30], "truncated")
    assert_aggregate_rejected(data + b"\n", "corrupt")


def test_flipped_bit_is_rejected():
    data = VERSION_1_FILE.read_bytes()
    for offset in [*range(0, 20), *range(20, len(data), 23), len(data) - 1]:
        assert_aggregate_rejected(data[:offset] + bytes([data[offset] ^ 1 << offset % 8]) +
                                  data[offset + 1:], *["corrupt"] * (offset >= 8))


def test_newer_version_is_rejected():
    body = read_body(VERSION_1_FILE)
    assert_aggregate_rejected(encode_file(b"anything", version=2), "newer version, 2", "newer perf")
    assert_aggregate_rejected(encode_file(body + encode_sections([(10, b"needed")])),
                              "newer version")
    assert_aggregate_rejected(
        edit_aggregate(VERSION_1_FILE, lambda sections: sections.update({16: b"x"})).read_bytes(),
        "newer version")


def test_unknown_optional_sections_are_skipped():
    def add_optional_sections(sections):
        sections.update({7: b"optional", TOTALS: sections[TOTALS] + encode_numbers(5)})

    Path("newer.agg").write_bytes(encode_file(read_body(
        edit_aggregate(VERSION_1_FILE, add_optional_sections)) + encode_sections([(9, b"x")])))
    assert write_aggregate("newer.agg").read_bytes() == write_aggregate(VERSION_1_FILE).read_bytes()


def test_oversized_body_is_rejected():
    frame = b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", 2**31 + 1) + b"\x01\0\0"
    assert_aggregate_rejected(encode_file(b"", frame=frame), "2 GiB")


def make_ranges_editor(*columns):
    def change(sections):
        sections.pop(CONTEXT_COUNTS, None)
        sections[RANGES] = encode_numbers(1) + encode_table(*columns)
    return change


@parametrize("change", {
    "no-totals": lambda sections: sections.pop(TOTALS),
    "no-ranges": lambda sections: sections.pop(RANGES),
    "no-contexts": lambda sections: sections.pop(CONTEXTS),
    "no-period-gcd":
    lambda sections: sections.update({TOTALS: encode_numbers(1, 5, 5, 0, 0, 0, 0, 0, 0)}),
    "too-deep":
    lambda sections: sections.update({CONTEXTS: encode_table([0] * 20000, [5000] * 20000)}),
    "above-the-root": lambda sections: sections.update({CONTEXTS: encode_table([0, 2], [5000, 1])}),
    "no-pc": make_ranges_editor([7], [1], [0], [0], [1], [0]),
    "duplicate-range": make_ranges_editor([5000, 0], [1, 1], [0, 0], [0, 0], [1, 1], [0, 0]),
    "short-column": make_ranges_editor([5000, 1], [1, 1], [0], [0, 0], [1, 1], [0, 0]),
})
def test_invalid_section_with_valid_checksum_is_rejected(change):
    valid = write_aggregate(record_branches(build_call_patterns(*PROBES)), output="good.agg")
    assert_aggregate_rejected(edit_aggregate(valid, change).read_bytes(), "corrupt")


def test_pc_beyond_binary_is_rejected():
    binary = build_call_patterns(*PROBES)
    valid = write_aggregate(record_branches(binary))
    invalid = edit_aggregate(valid, make_ranges_editor([1 << 30], [1], [0], [0], [1], [0]))
    assert_conversion_fails(binary, valid, "-i", invalid, stderr_contains=[invalid, "beyond"])


def test_range_flags_are_recomputed_from_binary():
    def invert_range_flags(sections):
        reader = Reader(sections[RANGES])
        divisor, columns = reader.read_number(), reader.read_columns()
        columns[3] = [flags ^ 31 for flags in columns[3]]
        sections[RANGES] = encode_numbers(divisor) + encode_table(*columns)

    binary = build_call_patterns(*PROBES)
    valid = write_aggregate(record_branches(binary), output="good.agg")
    other = edit_aggregate(valid, invert_range_flags)
    assert write_aggregate(valid, other).read_bytes() == write_aggregate(other, valid).read_bytes()
    assert set(read_binaries("perf.agg")["call-patterns"].range_flags.values()) == {31}
    assert (write_profile(binary, "perf.agg").read_bytes() ==
            write_profile(binary, valid, "-i", valid).read_bytes())


@parametrize("flags", {"probes": PROBES, "lines": LINES})
def test_random_corruption_converts_or_fails_cleanly(flags):
    binary, rng, converted_count = build_call_patterns(*flags), random.Random(8), 0
    original = split_sections(read_body(write_aggregate(record_branches(binary))))
    for _ in range(60):
        corrupted = []
        for tag, content in original:
            content = bytearray(content)
            for _ in range(rng.randint(1, 3) * (tag == BINARY)):
                content[rng.randrange(len(content))] ^= 1 << rng.randrange(7)
            corrupted.append((tag, bytes(content)))
        Path("bad.agg").write_bytes(encode_file(encode_sections(corrupted)))
        process = run_sprofgen("-i", "bad.agg", "--binary", binary, status=None)
        assert process.returncode == 0 or "perf sprofgen: " in process.stderr
        converted_count += not process.returncode
    assert 10 < converted_count < 60
