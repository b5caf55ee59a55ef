# SPDX-License-Identifier: GPL-2.0
"""--format=propeller, checked by rebuilding programs with clang-22 and lld."""
import json
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pytest import approx

from commands import run_command
from fixtures import (NO_PIE, PROBES, PROGRAMS, THIN_LTO, build_program, read_symbols,
                      record_branches)
from harness import (assert_conversion_fails, make_input_args, parametrize, read_stats,
                     run_sprofgen, write_profile)
from kernels import build_kernel
from perfdata import Recording
from timer_workloads import record_timer

SOURCES = [PROGRAMS / "block-layout.c", PROGRAMS / "block-layout-other.c"]
# The names that ThinLTO generates depend on the directory in the debug info.
ADDRESS_MAP = ("-fbasic-block-address-map", "-Wl,--lto-basic-block-address-map",
               "-fdebug-compilation-dir=.")
BLOCK_HASHES = ("-mllvm", "-emit-bb-hash")
ARM64 = ("--target=aarch64-linux-gnu",)
MAP_SECTION = ".llvm_bb_addr_map"
HOT_FUNCTIONS = {"main", "classify", "dispatch", "mix_value", "mix_other_value"}


@dataclass
class FunctionProfile:
    names: list
    module: str | None
    cluster: list = field(default_factory=list)
    counts: dict = field(default_factory=dict)
    edges: dict = field(default_factory=dict)
    hashes: dict = field(default_factory=dict)


class PropellerProfile:
    """The two files with the path prefix `prefix`."""

    def __init__(self, prefix):
        self.cluster_path = Path(f"{prefix}_cc_profile.txt").absolute()
        self.order_path = Path(f"{prefix}_ld_profile.txt").absolute()
        self.symbols = self.order_path.read_text().splitlines()
        self.text = self.cluster_path.read_text()
        self.functions, module = [], None
        version, *lines = self.text.splitlines()
        assert version == "v1"
        for kind, *words in map(str.split, lines):
            if kind == "m":
                (module,) = words
            elif kind == "f":
                self.functions.append(function := FunctionProfile(words, module))
                module = None
            elif kind == "c":
                function.cluster = [int(word) for word in words]
            elif kind == "g":
                for word in words:
                    (block, count), *edges = (map(int, pair.split(":")) for pair in word.split(","))
                    function.counts[block] = count
                    function.edges |= {(block, target): count for target, count in edges}
            else:
                assert kind == "h"
                function.hashes = {int(word.split(":")[0]): int(word.split(":")[1], 16)
                                   for word in words}

    def get_function(self, name):
        (function,) = (function for function in self.functions if name in function.names)
        return function

    def get_names(self):
        return {name for function in self.functions for name in function.names}

    def get_build_flags(self):
        return ("-ffunction-sections", ("-fbasic-block-sections=list=", self.cluster_path),
                ("-Wl,--symbol-ordering-file=", self.order_path),
                ("-Wl,--lto-basic-block-sections=", self.cluster_path))


def build_layout_program(*flags, sources=SOURCES):
    return build_program("block-layout", sources, *ADDRESS_MAP, *flags)


def copy_sources():
    for path in *SOURCES, PROGRAMS / "block-layout.h", PROGRAMS / "keep.h":
        shutil.copy(path, ".")


def record(binary):
    return record_branches(binary, callchains=False)


def convert(binary, data, *args, prefix="actual"):
    process = run_sprofgen(*make_input_args(binary, data), "--format=propeller", "-o", prefix,
                           "--stats-json", "stats.json", *args)
    read_stats()
    profile = PropellerProfile(prefix)
    profile.stderr = process.stderr
    return profile


def read_address_map(binary):
    """Returns LLVM's reading of the map: (name, [(address, blocks) for each range]) pairs."""
    dump = run_command("llvm-readobj-22", "--elf-output-style=JSON", "--bb-addr-map", binary).stdout
    return [(entry["Function"]["Name"], [(part["Base Address"], part["BB Entries"])
                                         for part in entry["Function"]["BB Ranges"]])
            for entry in json.loads(dump)[0]["BBAddrMap"]]


def get_block_ids(blocks):
    return [block["ID"] for block in blocks]


def run_program(binary):
    if "AArch64" in run_command("readelf", "-h", binary).stdout:
        return run_command("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", binary).stdout
    return run_command(binary).stdout


def count_taken_branches(binary):
    return sum(sample.period for sample in Recording.read(record(binary)).samples)


def assert_layout_applied(profile, binary):
    """Checks that `binary` has the block orders and the symbol order of `profile`."""
    address_map = read_address_map(binary)
    for function in profile.functions:
        # On AArch64, branch relaxation adds blocks with new IDs for jumps to the cold part.
        assert function.cluster in [
            [block for block in get_block_ids(ranges[0][1]) if block in function.counts]
            for name, ranges in address_map if name in function.names], function
    symbols = [line.split()[2] for line in
               run_command("nm", "-n", "--defined-only", binary).stdout.splitlines()]
    aliases = {alias for function in profile.functions for alias in function.names[1:]}
    expected = [name for name in profile.symbols
                if symbols.count(name) == 1 and name.removesuffix(".cold") not in aliases]
    assert len(expected) > 2
    assert [name for name in symbols if name in expected] == expected


@parametrize("flags", {"pie": (), "no-pie": NO_PIE, "thin-lto": THIN_LTO, "arm64": ARM64,
                       "function-sections-ibt": ("-ffunction-sections", "-fcf-protection"),
                       "analysis-data": ("-mllvm", "-pgo-analysis-map=all", *BLOCK_HASHES)})
def test_rebuild_has_written_order_and_fewer_taken_branches(flags):
    binary = build_layout_program(*flags)
    profile = convert(binary, record(binary))
    rebuilt = build_layout_program(*flags, *profile.get_build_flags())
    assert "no such symbol" not in rebuilt.with_name("stderr").read_text()
    assert_layout_applied(profile, rebuilt)
    assert "classify.cold" in profile.symbols and "never_called" not in profile.symbols
    assert run_program(rebuilt) == run_program(binary)
    assert count_taken_branches(rebuilt) < 0.9 * count_taken_branches(binary)


def test_edge_counts_match_branch_probabilities():
    binary = build_layout_program()
    function = convert(binary, record(binary)).get_function("classify")
    # In every eight iterations, main() calls it with each residue, and dispatch() with residue 0.
    entry_count = function.counts[0]
    fractions = sorted(count / entry_count for count in function.counts.values())
    assert fractions[0] == 0 and fractions[-1] == approx(1, rel=0.03)
    for expected in 7 / 9, 27 / 36, 1 / 72:
        assert any(fraction == approx(expected, rel=0.1) for fraction in fractions), fractions
    for block, count in function.counts.items():
        inflow = sum(edge for (_, target), edge in function.edges.items() if target == block)
        assert block == 0 or inflow == approx(count, abs=0.03 * entry_count)
        assert (block in function.cluster) == (count > 0)


@parametrize("flags", {"dwarf-5": (), "dwarf-4": ("-gdwarf-4",), "split": ("-gsplit-dwarf",),
                       "line-tables": ("-gline-tables-only",)})
def test_only_statics_with_one_name_have_module_lines(flags):
    binary = build_layout_program(*flags)
    profile = convert(binary, record(binary))
    assert {(*function.names, function.module) for function in profile.functions
            if function.module} == {("mix_value", source.name) for source in SOURCES}
    assert profile.symbols.count("mix_value") == 1


def test_module_line_omits_leading_dot_slash():
    copy_sources()
    run_command("clang-22", "-O2", "-g", "-fuse-ld=lld", *ADDRESS_MAP, "-o", "app",
                *(f"./{source.name}" for source in SOURCES))
    binary = Path("app").absolute()
    modules = {function.module for function in convert(binary, record(binary)).functions}
    assert modules == {None, *(source.name for source in SOURCES)}


def test_statics_without_debug_info_keep_block_order():
    binary = build_layout_program("-g0")
    profile = convert(binary, record(binary))
    assert profile.get_names() == HOT_FUNCTIONS - {"mix_value"}
    assert "mix_value" in profile.symbols and "2 functions keep their block order" in profile.stderr
    assert_layout_applied(profile, build_layout_program("-g0", *profile.get_build_flags()))


def test_landing_pads_stay_together_and_aliases_are_listed():
    sources = [PROGRAMS / "block-layout.cpp"]
    binary = build_layout_program(sources=sources)
    profile = convert(binary, record(binary))
    ((_, blocks),) = dict(read_address_map(binary))["catch_errors"]
    function = profile.get_function("catch_errors")
    pads = [block["ID"] for block in blocks if block["IsEHPad"]]
    assert set(pads) <= set(function.cluster)
    assert {function.counts[pad] > 0 for pad in pads} == {False, True}
    assert set(profile.get_function("_ZN7CounterC1Ei").names) == {"_ZN7CounterC1Ei",
                                                                  "_ZN7CounterC2Ei"}
    rebuilt = build_layout_program(*profile.get_build_flags(), sources=sources)
    assert_layout_applied(profile, rebuilt)
    assert run_program(rebuilt) == run_program(binary)


def test_split_binary_gives_same_hot_blocks():
    binary = build_layout_program()
    first = convert(binary, record(binary), prefix="first")
    rebuilt = build_layout_program(*first.get_build_flags())
    assert len(dict(read_address_map(rebuilt))["classify"]) == 2
    second = convert(rebuilt, record(rebuilt), prefix="second")
    for name in "classify", "dispatch":
        assert set(second.get_function(name).cluster) == set(first.get_function(name).cluster)


def test_cloned_blocks_are_listed_once():
    binary = build_layout_program()
    function = convert(binary, record(binary), prefix="first").get_function("classify")
    source, target = max((edge for edge in function.edges if edge[0]), key=function.edges.get)
    Path("clone.txt").write_text(f"v1\nf classify\np {source} {target}\n"
                                 f"c {' '.join(map(str, function.cluster))} {target}.1\n")
    cloned = build_layout_program(("-fbasic-block-sections=list=", Path("clone.txt").absolute()))
    assert get_block_ids(dict(read_address_map(cloned))["classify"][0][1]).count(target) == 2
    cluster = convert(cloned, record(cloned)).get_function("classify").cluster
    assert sorted(cluster) == sorted(function.cluster)


def test_hashes_let_clang_match_edited_source():
    binary = build_layout_program(*BLOCK_HASHES)
    profile = convert(binary, record(binary))
    ((_, blocks),) = dict(read_address_map(binary))["classify"]
    assert profile.get_function("classify").hashes == {block["ID"]: block["Hash"]
                                                       for block in blocks}
    edited = build_layout_program("-DEDITED")
    matched = build_layout_program("-DEDITED", *profile.get_build_flags(), "-mllvm",
                                   "-basic-block-section-match-infer")
    assert len(dict(read_address_map(matched))["classify"]) == 2
    assert run_program(matched) == run_program(edited)
    assert count_taken_branches(matched) < 0.9 * count_taken_branches(edited)


def replace_address_map(binary, content):
    Path("section").write_bytes(content)
    run_command("llvm-objcopy-22", f"--update-section={MAP_SECTION}=section", binary, "modified")
    return Path("modified").absolute()


def extract_address_map(binary):
    run_command("llvm-objcopy-22", f"--dump-section={MAP_SECTION}=section", binary, "/dev/null")
    return Path("section").read_bytes()


def encode_address_map(binary, version, features):
    """Returns the map of `binary` as LLVM's yaml2obj encodes it with `version` and `features`."""
    entries, analyses = [], []
    for _, ((address, blocks),) in read_address_map(binary):
        encoded_blocks, end = [], 0
        for block in blocks:
            flags = sum(block[name] << bit for bit, name in enumerate(
                ("HasReturn", "HasTailCall", "IsEHPad", "CanFallThrough", "HasIndirectBranch")))
            call_end = block["Size"] // 2 if features & 0x20 else 0
            encoded_blocks.append({
                "ID": block["ID"], "AddressOffset": block["Offset"] - end,
                "Size": block["Size"] - call_end, "Metadata": flags,
                **({"CallsiteEndOffsets": [call_end]} if features & 0x20 else {}),
                **({"Hash": 1} if features & 0x40 else {})})
            end = block["Offset"] + block["Size"]
        entries.append({"Version": version, "Feature": features,
                        "BBRanges": [{"BaseAddress": address, "BBEntries": encoded_blocks}]})
        post_link = features & 0x80
        successor = {"ID": 0, "BrProb": 2**31, **({"PostLinkBrFreq": 300} if post_link else {})}
        analyses.append({"FuncEntryCount": 1000, "PGOBBEntries": len(blocks) * [
            {"BBFreq": 200, "Successors": [successor] * 2,
             **({"PostLinkBBFreq": 400} if post_link else {})}]})
    section = {"Name": MAP_SECTION, "Type": "SHT_LLVM_BB_ADDR_MAP", "Entries": entries,
               **({"PGOAnalyses": analyses} if features & 7 else {})}
    header = {"Class": "ELFCLASS64", "Data": "ELFDATA2LSB", "Type": "ET_EXEC"}
    Path("map.yaml").write_text("--- !ELF\n" + json.dumps({"FileHeader": header,
                                                          "Sections": [section]}))
    run_command("yaml2obj-22", "map.yaml", "-o", "map.elf")
    return extract_address_map("map.elf")


@parametrize("version, features", {
    "2": (2, 0), "2-analysis": (2, 0x07), "2-ranges": (2, 0x08), "3": (3, 0x20), "4": (4, 0x60),
    "5-post-link": (5, 0xef)})
def test_every_map_version_gives_same_layout(version, features):
    binary = build_layout_program()
    expected = convert(binary, record(binary), prefix="expected")
    actual = convert(replace_address_map(binary, encode_address_map(binary, version, features)),
                     record(binary))
    assert actual.symbols == expected.symbols
    assert ([function.cluster for function in actual.functions] ==
            [function.cluster for function in expected.functions])
    # clang 21 and earlier reject these lines.
    assert ("\ng " in actual.text) == ("\nh " in actual.text) == (version == 5)


def assert_fails(binary, data, *fragments):
    assert_conversion_fails(binary, data, "--format=propeller", stderr_contains=fragments)


@parametrize("modify, message", {
    "truncated": (lambda content: content[:-1], "corrupt at offset"),
    "old-version": (lambda content: b"\1" + content[1:], "version 1"),
    "new-version": (lambda content: b"\6" + content[1:], "version 6"),
    "new-feature": (lambda content: content[:2] + b"\1" + content[3:], "unknown features 0x100")})
def test_invalid_map_is_rejected(modify, message):
    binary = build_layout_program()
    assert_fails(replace_address_map(binary, modify(extract_address_map(binary))), record(binary),
                 MAP_SECTION, message)


def test_binary_without_map_is_rejected():
    binary = build_program("block-layout", SOURCES)
    assert_fails(binary, record(binary), "-fbasic-block-address-map",
                 "--lto-basic-block-address-map")


def test_stripped_binary_uses_debug_file():
    binary = build_layout_program()
    expected = convert(binary, record(binary), prefix="expected")
    run_command("objcopy", "--only-keep-debug", binary, "app.debug")
    run_command("llvm-strip-22", binary, "-o", "stripped")
    actual = convert("stripped", record(binary), "--debug-binary", "app.debug")
    assert (actual.text, actual.symbols) == (expected.text, expected.symbols)


def test_aggregate_and_job_count_give_identical_files():
    binary = build_layout_program()
    expected = convert(binary, record(binary), "-j1", prefix="expected")
    run_sprofgen("aggregate", "-i", record(binary), "-o", "app.agg")
    actual = convert(binary, "app.agg", "-j4")
    assert (actual.text, actual.symbols) == (expected.text, expected.symbols)


def test_shared_library_is_reordered():
    library = build_program("liblayout.so", SOURCES, *ADDRESS_MAP, "-shared", "-fPIC")
    profile = convert(library, record(build_program("start", [], library, cc="gcc")))
    assert profile.get_names() == HOT_FUNCTIONS
    assert_layout_applied(profile, build_program("liblayout.so", SOURCES, *ADDRESS_MAP, "-shared",
                                                 "-fPIC", *profile.get_build_flags()))


def test_vmlinux_is_converted_and_module_is_rejected():
    kernel = build_kernel("-fbasic-block-address-map")
    data = kernel.make_recording(kernel.record_branches(callchains=False)).write()
    actual = convert(kernel.vmlinux, data, "--kernel")
    expected = convert(kernel.program, kernel.record_branches(callchains=False), prefix="expected")
    assert {"system_call", "schedule"} <= actual.get_names() <= read_symbols(kernel.vmlinux).keys()
    for function in actual.functions:
        assert function.cluster == expected.get_function(function.names[0]).cluster
    assert f"CLANG_PROPELLER_PROFILE_PREFIX={Path('actual').absolute()}\n" in actual.stderr
    assert_fails(kernel.module, data, "kernel module")


def test_timer_recording_gives_valid_layout():
    binary = build_layout_program("-DLOOP_COUNT=20000000")
    profile = convert(binary, record_timer(binary))
    assert profile.get_names() == HOT_FUNCTIONS
    assert all(profile.get_function(name).edges for name in ("main", "classify", "dispatch"))
    rebuilt = build_layout_program("-DLOOP_COUNT=20000000", *profile.get_build_flags())
    assert_layout_applied(profile, rebuilt)
    assert run_program(rebuilt) == run_program(binary)


@parametrize("flags, removal_flags", {
    "probes": ((), ()), "thin-lto": (THIN_LTO, ()),
    "removed": ((), ("-mllvm", "-sample-profile-remove-probe")),
    "thin-lto-removed": (THIN_LTO, ("-Wl,-mllvm,-sample-profile-remove-probe",))})
def test_second_stage_splits_only_without_pseudo_probes(flags, removal_flags):
    base = build_layout_program(*PROBES, *flags)
    flags += (*PROBES, *removal_flags,
              ("-fprofile-sample-use=", write_profile(base, record_branches(base))))
    binary = build_layout_program(*flags)
    profile = convert(binary, record(binary))
    assert any(name.endswith(".cold") for name in profile.symbols) == bool(removal_flags)
    rebuilt = build_layout_program(*flags, *profile.get_build_flags())
    assert_layout_applied(profile, rebuilt)
    assert run_program(rebuilt) == run_program(binary)


@parametrize("flags", {"no-lto": (), "thin-lto": THIN_LTO})
def test_next_lines_apply_profile(flags):
    binary = build_layout_program(*flags)
    profile = convert(binary, record(binary), prefix="a, b")
    command, lto_command = read_stats()["profiles"][0]["next"].splitlines()
    lto_flags = shlex.split(lto_command.partition("link with")[2]) if flags else []
    copy_sources()
    run_command("clang-22", "-O2", "-g", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer",
                *ADDRESS_MAP, *flags, *shlex.split(command)[1:], *lto_flags,
                *(source.name for source in SOURCES), "-o", "rebuilt")
    assert_layout_applied(profile, "rebuilt")
