# SPDX-License-Identifier: GPL-2.0
"""Seeded corruption gives an error or a profile that LLVM reads, never a crash."""
import random
import re
from pathlib import Path

from commands import run_command
from fixtures import LINES, PROBES, build_call_patterns, record_branches
from harness import convert_to_text, make_input_args, parametrize, run_sprofgen
from perfdata import Recording


def find_section_range(binary, section):
    match = re.search(rf"\] {re.escape(section)} +\w+ +\w+ (\w+) (\w+)",
                      run_command("readelf", "-SW", binary).stdout)
    return int(match[1], 16), int(match[2], 16)


@parametrize("section", [".pseudo_probe", ".pseudo_probe_desc", ".symtab", ".text", ".debug_info",
                         ".debug_abbrev", ".debug_line", ".debug_rnglists"])
def test_corrupt_section_converts_or_fails_cleanly(section):
    binary = build_call_patterns(*(LINES if section.startswith(".debug") else PROBES),
                                 "-ffunction-sections")
    data, (start, size) = record_branches(binary, limit=200), find_section_range(binary, section)
    assert convert_to_text(binary, data).used == 200
    for seed in range(12):
        rng, content = random.Random(seed), bytearray(binary.read_bytes())
        for _ in range(1 + seed % 4):
            content[start + rng.randrange(size)] = rng.choice([0, 0x80, 0xff, rng.randrange(256)])
        Path(f"seed{seed}").write_bytes(content)
        process = run_sprofgen(*make_input_args(f"seed{seed}", data), "-o", f"seed{seed}.prof",
                               status=None)
        assert process.returncode in (0, 1) and process.stderr, seed
        assert Path(f"seed{seed}.prof").exists() == (process.returncode == 0), seed
        if process.returncode == 0:
            run_command("llvm-profdata-22", "show", "--sample", f"seed{seed}.prof")


@parametrize("flags", {"probes": PROBES, "lines": LINES})
@parametrize("seed", range(3))
def test_corrupt_samples_keep_profile_close(flags, seed):
    binary, rng = build_call_patterns(*flags), random.Random(seed)
    recording = Recording.read(record_branches(binary))
    valid_addresses = [address for sample in recording.samples[:50]
                       for address in sample.branches[0][:2]]

    def corrupt_address(address):
        if rng.random() > 0.2:
            return address
        return rng.choice(
            [0, 2**64 - 1, address + 1, rng.getrandbits(64), rng.choice(valid_addresses)])

    samples = [sample.map_addresses(corrupt_address) if rng.random() < 0.05 else sample
               for sample in recording.samples]
    samples += [samples[0].replace(callchain=()),
                samples[1].replace(callchain=samples[1].callchain[:1]),
                samples[2].replace(callchain=samples[2].callchain + samples[2].callchain[1:] * 500),
                samples[3].replace(branches=samples[3].branches * 60), samples[4].replace(period=0)]
    result = convert_to_text(binary, recording.with_samples(samples).write())
    assert result.stats["samples"]["total"] == len(samples)
    expected = convert_to_text(binary, record_branches(binary)).profile
    assert expected.flatten().compute_overlap(result.profile.flatten()) > 0.9
