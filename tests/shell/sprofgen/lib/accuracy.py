#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Compares LLVM's final block frequencies with the block counts that a rebuilt program executes.

usage: accuracy.py PERF BINARY RECORDING

BINARY is built with the profile and ADDRESS_MAP_FLAGS, and under ThinLTO is also linked with
ADDRESS_MAP_LTO_FLAGS. These do not change the code. RECORDING holds the branch stacks of that
BINARY on the training input. Neither figure depends on timing:

  accuracy    mean over executed bytes of min(estimated, actual) / max(estimated, actual) for each
              block, after scaling by the median ratio; 1 is a perfect profile
  unprofiled  share of executed bytes in functions whose entry count is zero or missing
"""
import bisect
import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from commands import run_command

ANALYSIS_OPTION = "-pgo-analysis-map=func-entry-count,bb-freq"
ADDRESS_MAP_FLAGS = ("-fbasic-block-address-map", "-mllvm", ANALYSIS_OPTION)
# -Wl splits its argument at commas.
ADDRESS_MAP_LTO_FLAGS = ("-Wl,--lto-basic-block-address-map",
                         "-Wl,-mllvm,-pgo-analysis-map=func-entry-count",
                         "-Wl,-mllvm,-pgo-analysis-map=bb-freq")
ADDRESS_MAP_RUSTC_FLAGS = ("-Cllvm-args=-basic-block-address-map", f"-Cllvm-args={ANALYSIS_OPTION}")


class Block(NamedTuple):
    address: int
    size: int
    estimated_count: float
    function: str
    has_entry_count: bool


class Accuracy(NamedTuple):
    """The lists hold (function, share of all executed bytes), largest share first.

    The shares add up to unprofiled_share in unprofiled_functions, and to 1 - accuracy in
    function_losses.
    """

    accuracy: float
    unprofiled_share: float
    unprofiled_functions: list[tuple[str, float]]
    function_losses: list[tuple[str, float]]


def read_blocks(binary: str | Path) -> list[Block]:
    """Returns the non-empty blocks of binary's .llvm_bb_addr_map, sorted by address."""
    blocks = []
    dump = run_command("llvm-readobj-22", "--elf-output-style=JSON", "--bb-addr-map", binary).stdout
    for entry in json.loads(dump)[0].get("BBAddrMap", []):
        function = entry["Function"]
        analysis = function["PGO analyses"]
        entry_count = analysis["FuncEntryCount"]
        frequencies = [block["Frequency"] for block in analysis["PGO BB entries"]]
        extents = [(part["Base Address"] + block["Offset"], block["Size"])
                   for part in function["BB Ranges"] for block in part["BB Entries"]]
        blocks += [Block(address, size, entry_count * frequency / frequencies[0],
                         function["Name"], bool(entry_count))
                   for (address, size), frequency in zip(extents, frequencies) if size]
    assert blocks, f"{binary} has no address map: build it with {' '.join(ADDRESS_MAP_FLAGS)}"
    return sorted(blocks)


def read_actual_counts(perf: str | Path, binary: str | Path, recording: str | Path,
                       blocks: list[Block]) -> list[int]:
    """Returns, for each of blocks, how many fall-through ranges in recording cover its start."""
    starts = [block.address for block in blocks]
    deltas = [0] * (len(blocks) + 1)
    ranges = run_command(perf, "sprofgen", "-q", "-i", recording, "--binary", binary,
                         "--format=bolt", "-o", "-").stdout
    for line in ranges.splitlines():
        kind, *fields = line.split()
        if kind in ("F", "r") and not any(field.startswith("X") for field in fields):
            deltas[bisect.bisect_left(starts, int(fields[0], 16))] += int(fields[2])
            deltas[bisect.bisect_right(starts, int(fields[1], 16))] -= int(fields[2])
    return list(itertools.accumulate(deltas))[:-1]


def compute_scale(executed: list[tuple[Block, int]]) -> float:
    """Returns the median of estimated / actual count, weighted by executed bytes."""
    ratios = sorted((block.estimated_count / count, count * block.size)
                    for block, count in executed if block.estimated_count)
    cumulative = list(itertools.accumulate(weight for _, weight in ratios))
    return ratios[bisect.bisect_left(cumulative, cumulative[-1] / 2)][0] if ratios else 1


def sort_shares(shares: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(shares.items(), key=lambda item: -item[1])


def measure_accuracy(perf: str | Path, binary: str | Path, recording: str | Path,
                     excluded_functions: Container[str] = ()) -> Accuracy:
    """excluded_functions holds symbol names without ThinLTO's .llvm.HASH suffix."""
    blocks = [block for block in read_blocks(binary)
              if block.function.partition(".llvm.")[0] not in excluded_functions]
    counts = read_actual_counts(perf, binary, recording, blocks)
    executed = [(block, count) for block, count in zip(blocks, counts) if count]
    assert executed, f"{recording} has no branch in the blocks of {binary}"
    total_bytes = sum(count * block.size for block, count in executed)
    scale = compute_scale(executed)
    losses: dict[str, float] = defaultdict(float)
    unprofiled: dict[str, float] = defaultdict(float)
    for block, count in executed:
        share = count * block.size / total_bytes
        smaller, larger = sorted((block.estimated_count / scale, count))
        losses[block.function] += share * (1 - smaller / larger)
        if not block.has_entry_count:
            unprofiled[block.function] += share
    return Accuracy(1 - sum(losses.values()), sum(unprofiled.values()), sort_shares(unprofiled),
                    sort_shares(losses))


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    result = measure_accuracy(*sys.argv[1:])
    print(f"accuracy {result.accuracy:.3f}, unprofiled {result.unprofiled_share:.1%}")
    for title, shares in (("Unprofiled", result.unprofiled_functions),
                          ("Lost accuracy", result.function_losses)):
        if shares:
            print(f"{title}:")
        for name, share in shares[:10]:
            print(f"{share:8.2%}  {name}")


if __name__ == "__main__":
    main()
