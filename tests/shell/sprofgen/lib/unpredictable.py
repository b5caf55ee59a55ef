# SPDX-License-Identifier: GPL-2.0
"""Builds the clang plugin, and parses its file of unpredictable locations."""
import functools
from pathlib import Path

from commands import LIB, get_or_build, require_file, run_command
from fixtures import PROGRAMS, get_version

RANDOM_BRANCH_SOURCE = PROGRAMS / "random-branch.c"


@functools.cache
def build_plugin():
    require_file("/usr/include/llvm-22/llvm/IR/PassManager.h")
    root = LIB.parents[3]
    directory = root / "util/sprofgen-plugin"
    return get_or_build("sprofgen-unpredictable.so",
                        [get_version("clang-22"), *sorted(directory.iterdir())],
                        lambda path: run_command("make", "-f", directory / "plugin.mk", "plugin",
                                                 f"PLUGIN={path}", cwd=root, env={"MAKEFLAGS": ""}))


def make_plugin_flags(locations, as_cache_keys=False):
    """Returns flags for clang or, with `as_cache_keys`, for build_program()."""
    flags = [("-fpass-plugin=", build_plugin()), "-mllvm", ("-sprofgen-unpredictable=", locations)]
    return flags if as_cache_keys else ["".join(map(str, flag)) for flag in flags]


def read_unpredictable_locations(path):
    lines = (line.split("#")[0].strip() for line in Path(path).read_text().splitlines())
    return set(filter(None, lines))
