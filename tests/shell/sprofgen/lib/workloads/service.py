#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write the C sources of a large, flat-profiled program with deep, varied call stacks.

usage: service.py DIRECTORY FUNCTIONS [SEED]; the program takes a number of requests.
It models a large service, where context count and code size dominate conversion time.
"""
import random
import sys
from pathlib import Path

LAYERS, UNITS, HELPERS = 24, 16, 40
directory, width = Path(sys.argv[1]), int(sys.argv[2]) // LAYERS
rng = random.Random(int(sys.argv[3]) if len(sys.argv) > 3 else 1)


def generate_helper(index: int) -> str:
    inner = f"h{rng.randrange(index)}(x)" if index else "x >> 9"
    return (f"static inline u64 h{index}(u64 x)\n{{\n\tx = x * {rng.getrandbits(62) | 1}UL + 1;\n"
            f"\tif (x >> 56 < {rng.choice([8, 64, 200])})\n\t\tsink += {inner};\n\treturn x;\n}}\n")


def generate_function(layer: int, index: int) -> str:
    def choose_callee() -> str:
        return f"f{layer + 1}_{rng.randrange(width)}" if layer + 1 < LAYERS else "leaf"

    return (f"u64 f{layer}_{index}(u64 x)\n{{\n\tx = h{rng.randrange(HELPERS)}(x);\n"
            f"\tfor (u64 i = x >> 62; i; i--)\n\t\tsink ^= h{rng.randrange(HELPERS)}(x + i);\n"
            f"\tif (x >> 56 < 230)\n\t\tx += {choose_callee()}(x);\n"
            f"\telse if (x & 1UL << 40)\n\t\treturn {choose_callee()}(x + 1);\n"
            f"\telse\n\t\tx -= (x & 1UL << 41 ? {choose_callee()} : {choose_callee()})(x);\n"
            f"\tif ((x >> 32 & 255) < 12)\n\t\tx ^= {choose_callee()}(x);\n"
            f"\treturn h{rng.randrange(HELPERS)}(x);\n}}\n")


directory.mkdir(parents=True, exist_ok=True)
names = [(layer, index) for layer in range(LAYERS) for index in range(width)]
(directory / "service.h").write_text(
    "typedef unsigned long u64;\nextern volatile u64 sink;\nu64 leaf(u64);\n"
    + "".join(f"u64 f{layer}_{index}(u64);\n" for layer, index in names)
    + "".join(generate_helper(index) for index in range(HELPERS)))
for unit in range(UNITS):
    (directory / f"unit{unit}.c").write_text(
        '#include "service.h"\n'
        + "".join(generate_function(*name) for name in names[unit::UNITS]))
(directory / "main.c").write_text(
    '#include <stdio.h>\n#include <stdlib.h>\n#include "service.h"\nvolatile u64 sink;\n'
    "u64 leaf(u64 x) { return x + 1; }\n"
    f"static u64 (*const handlers[])(u64) = {{ {', '.join(f'f0_{i}' for i in range(width))} }};\n"
    "int main(int argc, char **argv)\n{\n\tu64 x = 1;\n\n\tfor (long i = atol(argv[1]); i; i--)\n"
    f"\t\tx = handlers[(x >> 33) % {width} * (x >> 13 & 1023) >> 10](x + i);\n"
    '\tprintf("%lu\\n", x);\n}\n')
