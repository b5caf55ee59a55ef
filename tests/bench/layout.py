# SPDX-License-Identifier: GPL-2.0
"""the time of --format=propeller beside --format=bolt, also for huge functions and binaries"""
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from commands import get_or_build, run_command
from fixtures import build_workload, record_branches
from measure import Bench, format_megabytes

# The flags of an address map entry.
RETURNS, FALLS_THROUGH = 1, 8


def format_function(name: str, blocks: list[str]) -> str:
    """Returns assembly for a function and its address map. Block i has the label .L{name}_{i}."""
    lines = [f'.text\n.type {name}, @function\n{name}:']
    lines += [f".L{name}_{index}: {code}" for index, code in enumerate([*blocks, ""])]
    lines += [f'.size {name}, . - {name}\n.section .llvm_bb_addr_map, "", @0x6fff4c0a',
              f".byte 5, 0, 0\n.quad {name}\n.uleb128 {len(blocks)}"]
    lines += [f".uleb128 {index}, 0, .L{name}_{index + 1} - .L{name}_{index}, "
              f"{RETURNS if code.endswith('ret') else FALLS_THROUGH}"
              for index, code in enumerate(blocks)]
    return "\n".join(lines) + "\n"


def generate_large_function(block_count: int) -> str:
    """Each block ends in a pseudo-random branch to a random block. %r12 counts down."""
    rng = random.Random(1)
    return format_function("work", [
        f"sub $1, %r12; js .Lwork_{block_count}" if index % 8 == 0 else
        "imul $69069, %ebx; inc %ebx; test $0x3000000, %ebx; "
        f"jz .Lwork_{rng.randrange(block_count)}" for index in range(block_count - 1)
    ] + ["jmp .Lwork_0", "ret"])


def generate_many_functions(function_count: int) -> str:
    """The functions form a binary call tree, in random address order."""
    indexes = list(range(1, function_count))
    random.Random(1).shuffle(indexes)
    return format_function("work", ["call f1; sub $50000, %r12; jns .Lwork_0", "ret"]) + "".join(
        format_function(f"f{index}", [
            f"inc %ebx; test $3, %ebx; jnz .Lf{index}_2", "nop",
            "".join(f"call f{child}; " for child in (2 * index, 2 * index + 1)
                    if child < function_count) + "ret"]) for index in indexes)


def build_generated(generate: Callable[[int], str], size: int) -> Path:
    def build(path: Path) -> None:
        path.with_suffix(".s").write_text(
            ".globl _start\n_start: mov $500000, %r12; call work\n"
            "mov $60, %eax; xor %edi, %edi; syscall\n" + generate(size))
        run_command("clang-22", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--build-id",
                    path.with_suffix(".s"), "-o", path)

    return get_or_build("generated", [Path(__file__), generate.__name__, size], build)


INPUTS: dict[str, Callable[[], Path]] = {
    "js, C": lambda: build_workload("js", "-fbasic-block-address-map"),
    "one function of 1,000 blocks": lambda: build_generated(generate_large_function, 1000),
    "one function of 10,000 blocks": lambda: build_generated(generate_large_function, 10000),
    "10,000 functions": lambda: build_generated(generate_many_functions, 10000),
    "100,000 functions": lambda: build_generated(generate_many_functions, 100000),
}


def rows(bench: Bench) -> Iterator[dict[str, str]]:
    for name, build in bench.select_inputs(INPUTS):
        binary = build()
        args = [bench.scale(100)] if binary.name == "js" else []
        data = record_branches(binary, *args, callchains=False)
        bolt = bench.measure_sprofgen(binary, data, "--format=bolt")
        propeller = bench.measure_sprofgen(binary, data, "--format=propeller")
        yield {"input": name, "size": format_megabytes(data), "bolt": bolt.time,
               "propeller": propeller.time, "ratio": f"{propeller.seconds / bolt.seconds:.1f}",
               "peak": propeller.memory}
