# SPDX-License-Identifier: GPL-2.0
"""Profiles of a small kernel and module, against llvm-profgen and against known counts."""
import gzip
import lzma
import random
import shutil
from pathlib import Path

import zstandard
from pytest import approx

from commands import run_command
from fixtures import LINES, PROBES, RAW_CONTEXTS, read_build_id, run_llvm_profgen
from harness import (assert_conversion_fails, assert_profiles_equal, convert_to_text,
                     get_entry_count, make_pipe_wrapper, parametrize, read_stats, run_sprofgen,
                     write_profile)
from kernels import (KALLSYMS, KERNEL_ONLY, KSYMBOL, MITIGATED, MODULE_ADDRESS, MODULE_PATH,
                     RELEASE, SOURCES, TEXT_POKE, KernelMmap, build_kernel)
from perfdata import CPU_CLOCK, RawRecord, Sample, encode_padded, u32, u64
from profiles import Profile

VMLINUX_FUNCTIONS = {"system_call", "schedule", "traced", "exported"}
MODULE_FUNCTIONS = {"module_work", "module_callee", "module_rare"}
ITERATIONS = 3000
parametrize_mode = parametrize("flags", {"lines": LINES, "probes": PROBES})


def filter_counts(profile, functions):
    """Returns the head, body and call counts of `functions`, except at calls to other functions."""
    external_calls = {(path, location.split()[0]) for path, kind, location in profile
                      if kind == "call" and location.split()[1] not in functions}
    return profile.filter(lambda path, kind, location: path[0] in functions and kind != "total" and
                          (path, location.split(" ")[0]) not in external_calls)


def record_flat(flags=LINES, **layout):
    """Returns a kernel, its recording without callchains, and llvm-profgen's profile."""
    kernel = build_kernel(*flags)
    data = kernel.record_branches(callchains=False)
    return kernel, kernel.make_recording(data, **layout), run_llvm_profgen(kernel.program, data)


def assert_profile(expected, functions, actual):
    assert actual.get_roots() == functions
    expected = filter_counts(expected, functions)
    assert_profiles_equal(expected, actual.filter(lambda *key: key in expected))


def install_file(file, path, compress=bytes):
    path = Path("root" + path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(compress(Path(file).read_bytes()))
    return path


def convert_all(data, *args):
    run_sprofgen("-i", data, "--all", "-o", "out", "--format=text", "--stats-json", "stats.json",
                 *args)
    read_stats()
    return {path.name: Profile.read(path) for path in Path("out").iterdir()}


@parametrize_mode
@parametrize("layout",
             {"no-kaslr": {"kaslr_offset": 0}, "kaslr": {}, "stext": {"reference": "_stext"}})
def test_vmlinux_and_module_match_llvm_profgen(flags, layout):
    kernel, recording, expected = record_flat(flags, **layout)
    data = recording.write()
    assert_profile(expected, VMLINUX_FUNCTIONS,
                   convert_to_text(kernel.vmlinux, data, "--kernel").profile)
    assert_profile(expected, MODULE_FUNCTIONS, convert_to_text(kernel.module, data).profile)


def test_vmlinux_selection_options_are_equivalent():
    kernel, recording, expected = record_flat()
    data = recording.write()
    install_file(kernel.vmlinux, f"/usr/lib/debug/boot/vmlinux-{RELEASE}")
    for args in (["--vmlinux", kernel.vmlinux], ["--kernel", "--vmlinux", kernel.vmlinux],
                 ["--binary", kernel.vmlinux], ["--kernel", "--symfs", "root"]):
        assert_profile(expected, VMLINUX_FUNCTIONS, convert_to_text(None, data, *args).profile)
    assert "main" in convert_to_text(None, data).profile.get_roots()
    only_kernel = recording.with_event(flags=KERNEL_ONLY).write()
    run_sprofgen("-i", only_kernel, "--symfs", "root", "--format=text")
    assert_profile(expected, VMLINUX_FUNCTIONS, Profile.read("vmlinux.prof"))


@parametrize("suffix, compress", {"plain": ("", bytes), "xz": (".xz", lzma.compress), "gzip":
                                  (".gz", gzip.compress), "zstd": (".zst", zstandard.compress)})
def test_all_converts_vmlinux_and_compressed_module(suffix, compress):
    kernel, recording, expected = record_flat(module=MODULE_PATH + suffix)
    module = install_file(kernel.module, MODULE_PATH + suffix, compress)
    install_file(kernel.program, str(kernel.program))
    args = recording.write(), "--vmlinux", kernel.vmlinux, "--symfs", "root"
    assert convert_all(*args, "--kernel").keys() == {"vmlinux.prof", "small-fs.ko.prof"}
    profiles = convert_all(*args)
    assert_profile(expected, VMLINUX_FUNCTIONS, profiles["vmlinux.prof"])
    assert_profile(expected, MODULE_FUNCTIONS, profiles["small-fs.ko.prof"])
    assert "main" in profiles["program.prof"].get_roots()
    assert_profile(expected, MODULE_FUNCTIONS, convert_to_text(module, args[0]).profile)


@parametrize("debug_location", ["debug-package", "build-tree"])
def test_stripped_module_finds_debug_info(debug_location):
    kernel, recording, expected = record_flat()
    run_command("strip", "-g", install_file(kernel.module, MODULE_PATH))
    vmlinux = install_file(kernel.vmlinux, "/tree/vmlinux")
    if debug_location == "build-tree":
        install_file(kernel.module, "/tree/fs/small-fs.ko")
    else:
        run_command("objcopy", "--only-keep-debug", "--compress-debug-sections",
                    install_file(kernel.module, "/usr/lib/debug" + MODULE_PATH))
    profiles = convert_all(recording.write(), "--vmlinux", vmlinux, "--symfs", "root")
    assert_profile(expected, MODULE_FUNCTIONS, profiles["small-fs.ko.prof"])


@parametrize("variant", ["bracketed", "no-build-ids", "buildid-mmap", "pipe", "ksymbol-and-poke"])
def test_recording_variants_give_same_profile(variant):
    kernel, recording, expected = record_flat(module="[small_fs]"
                                              if variant in ("bracketed", "pipe") else MODULE_PATH)
    records, build_ids = list(recording.records), recording.build_ids
    if variant == "buildid-mmap":
        records[:2] = [record.replace(build_id=build_ids[path])
                       for record, path in zip(records, (KALLSYMS, MODULE_PATH))]
    if variant == "ksymbol-and-poke":
        records[5:5] = [
            RawRecord(KSYMBOL,
                      u64(MODULE_ADDRESS + 0x2000) + u32(64, 1) + encode_padded("bpf_prog_1")),
            RawRecord(TEXT_POKE, u64(records[0].start) + bytes([2, 0, 2, 0, 1, 2, 3, 4])),
            KernelMmap(MODULE_ADDRESS - 0x1000, 0x9000, 0, "[neighbour]")]
    recording = recording.replace(records=records, build_ids={}
                                  if variant in ("no-build-ids", "buildid-mmap") else build_ids)
    data, options = recording.write(), {}
    if variant == "pipe":
        data, options = "-", {"wrapper": make_pipe_wrapper(recording.write_pipe())}
    assert_profile(expected, VMLINUX_FUNCTIONS,
                   convert_to_text(kernel.vmlinux, data, **options).profile)
    assert_profile(expected, MODULE_FUNCTIONS,
                   convert_to_text(kernel.module, data, **options).profile)


def test_bpf_code_at_former_module_address_is_excluded():
    kernel, recording, expected = record_flat()
    bpf_symbol = RawRecord(KSYMBOL,
                           u64(MODULE_ADDRESS) + u32(4096, 1) + encode_padded("bpf_prog_1"))
    data = recording.replace(records=[*recording.records, bpf_symbol, *recording.samples]).write()
    assert_profile(expected, MODULE_FUNCTIONS, convert_to_text(kernel.module, data).profile)


@parametrize("timer", {"branches": False, "timer": True})
def test_unmapped_module_samples_are_dropped(timer):
    kernel, recording, _ = record_flat()
    if timer:
        recording = recording.with_samples(
            [Sample(sample.ip, misc=sample.misc) for sample in recording.samples]
        ).replace(events=[CPU_CLOCK])
    data = recording.replace(records=[recording.records[0], *recording.records[2:]]).write()
    # A sample that also has a branch of vmlinux is used.
    unmapped = [sample for sample in recording.samples if sample.ip >= MODULE_ADDRESS and not any(
        2**63 <= end < MODULE_ADDRESS for branch in sample.branches for end in branch[:2])]
    result = convert_to_text(kernel.vmlinux, data)
    assert result.dropped.get("unmapped_kernel", 0) == len(unmapped) and (unmapped or not timer)
    assert_conversion_fails(kernel.module, data, stderr_contains=["load it before recording"])


def test_boots_with_different_kaslr_offsets_are_merged():
    kernel, first, expected = record_flat()
    second = record_flat(kaslr_offset=0x200000)[1].write("second.data")
    actual = convert_to_text(kernel.vmlinux, first.write(), "-i", second).profile
    assert_profile(Profile(expected + expected), VMLINUX_FUNCTIONS, actual)


def test_patched_code_has_known_counts():
    kernel = build_kernel(*LINES, *MITIGATED).apply_boot_patches()
    data = kernel.make_recording(kernel.record_branches(callchains=False, period=1, depth=2))
    data = data.with_event(period=2).write()
    core = convert_to_text(kernel.vmlinux, data).profile
    module = convert_to_text(kernel.module, data).profile
    assert core.get_roots() == VMLINUX_FUNCTIONS and module.get_roots() == MODULE_FUNCTIONS
    for profile, function, count in (
            (core, "traced", ITERATIONS), (core, "schedule", ITERATIONS // 4),
            (module, "module_callee", ITERATIONS), (module, "module_rare", ITERATIONS // 5)):
        assert max(profile.get_function_counts(function).values()) == count, function
    lines = core.get_function_counts("system_call")
    assert [lines[line] for line in ("7", "10", "11")] == [ITERATIONS] * 3
    assert module[("module_work",), "call", "5 module_callee"] == 2 * ITERATIONS


@parametrize("patched", {"thunks": False, "patched": True})
def test_contexts_survive_return_and_indirect_thunks(patched):
    kernel = build_kernel(*PROBES, *MITIGATED)
    kernel = kernel.apply_boot_patches() if patched else kernel
    data = kernel.make_recording(kernel.record_branches()).write()
    module = convert_to_text(kernel.module, data, "--vmlinux", kernel.vmlinux,
                             *RAW_CONTEXTS).profile
    assert module.get_callees() == MODULE_FUNCTIONS - {"module_work"}
    assert (module.get_function_counts("module_rare")["1"] ==
            approx(module.get_function_counts("module_work")["1"] / 5, rel=0.1))
    rare = {path[0]: count for (path, _, location), count in module.get_body_counts().items()
            if path[0].endswith("module_rare]") and location == "1"}
    deepest = max(rare, key=len)
    assert deepest.count(" @ ") == 2 and rare[deepest] >= 0.9 * sum(rare.values())
    core = convert_to_text(kernel.vmlinux, data, *RAW_CONTEXTS).profile
    assert not any("thunk" in name for name in core.get_functions() | core.get_callees())


def test_timer_samples_cover_all_functions():
    kernel, recording, _ = record_flat()
    samples = [Sample(sample.ip, misc=sample.misc) for sample in recording.samples]
    data = recording.with_samples(samples).replace(events=[CPU_CLOCK]).write()
    assert convert_to_text(kernel.vmlinux, data).profile.get_roots() == VMLINUX_FUNCTIONS
    assert convert_to_text(kernel.module, data).profile.get_roots() == MODULE_FUNCTIONS


@parametrize("callchains", {"flat": False, "contexts": True})
def test_clang_reads_merged_profile_with_kernel_flags(callchains):
    flags = (*LINES, "-mllvm", "-enable-fs-discriminator=true", "-mllvm",
             "-improved-fs-discriminator=true")
    kernel = build_kernel(*flags)
    data = kernel.make_recording(kernel.record_branches(callchains=callchains)).write()
    parts = [write_profile(binary, data, output=f"{binary.name}.prof")
             for binary in (kernel.vmlinux, kernel.module)]
    run_command("llvm-profdata-22", "merge", "--sample", "--extbinary", *parts, "-o", "kernel.prof")
    for source, function in ("core.c", "schedule"), ("module.c", "module_work"):
        process = run_command("clang-22", "-O2", "-gmlt", *flags,
                              "-fprofile-sample-use=kernel.prof", "-S", "-emit-llvm", "-o", "-",
                              SOURCES / source)
        assert get_entry_count(process.stdout, function) > 100 and not process.stderr


def test_aggregate_matches_llvm_profgen():
    kernel, recording, expected = record_flat()
    install_file(kernel.module, MODULE_PATH)
    run_sprofgen("aggregate", "-i", recording.write(), "--vmlinux", kernel.vmlinux, "--symfs",
                 "root", "--kernel", "--all", "-o", "counts")
    assert_profile(expected, VMLINUX_FUNCTIONS,
                   convert_to_text(kernel.vmlinux, "counts", "--kernel").profile)
    assert_profile(expected, MODULE_FUNCTIONS, convert_to_text(kernel.module, "counts").profile)


def test_corrupt_module_converts_or_fails_cleanly():
    kernel = build_kernel(*PROBES, *MITIGATED)
    recording = kernel.make_recording(kernel.record_branches())
    data = recording.with_samples(recording.samples[1000:1100]).replace(build_ids={}).write()
    rng, statuses = random.Random(1), set()
    for iteration in range(40):
        image = bytearray(kernel.module.read_bytes())
        for _ in range(1 + iteration):
            image[rng.randrange(len(image))] = rng.choice([0, 1, 0x7f, 0x80, 0xff])
        Path("small-fs.ko").write_bytes(image)
        statuses.add(
            run_sprofgen("-i", data, "--binary", "small-fs.ko",
                         f"--use-dwarf-correlation={iteration % 2}", status=None).returncode)
    assert statuses == {0, 1}


def test_mismatched_or_unusable_inputs_are_rejected():
    kernel, recording, _ = record_flat(reference="_stext")
    other, data = build_kernel(*PROBES, *MITIGATED), recording.write("good.data")
    build_ids = [read_build_id(kernel.vmlinux), read_build_id(other.vmlinux)]
    assert_conversion_fails(other.vmlinux, data, "--kernel", stderr_contains=build_ids)
    assert_conversion_fails(kernel.module, data, "--vmlinux", other.vmlinux,
                            stderr_contains=build_ids)
    assert_conversion_fails(other.module, data, stderr_contains=[read_build_id(kernel.module),
                                                                 read_build_id(other.module)])
    assert_conversion_fails(None, data, "--kernel",
                            stderr_contains=[RELEASE, build_ids[0], "--vmlinux"])
    assert_conversion_fails(other.vmlinux, recording.replace(build_ids={}).write(),
                            stderr_contains=["do not match"])
    hidden = [KernelMmap(0, 2**64 - 1, 0, KALLSYMS + "_text"), *recording.records[2:]]
    assert_conversion_fails(kernel.vmlinux, recording.replace(records=hidden).write(),
                            stderr_contains=["kptr_restrict"])
    for compress in lzma.compress, zstandard.compress:
        truncated = install_file(kernel.module, MODULE_PATH, lambda file: compress(file)[:-200])
        assert_conversion_fails(truncated, data, stderr_contains=[truncated])
    shutil.copy(kernel.vmlinux, "stripped")
    run_command("strip", "stripped")
    assert_conversion_fails("stripped", data, stderr_contains=["no debug info"])
