# SPDX-License-Identifier: GPL-2.0
"""The same samples give the same profile, whatever the processes and their mappings."""
from pathlib import Path

from fixtures import (PROBES, RAW_CONTEXTS, build_call_patterns, read_symbols, record_branches,
                      run_llvm_profgen)
from harness import assert_profiles_equal, convert_to_text, parametrize
from perfdata import PID, Comm, Exit, Fork, Mmap, Recording, offset_addresses, replace_fields

LOAD_OFFSET = 0x1234_0000_0000


def interleave_records(a, b):
    return [record for pair in zip(a, b) for record in pair]


class ScenarioParts:
    """The samples of call-patterns in two halves, and another program at the same addresses."""

    def __init__(self):
        self.binary = build_call_patterns(*PROBES)
        self.recording = Recording.read(record_branches(self.binary))
        self.sideband, (self.text,) = self.recording.sideband, self.recording.mmaps
        self.a, self.b = self.recording.split_samples()
        binary = build_call_patterns("-O1")
        other = Recording.read(record_branches(binary, limit=300))
        distance = self.text.start - other.mmaps[0].start
        self.other_text = offset_addresses(other.mmaps, distance)
        self.other_samples = offset_addresses(other.samples, distance)
        self.build_ids = self.recording.build_ids | other.build_ids

    def assert_profile_unchanged(self, records):
        expected = run_llvm_profgen(
            self.binary, self.recording.with_samples(self.a + self.b).write(), *RAW_CONTEXTS)
        data = self.recording.replace(records=records, build_ids=self.build_ids).write(
            "scenario.data")
        assert_profiles_equal(
            expected, convert_to_text(self.binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)


def load_at_two_addresses(parts):
    return (
        parts.sideband + replace_fields(offset_addresses(parts.sideband, LOAD_OFFSET), pid=7) +
        interleave_records(parts.a, replace_fields(offset_addresses(parts.b, LOAD_OFFSET), pid=7)))


def load_other_program_at_same_address(parts):
    other = replace_fields([Comm("other")] + parts.other_text + parts.other_samples, pid=7)
    return parts.sideband + parts.a + other + parts.b


def fork_without_mmap_records(parts):
    return parts.sideband + parts.a + [Fork(PID, pid=7), Exit(1)] + replace_fields(parts.b, pid=7)


def exec_parent_after_fork(parts):
    return (parts.sideband + parts.a + [Fork(PID, pid=7), Comm("other")] + parts.other_text +
            parts.other_samples + replace_fields(parts.b, pid=7))


def run_two_threads(parts):
    return parts.sideband + [Fork(PID, tid=7)] + interleave_records(parts.a,
                                                                    replace_fields(parts.b, tid=7))


def exec_from_other_program(parts):
    return ([Comm("other")] + parts.other_text + parts.other_samples + parts.sideband + parts.a +
            parts.b)


def exec_same_program(parts):
    return parts.sideband + parts.a + offset_addresses(parts.sideband + parts.b, LOAD_OFFSET)


def reuse_pid(parts):
    def add_fork_and_exit(records):
        return [Fork(1)] + records + [Exit(1)]

    return (add_fork_and_exit(parts.sideband + parts.a) +
            add_fork_and_exit([Comm("other")] + parts.other_text + parts.other_samples) +
            add_fork_and_exit(offset_addresses(parts.sideband + parts.b, LOAD_OFFSET)))


def reload_at_other_address(parts):
    return (parts.sideband + parts.a + parts.other_text + parts.other_samples +
            offset_addresses([parts.text] + parts.b, LOAD_OFFSET))


def write_mmap_after_samples(parts):
    """perf writes one CPU's buffer at a time, so file order differs from timestamp order."""
    return (replace_fields(parts.sideband, cpu=3) + parts.a +
            offset_addresses([parts.text.replace(cpu=3)] + parts.b, LOAD_OFFSET))


def run_many_processes_on_many_cpus(parts):
    def assign_process(index, records):
        return replace_fields(offset_addresses(records, index << 24), pid=100 + index,
                              cpu=index % 64)

    return ([record for index in range(200) for record in assign_process(index, parts.sideband)] + [
        assign_process(index % 200, [sample])[0] for index, sample in enumerate(parts.a + parts.b)])


def make_anonymous_mapping(parts):
    return parts.text.replace(path="//anon", offset=0)


def remap_text_to_anonymous_pages(parts):
    return parts.sideband + parts.a + [make_anonymous_mapping(parts)] + parts.b


def remap_text_to_huge_pages(parts):
    start = parts.text.start & -(2 << 20)
    size = parts.text.start + parts.text.size - start + (2 << 20) - 1 & -(2 << 20)
    return parts.sideband + [Mmap(start, size, 0, "/anon_hugepage (deleted)")] + parts.a + parts.b


def run_jit_code_at_same_address(parts):
    """JIT code replaces a library's mapping, so its branches do not match the file."""
    return (parts.sideband + parts.a + parts.b + [make_anonymous_mapping(parts)] +
            parts.other_samples)


@parametrize("scenario", [load_at_two_addresses, load_other_program_at_same_address,
                          fork_without_mmap_records, exec_parent_after_fork,
                          run_two_threads, exec_from_other_program, exec_same_program, reuse_pid,
                          reload_at_other_address, write_mmap_after_samples,
                          run_many_processes_on_many_cpus, remap_text_to_anonymous_pages,
                          remap_text_to_huge_pages, run_jit_code_at_same_address])
def test_process_scenario_keeps_profile(scenario):
    parts = ScenarioParts()
    parts.assert_profile_unchanged(scenario(parts))


def assert_matches_default_layout(binary, data):
    plain = build_call_patterns(*PROBES)
    assert_profiles_equal(run_llvm_profgen(plain, record_branches(plain), *RAW_CONTEXTS),
                          convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)


@parametrize("flag", ["-Wl,-z,noseparate-code", "-Wl,-z,separate-code", "-Wl,--no-rosegment",
                      "-fuse-ld=bfd", "-Wl,--image-base=0x7000000"])
def test_link_layout_keeps_profile(flag):
    binary = build_call_patterns(*PROBES, flag)
    assert_matches_default_layout(binary, record_branches(binary))


def test_64k_pages_keep_profile():
    binary = build_call_patterns(*PROBES, "-Wl,-z,max-page-size=65536,-z,common-page-size=65536")
    recording = Recording.read(record_branches(binary))
    (text,) = recording.mmaps
    distance = (text.offset - text.start) % 65536
    aligned = Mmap(text.start + distance & -65536, 65536, text.offset & -65536, text.path)
    records = [Comm("call-patterns"), aligned] + offset_addresses(recording.samples, distance)
    assert_matches_default_layout(binary, recording.replace(records=records).write())


@parametrize("order", {"two-executable-segments": 1, "out-of-address-order": -1})
def test_two_code_segments_keep_profile(order):
    """Each section has its own distance between address and file offset."""
    low = ".hot 0x10000 : { *(.text.l*) } :low"
    high = ".text 0x400000 : { *(.text .text.[!l]*) } :high"
    script = Path("two.ld").absolute()
    script.write_text(f"""
        PHDRS {{ head PT_LOAD FILEHDR PHDRS; low PT_LOAD; high PT_LOAD; data PT_LOAD;
                 note PT_NOTE; }}
        SECTIONS {{
            .note.gnu.build-id 0x400 : {{ *(.note.gnu.build-id) }} :head :note
            .rodata : {{ *(.rodata*) }} :head
            {" ".join([low, high][::order])}
            .dynamic 0x800000 : {{ *(.dynamic) }} :data
        }}""")
    binary = build_call_patterns(*PROBES, "-ffunction-sections", "-Wl,-z,norelro",
                                 ("-Wl,-T,", script))
    assert read_symbols(binary)["leaf"] == 0x10000 and read_symbols(binary)["main"] >= 0x400000
    assert len(Recording.read(record_branches(binary)).mmaps) == 2
    assert_matches_default_layout(binary, record_branches(binary))
