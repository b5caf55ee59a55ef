# SPDX-License-Identifier: GPL-2.0
"""Reads the emulator's recordings, and writes them in every perf.data encoding.

A recording is a list of records in timestamp order. The writer synthesizes the timestamps, and
groups each round by CPU as `perf record` does. All objects are immutable: replace() returns a copy.
"""
import itertools
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterable

import zstandard

# perf_event_attr: sample_type, branch_sample_type, flags
IP, TID, TIME, CALLCHAIN, CPU, PERIOD, RAW, BRANCH_STACK, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 5, 7, 8, 10, 11, 16))
BRANCH_USER, BRANCH_ANY, BRANCH_CALL_STACK, BRANCH_HW_INDEX = (1 << bit for bit in (0, 3, 11, 17))
FREQ, DEFER_CALLCHAIN = 1 << 10, 3 << 38
DEFAULT_ATTR_FLAGS = sum(1 << bit for bit in (5, 6, 8, 9, 16, 18, 23))
TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT = range(3)
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED = (2**64 - n for n in (128, 512, 640))
MISC_KERNEL, MISC_USER = 1, 2
# Record types, and features of the file header
MMAP2, COMM, SAMPLE, FINISHED_ROUND, COMPRESSED, COMPRESSED2 = 10, 3, 9, 68, 81, 83
F_TRACING_DATA, F_BUILD_ID, F_ARCH, F_NRCPUS, F_EVENT_DESC = 1, 2, 6, 7, 12
F_BRANCH_STACK, F_DIR_FORMAT, F_COMPRESSED = 15, 24, 27

PID = 4242
RING_SIZE = 512 << 10


def u64(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


def encode_padded(text):
    data = text.encode(errors="surrogateescape")
    return data + bytes(8 - len(data) % 8)


def encode_string(text):
    return u32(len(encode_padded(text))) + encode_padded(text)


def encode_record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def get_timestamp(index):
    """The timestamp, in nanoseconds, of the record at `index`."""
    return 10**9 + 1000 * index


class Replaceable:
    def replace(self, **changes):
        return replace(self, **changes)


@dataclass(frozen=True)
class Event(Replaceable):
    name: str = "branches:u"
    type: int = TYPE_HARDWARE
    config: int = 4
    period: int = 1
    sample_type: int = IP | TID | TIME | PERIOD | BRANCH_STACK
    branch_type: int = BRANCH_USER | BRANCH_ANY
    flags: int = DEFAULT_ATTR_FLAGS

    def encode_attr(self, size, common_sample_type):
        fields = u64(self.config, self.period, self.sample_type | common_sample_type, 0, self.flags,
                     0, 0, 0, self.branch_type)
        return (u32(self.type, size) + fields).ljust(size, b"\0")


CPU_CLOCK = Event("cpu-clock", TYPE_SOFTWARE, 0, 1000, IP | TID | TIME | PERIOD, 0)


def make_tracepoint(name, index):
    return Event(name, TYPE_TRACEPOINT, index, 1, IP | TID | TIME | PERIOD | RAW, 0)


@dataclass(frozen=True, kw_only=True)
class Record(Replaceable):
    pid: int = PID
    tid: int = 0  # 0: the main thread
    cpu: int = 0
    event: int = 0

    def encode_task(self):
        return u32(self.pid, self.tid or self.pid)

    def map_addresses(self, map_address):
        """Returns the record with map_address() applied to each of its addresses."""
        return self

    def encode(self, event, time, identifier):
        kind, body, misc = self.encode_content(time)
        return encode_record(kind, body + self.encode_task() + u64(time, self.cpu) + identifier,
                             misc)


@dataclass(frozen=True)
class Sample(Record):
    ip: int
    period: int = 1
    callchain: tuple = ()
    branches: tuple = ()  # (from, to, flags), the newest first
    misc: int = MISC_USER

    def map_addresses(self, map_address):
        return replace(self, ip=map_address(self.ip), callchain=tuple(
            ip if ip >= 2**64 - 4095 else map_address(ip) for ip in self.callchain),
                       branches=tuple((map_address(a), map_address(b), flags)
                                      for a, b, flags in self.branches))

    def encode(self, event, time, identifier):
        body = identifier + u64(self.ip) + self.encode_task() + u64(time, self.cpu)
        if event.sample_type & PERIOD:
            body += u64(self.period)
        if event.sample_type & CALLCHAIN:
            body += u64(len(self.callchain), *self.callchain)
        if event.sample_type & RAW:
            body += u32(12, event.config, self.pid, 0)
        if event.sample_type & BRANCH_STACK:
            index = [7] if event.branch_type & BRANCH_HW_INDEX else []
            body += u64(len(self.branches), *index, *itertools.chain(*self.branches))
        return encode_record(SAMPLE, body, self.misc)


@dataclass(frozen=True)
class Mmap(Record):
    start: int
    size: int
    offset: int
    path: str
    build_id: bytes = b""

    def map_addresses(self, map_address):
        return replace(self, start=map_address(self.start))

    def encode_content(self, time):
        identity = u32(len(self.build_id)) + self.build_id.ljust(20, b"\0")
        body = u64(self.start, self.size, self.offset) + identity + u32(5, 2) + encode_padded(
            self.path)
        return MMAP2, self.encode_task() + body, MISC_USER | bool(self.build_id) << 14


@dataclass(frozen=True)
class Comm(Record):
    name: str
    is_exec: bool = True

    def encode_content(self, time):
        return COMM, self.encode_task() + encode_padded(self.name[:15]), self.is_exec << 13


@dataclass(frozen=True)
class Fork(Record):
    parent: int
    kind = 7

    def encode_content(self, time):
        tasks = u32(self.pid, self.parent, self.tid or self.pid, self.parent)
        return self.kind, tasks + u64(time), 0


class Exit(Fork):
    kind = 4


@dataclass(frozen=True)
class RawRecord(Record):
    """A record of any type. Those below 64 come from the kernel, and end in a sample id."""
    kind: int
    body: bytes

    def encode_content(self, time):
        return self.kind, self.body, MISC_USER

    def encode(self, *context):
        return super().encode(*context) if self.kind < 64 else encode_record(self.kind, self.body)


def replace_fields(records, **changes):
    return [replace(record, **changes) for record in records]


def offset_addresses(records, offset):
    return [record.map_addresses(lambda address: address + offset) for record in records]


def read_sample(data, offset, event):
    ip, _, _, period = struct.unpack_from("<4Q", data, offset)
    offset, callchain = offset + 32, ()
    if event.sample_type & CALLCHAIN:
        callchain = struct.unpack_from(f"<{struct.unpack_from('<Q', data, offset)[0]}Q", data,
                                       offset + 8)
        offset += 8 + 8 * len(callchain)
    return Sample(ip, period, callchain, tuple(struct.iter_unpack("<3Q", data[offset + 8:])))


def split_records(data):
    offset = 0
    while offset < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        yield kind, data[offset:offset + size]
        offset += size


def read_string(data, offset):
    return data[offset:data.index(0, offset)].decode(errors="surrogateescape")


def encode_tracing_data(tracepoints):
    """Returns the minimal tracing data that perf accepts: a system and format per tracepoint."""
    def encode_sized(text):
        return u64(len(text)) + text.encode()

    def format_fields(*rows):
        return "".join(f"\tfield:{name};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
                       for name, offset, size in rows)

    page = format_fields(("u64 timestamp", 0, 8), ("local_t commit", 8, 8), ("char data", 16, 4080))
    common = format_fields(("unsigned short common_type", 0, 2), ("int common_pid", 4, 4))
    data = (b"\x17\x08\x44tracing0.6\0\0\x08" + u32(4096) + b"header_page\0" + encode_sized(page) +
            b"header_event\0" + encode_sized("") + u32(0, len(tracepoints)))
    for event in tracepoints:
        system, name = event.name.split(":")
        data += system.encode() + b"\0" + u32(1) + encode_sized(
            f"name: {name}\nID: {event.config}\nformat:\n{common}\n"
            f"{format_fields(('int value', 8, 4))}\nprint fmt: \"%d\", REC->value\n")
    return data + u32(0, 0) + u64(0)


@dataclass(frozen=True)
class Recording(Replaceable):
    events: list
    records: Iterable
    build_ids: dict = field(default_factory=dict)  # by path
    arch: str = "x86_64"
    attr_size: int = 136
    sized_build_ids: bool = True  # perf before 5.11 padded them to 20 bytes instead
    round_size: int = 512

    @classmethod
    def read(cls, path):
        """Reads a file that the emulator wrote; other perf.data files are not supported."""
        data = Path(path).read_bytes()
        attr_offset, _, start, size = struct.unpack_from("<4Q", data, 24)
        period, sample_type = struct.unpack_from("<2Q", data, attr_offset + 16)
        event, records = Event(period=period, sample_type=sample_type), []
        for kind, record in split_records(data[start:start + size]):
            if kind == SAMPLE:
                records.append(read_sample(record, 8, event))
            elif kind == MMAP2:
                records.append(
                    Mmap(*struct.unpack_from("<3Q", record, 16), read_string(record, 72)))
            elif kind == COMM:
                records.append(Comm(read_string(record, 16)))
        ids_offset, ids_size, arch_offset = struct.unpack_from("<3Q", data, start + size)
        build_ids = {read_string(entry, 36): entry[12:12 + entry[32]]
                     for _, entry in split_records(data[ids_offset:ids_offset + ids_size])}
        return cls([event], records, build_ids, read_string(data, arch_offset + 4))

    @property
    def samples(self):
        return [record for record in self.records if isinstance(record, Sample)]

    @property
    def sideband(self):
        """All records but the samples: the exec and its mappings."""
        return [record for record in self.records if not isinstance(record, Sample)]

    @property
    def mmaps(self):
        return [record for record in self.records if isinstance(record, Mmap)]

    def split_samples(self):
        """Returns the samples as two lists of equal length."""
        samples = self.samples
        half = len(samples) // 2
        return samples[:half], samples[half:2 * half]

    def with_samples(self, samples):
        return self.replace(records=itertools.chain(self.sideband, samples)
                            if iter(samples) is samples else self.sideband + samples)

    def with_event(self, **changes):
        return self.replace(events=replace_fields(self.events, **changes))

    def without_callchains(self):
        return self.with_event(sample_type=self.events[0].sample_type & ~CALLCHAIN)

    def with_renamed_file(self, old, new):
        """Returns the recording with the file path `old` replaced by `new`."""
        old, new = str(old), str(new)
        return self.replace(
            records=[replace(record, path=new) if isinstance(record, Mmap) and record.path == old
                     else record for record in self.records],
            build_ids={new if path == old else path: build_id
                       for path, build_id in self.build_ids.items()})

    def encode_attrs(self):
        common_sample_type = CPU | IDENTIFIER * (len(self.events) > 1)
        return [event.encode_attr(self.attr_size, common_sample_type) for event in self.events]

    def encode_features(self, compress):
        event_descriptions = b"".join(
            attr + u32(1) + encode_string(event.name) + u64(index + 1)
            for index, (event, attr) in enumerate(zip(self.events, self.encode_attrs())))
        features = {F_ARCH: encode_string(self.arch), F_NRCPUS: u32(64, 64), F_BRANCH_STACK: b"",
                    F_EVENT_DESC: u32(len(self.events), self.attr_size) + event_descriptions}
        if self.build_ids:
            features[F_BUILD_ID] = b"".join(
                encode_record(0, u32(2**32 - 1) + build_id.ljust(20, b"\0") +
                              u32(len(build_id) * self.sized_build_ids) + encode_padded(path),
                              MISC_USER | self.sized_build_ids << 15)
                for path, build_id in self.build_ids.items())
        if tracepoints := [event for event in self.events if event.type == TYPE_TRACEPOINT]:
            features[F_TRACING_DATA] = encode_tracing_data(tracepoints)
        if compress:
            features[F_COMPRESSED] = u32(0, 1, 1, 10, RING_SIZE + 4096)
        return features

    def encode_rounds(self, compress, predicate=lambda record: True):
        """Yields the data section by round. All compressed records share one zstd stream."""
        stream = zstandard.ZstdCompressor(level=1).compressobj()
        numbered = (pair for pair in enumerate(self.records) if predicate(pair[1]))
        while batch := sorted(itertools.islice(numbered, self.round_size), key=lambda p: p[1].cpu):
            data = b"".join(record.encode(self.events[record.event], get_timestamp(index),
                                          u64(record.event + 1) if len(self.events) > 1 else b"")
                            for index, record in batch)
            yield from compress_records(stream, data, compress) if compress else [data]
            yield encode_record(FINISHED_ROUND, b"")

    def write(self, path="edited.data", compress=None):
        """Writes a file; `compress` is COMPRESSED or COMPRESSED2."""
        return self.write_file(path, self.encode_rounds(compress), self.encode_features(compress))

    def write_pipe(self, path="edited.data", compress=None):
        """Writes what `perf record -o -` would, which has no table of build-ids."""
        with open(path, "wb") as file:
            file.write(b"PERFILE2" + u64(16))
            for index, attr in enumerate(self.encode_attrs()):
                file.write(encode_record(64, attr + u64(index + 1)))
            for index, data in sorted(
                    self.replace(build_ids={}).encode_features(compress).items()):
                file.write(encode_record(80, u64(index) + data + bytes(-len(data) % 8)))
            file.writelines(self.encode_rounds(compress))
        return Path(path).absolute()

    def write_directory(self, path="edited.data", compress=None):
        """Writes what `perf record --threads` would: a file for each CPU, and no rounds."""
        directory = Path(path).absolute()
        directory.mkdir()
        self.write_file(directory / "data", [encode_record(82, b"")],
                        {**self.encode_features(compress), F_DIR_FORMAT: u64(1)})
        for cpu in {record.cpu for record in self.records}:
            parts = self.encode_rounds(compress, lambda record: record.cpu == cpu)
            (directory / f"data.{cpu}").write_bytes(
                b"".join(part for part in parts if part != encode_record(FINISHED_ROUND, b"")))
        return directory

    def write_file(self, path, data, features):
        count, attr_entry_size = len(self.events), self.attr_size + 16
        attrs_offset = 104 + 8 * count
        with open(path, "wb") as file:
            file.write(bytes(104) + u64(*range(1, count + 1)))
            for index, attr in enumerate(self.encode_attrs()):
                file.write(attr + u64(104 + 8 * index, 8))
            start = file.tell()
            file.writelines(data)
            end = file.tell()
            offset = end + 16 * len(features)
            for _, body in sorted(features.items()):
                file.write(u64(offset, len(body)))
                offset += len(body)
            file.writelines(body for _, body in sorted(features.items()))
            file.seek(0)
            file.write(b"PERFILE2" +
                       u64(104, attr_entry_size, attrs_offset, count * attr_entry_size, start,
                           end - start, 0, 0, sum(1 << index for index in features)))
        return Path(path).absolute()


def compress_records(stream, data, kind):
    for offset in range(0, len(data), RING_SIZE):
        compressed = (stream.compress(data[offset:offset + RING_SIZE]) +
                      stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK))
        for start in range(0, len(compressed), 65000):
            part = compressed[start:start + 65000]
            yield encode_record(kind, part if kind == COMPRESSED else
                                u64(len(part)) + part + bytes(-len(part) % 8))
