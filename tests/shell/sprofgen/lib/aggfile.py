# SPDX-License-Identifier: GPL-2.0
"""Reads and writes aggregate files, using only Documentation/sprofgen/aggregate-format.md."""
import io
import itertools
import struct
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import zstandard

from harness import run_sprofgen

MODE, EVENTS, BINARY, SAMPLE_STATS = 2, 4, 6, 8
IDENTITY, TOTALS, RANGES, CONTEXTS, CONTEXT_COUNTS, IP_COUNTS, BRANCH_MISS_COUNTS = range(2, 16, 2)
TOTAL_NAMES = ("flags", "samples", "weight", "period_gcd", "miss_samples", "ip_samples",
               "uncounted", "branches", "mid_insn_addrs")


def write_aggregate(*inputs, output="perf.agg", options=(), **run_options):
    """Runs `perf sprofgen aggregate` on `inputs`, and returns the output path."""
    run_sprofgen("aggregate", *(f"-i{path}" for path in inputs), "-o", output, *options,
                 **run_options)
    return Path(output)


def encode_numbers(*values):
    data = bytearray()
    for value in values:
        while value > 127:
            data.append(value & 127 | 128)
            value >>= 7
        data.append(value)
    return bytes(data)


def encode_bytes(data):
    return encode_numbers(len(data)) + data


def encode_sections(sections):
    return b"".join(encode_numbers(tag) + encode_bytes(content) for tag, content in sections)


def encode_file(body, version=1, frame=None):
    frame = frame or zstandard.compress(body)
    data = b"SPROFAGG" + struct.pack("<II", version, len(frame)) + frame
    return data + struct.pack("<I", zlib.crc32(data))


def read_body(path):
    data = Path(path).read_bytes()
    assert struct.unpack_from("<8sII", data) == (b"SPROFAGG", 1, len(data) - 20)
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    return zstandard.decompress(data[16:-4])


class Reader(io.BytesIO):
    def read_number(self):
        value = 0
        for shift in itertools.count(0, 7):
            (byte,) = self.read(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value

    def read_bytes(self):
        return self.read(self.read_number())

    def read_all(self, read_item):
        while self.tell() < len(self.getbuffer()):
            yield read_item(self)

    def read_columns(self):
        return [list(Reader(column).read_all(Reader.read_number))
                for column in self.read_all(Reader.read_bytes)]


def split_sections(data):
    return list(Reader(data).read_all(lambda reader: (reader.read_number(), reader.read_bytes())))


def decode_relative_pc(code, pc):
    return code if code < 2 else pc - code // 2 if code % 2 else pc + code // 2 - 1


def decode_entries(data):
    if not data:
        return
    reader = Reader(data)
    divisor, (contexts, lengths, *columns) = reader.read_number(), reader.read_columns()
    rows = zip(*columns)
    for context, length in zip(itertools.accumulate(contexts), lengths):
        item = 0
        for delta, value in itertools.islice(rows, length):
            item += delta
            yield context, item, value * divisor


@dataclass
class AggregateBinary:
    """Counts are keyed by the context's call addresses, and by (start, from, to) or pc."""
    name: str
    build_id: str
    code_hash: str
    flags: int
    totals: dict
    ranges: Counter = field(default_factory=Counter)
    range_flags: dict = field(default_factory=dict)
    mispredicted: Counter = field(default_factory=Counter)
    ip_counts: dict = field(default_factory=dict)
    branch_miss_counts: dict = field(default_factory=dict)

    @classmethod
    def read(cls, data):
        sections = dict(split_sections(data))
        reader = Reader(sections[IDENTITY])
        binary = cls(reader.read_bytes().decode(),
                     reader.read_bytes().hex(), reader.read_bytes().hex(), reader.read_number(),
                     dict(zip(TOTAL_NAMES, Reader(sections[TOTALS]).read_all(Reader.read_number))))
        stacks, ranges, source = [()], [None], 0
        for pop_count, call in zip(*Reader(sections.get(CONTEXTS)).read_columns()):
            last = stacks[-1]
            stacks.append((*last[:-pop_count], last[-pop_count] + call)
                          if pop_count else (*last, call))
        reader = Reader(sections.get(RANGES, b"\1"))
        divisor = reader.read_number()
        for delta, to, start, flags, root_count, mispredicted in zip(*reader.read_columns()):
            source += delta
            ranges.append(branch_range := (decode_relative_pc(start, source), source,
                                           decode_relative_pc(to, source)))
            binary.range_flags[branch_range] = flags
            binary.ranges[(), branch_range] = root_count * divisor
            binary.mispredicted[branch_range] = mispredicted * divisor
        for context, branch_range, value in decode_entries(sections.get(CONTEXT_COUNTS)):
            binary.ranges[stacks[context], ranges[branch_range]] = value
        binary.ip_counts = {(stacks[context], pc): value
                            for context, pc, value in decode_entries(sections.get(IP_COUNTS))}
        binary.branch_miss_counts = {
            pc: value for _, pc, value in decode_entries(sections.get(BRANCH_MISS_COUNTS))}
        return binary


def read_binaries(path):
    """Returns the binaries in the aggregate `path`, by base name."""
    binaries = [AggregateBinary.read(content) for tag, content in split_sections(read_body(path))
                if tag == BINARY]
    return {Path(binary.name).name: binary for binary in binaries}


def edit_aggregate(path, change, output="edited.agg"):
    """Applies change({tag: content}) to each binary's sections, and writes a valid checksum."""
    def edit_binary(content):
        sections = dict(split_sections(content))
        change(sections)
        return encode_sections(sorted(sections.items()))

    Path(output).write_bytes(encode_file(encode_sections(
        (tag, edit_binary(content) if tag == BINARY else content)
        for tag, content in split_sections(read_body(path)))))
    return Path(output)


def encode_table(*columns):
    return b"".join(encode_bytes(encode_numbers(*column)) for column in columns)
