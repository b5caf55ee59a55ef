# SPDX-License-Identifier: GPL-2.0
"""AArch64 programs, run under the emulator and converted on this host."""
import random

from pytest import approx

from fixtures import (LINES, NO_PIE, PROBES, PROGRAMS, RAW_CONTEXTS, build_program, build_workload,
                      read_symbols, record_branches, run_llvm_profgen)
from harness import assert_overlap, assert_profiles_equal, convert_to_text, parametrize
from perfdata import Recording

ARM64 = ("--target=aarch64-linux-gnu",)
BRANCH_PROTECTION = ("-mbranch-protection=standard",)
parametrize_build = parametrize(
    "name, flags", {"service": ("service", ()), "no-pie": ("call-patterns", NO_PIE),
                    "pac": ("call-patterns", BRANCH_PROTECTION),
                    "retaa": ("call-patterns", (*BRANCH_PROTECTION, "-march=armv8.3-a"))})


def build_far_calls():
    binary = build_program("far", [PROGRAMS / "far.c"], *ARM64, *LINES,
                           "-Wl,--section-start=.far=0x20000000,--section-start=.text=0x400000")
    assert any("Thunk" in name for name in read_symbols(binary))
    return binary


@parametrize_build
@parametrize("mode", {"probes": PROBES, "lines": LINES})
def test_flat_profile_matches_llvm_profgen(name, flags, mode):
    binary = build_workload(name, *ARM64, *mode, *flags)
    data = record_branches(binary, callchains=False)
    assert_profiles_equal(run_llvm_profgen(binary, data),
                          convert_to_text(binary, data, "--profgen-compat").profile)


@parametrize_build
def test_context_profile_matches_llvm_profgen(name, flags):
    binary = build_workload(name, *ARM64, *PROBES, *flags)
    data = record_branches(binary)
    assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS),
                          convert_to_text(binary, data, "--profgen-compat", *RAW_CONTEXTS).profile)
    assert_profiles_equal(run_llvm_profgen(binary, data),
                          convert_to_text(binary, data, "--profgen-compat").profile)


@parametrize("address_bits, tag_ignored",
             {"48-bit": (48, True), "48-bit-all": (48, False), "39-bit": (39, True)})
def test_pac_bits_are_stripped_from_return_addresses(address_bits, tag_ignored):
    binary = build_workload("call-patterns", *ARM64, *LINES, *BRANCH_PROTECTION)
    data, rng = record_branches(binary), random.Random(address_bits)
    pac_mask = (2**(55 if tag_ignored else 64) - 2**address_bits) & ~(1 << 55)
    recording = Recording.read(data)
    recording = recording.replace(
        records=[record.map_addresses(lambda address: address % 2**address_bits)
                 for record in recording.records])
    signed = [sample.replace(callchain=(*sample.callchain[:2], *(
        address | rng.getrandbits(63) & pac_mask for address in sample.callchain[2:])))
              for sample in recording.samples]
    expected = convert_to_text(binary, data, *RAW_CONTEXTS).profile
    assert any(context.count(" @ ") > 3 for context in expected.get_roots())
    assert_profiles_equal(expected, convert_to_text(binary, recording.with_samples(signed).write(),
                                                    *RAW_CONTEXTS).profile)


def test_authenticated_returns_are_decoded():
    """llvm-profgen does not decode retaa, so the same source without it is the reference."""
    plain, binary = (build_workload("call-patterns", *ARM64, *PROBES, "-march=armv8.3-a", *flags)
                     for flags in ((), BRANCH_PROTECTION))
    assert_overlap(run_llvm_profgen(plain, record_branches(plain, callchains=False)).flatten(),
                   convert_to_text(binary, record_branches(binary)).profile.flatten(), 0.98)


def test_thunks_match_llvm_profgen_in_compat_mode():
    binary = build_far_calls()
    data = record_branches(binary, callchains=False)
    assert_profiles_equal(run_llvm_profgen(binary, data),
                          convert_to_text(binary, data, "--profgen-compat").profile)


def test_calls_through_thunks_resolve_to_callee():
    profile = convert_to_text(build_far_calls(), record_branches(build_far_calls()),
                              *RAW_CONTEXTS).profile
    assert profile.get_callees() - {"main"} == {"far", "near"}
    entries = {path[0]: count for (path, _, location), count in profile.get_body_counts().items()
               if path[0].endswith("near]") and location == "2"}
    deepest = max(entries, key=len)
    assert deepest.count(" @ ") == 2 and entries[deepest] >= 0.95 * sum(entries.values())
    assert sum(entries.values()) == approx(profile.get_function_counts("far")["2"] / 4, rel=0.1)
