# SPDX-License-Identifier: GPL-2.0
"""Writes the hardware trace of a run, from an emulated recording that has all its branches."""
import re
from dataclasses import dataclass

from commands import run_command
from fixtures import record_branches
from perfdata import (IP, PID, TID, TIME, TYPE_SOFTWARE, Event, RawRecord, Record, Recording,
                      encode_record, u32, u64)

AUX, AUXTRACE_INFO, AUXTRACE, F_AUXTRACE = 11, 70, 71, 18
PMU_TYPE, NO_RETURN_COMPRESSION = 8, 1 << 11


@dataclass(frozen=True)
class Trace(Record):
    data: bytes

    def encode(self, *context):
        data = self.data + bytes(-len(self.data) % 8)
        return encode_record(AUXTRACE, u64(len(data), 0, 0) + u32(0, PID, 2**32 - 1, 0)) + data


class TracedRecording(Recording):
    """A recording whose header has the AUX trace index, as perf record writes it."""

    def write(self, path="edited.data"):
        first = super().write(path).read_bytes()
        trace = next(record for record in self.records if isinstance(record, Trace))
        index = u64(1, first.index(trace.encode()), 48)
        return self.write_file(path, self.encode_rounds(None),
                               {**self.encode_features(None), F_AUXTRACE: index})


def make_traced_recording(recording, name, config, info, *records):
    """Returns a recording like that of `perf record --per-thread`, with no trace timestamps."""
    events = [Event(name, PMU_TYPE, config, 1, IP | TID | TIME, 0),
              Event("dummy:u", TYPE_SOFTWARE, 9, 1, IP | TID | TIME, 0)]
    return TracedRecording(events, [RawRecord(AUXTRACE_INFO, info), *recording.sideband, *records],
                           recording.build_ids, recording.arch)


def trace_instructions(binary):
    """Returns the recording of the non-PIE `binary`, and the instructions that it executed.

    Each instruction is (mnemonic, address, branch target or None).
    """
    recording = Recording.read(record_branches(binary, period=1, depth=2, callchains=False))
    disassembly = run_command("llvm-objdump-22", "-d", "--no-show-raw-insn", binary).stdout
    code = [(int(address, 16), text.strip())
            for address, text in re.findall(r"^ *(\w+): +\t(.*)", disassembly, re.M)]
    index = {address: position for position, (address, _) in enumerate(code)}
    samples, instructions = recording.samples, []
    start = samples[0].branches[1][1]
    for source, target, _ in (sample.branches[0] for sample in samples):
        instructions += [(text, address, None)
                         for address, text in code[index[start]:index[source]]]
        instructions.append((code[index[source]][1], source, target))
        start = target
    return recording, instructions


def make_intel_pt_recording(binary, interrupt_every=0):
    def encode_packet(kind, address):
        return bytes([kind | 3 << 5]) + u64(address)[:6]

    tip, enable, disable, async_source = 0x0d, 0x11, b"\x01", 0x1d
    recording, instructions = trace_instructions(binary)
    data = bytearray(b"\x02\x82" * 8 + b"\x99\x01\x02\x23" +
                     encode_packet(enable, instructions[0][1]))
    for position, (text, address, target) in enumerate(instructions, 1):
        if interrupt_every and position % interrupt_every == 0:
            data += encode_packet(async_source, address) + disable + encode_packet(enable, address)
        if text.startswith("ret") or "*" in text:
            data += encode_packet(tip, target)
        elif text.startswith("j") and not text.startswith("jmp"):
            data.append(6 if target else 4)
    data += encode_packet(async_source, instructions[-1][2]) + disable
    info = u32(1, 0) + u64(PMU_TYPE, 0, 1, 0, 0, 1 << 10, NO_RETURN_COMPRESSION, 0, 0, 0)
    return make_traced_recording(recording, "intel_pt/noretcomp/u", NO_RETURN_COMPRESSION, info,
                                 Trace(bytes(data)))


def make_coresight_recording(binary):
    """Returns an ETMv4 recording, unformatted as from a per-CPU trace buffer."""
    def encode_address(kind, value):
        return bytes([kind, value >> 2 & 0x7f, value >> 9 & 0x7f]) + u64(value)[2:]

    async_packet, trace_info = bytes(11) + b"\x80", b"\x01\x00"
    trace_on, user_64_bit = b"\x04", b"\x10"
    recording, instructions = trace_instructions(binary)
    data = bytearray(async_packet + trace_info + trace_on +
                     encode_address(0x85, instructions[0][1]) + user_64_bit)
    for text, _, target in instructions:
        if target or re.match(r"b\.|cbn?z|tbn?z", text):
            data.append(0xf7 if target else 0xf6)
        if re.match(r"ret|bl?r\s", text):
            data += encode_address(0x9d, target)
    registers = 0, 0x10, 0x28000ea1, 0x4100f403, 0x488, 0, 0xcc, 1
    info = u32(3, 0) + u64(1, PMU_TYPE << 32 | 1, 0, 0x4040404040404040, 0, len(registers),
                           *registers)
    return make_traced_recording(recording, "cs_etm//u", 0, info,
                                 RawRecord(AUX, u64(0, len(data), 0x100)), Trace(bytes(data)))
