# SPDX-License-Identifier: GPL-2.0
"""The single-file benchmark programs, and their run lengths."""
from pathlib import Path

from fixtures import WORKLOADS, build_program

BENCH_WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
LUA = Path("/usr/share/cargo/registry/lua52-sys-0.1.2/lua/src")
# Source; rounds for 20,000 branch stacks or more; rounds for about 1.5 s.
TRAINING = {
    "js": ("js.c", 12, 260), "json": ("json.cpp", 30, 1200), "image": ("image.c", 8, 200),
    "font": ("font.c", 24, 800), "regex": ("regex.cpp", 40, 2400), "toml": ("toml.cpp", 30, 2000),
    "format": ("format.cpp", 60, 5000), "texture": ("texture.c", 36, 1200),
}
# These must not be used to fit the model or to choose its parameters.
HELD_OUT = {
    "lua": ("lua.c", 60, 2000), "xml": ("xml.cpp", 60, 2000), "graph": ("graph.cpp", 60, 1000),
    "nearest": ("nearest.cpp", 60, 1500), "algebra": ("algebra.cpp", 100, 2500),
}
PROGRAMS = {**TRAINING, **HELD_OUT}


def build_benchmark(name, *flags):
    sources = [(WORKLOADS if name in ("js", "json") else BENCH_WORKLOADS) / PROGRAMS[name][0]]
    if name == "lua":
        sources += sorted(set(LUA.glob("*.c")) - {LUA / "lua.c", LUA / "luac.c"})
    return build_program(name, sources, *flags, "-lm")
