# SPDX-License-Identifier: GPL-2.0
"""Runs the GCCs that read the profiles, and parses the annotated counts from their dumps.

The tests use the default gcc, or those in the conda prefixes that $SPROFGEN_GCCS lists.
"""
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pytest import approx

from commands import find_tool, get_or_build, run_command
from fixtures import record_branches, require_build_files
from harness import write_profile


@dataclass
class Gcc:
    prefix: str

    def find_driver(self, sources):
        is_cxx = any(source.suffix == ".cpp" for source in sources)
        return find_tool(self.prefix + ("g++" if is_cxx else "gcc"))

    @property
    def release(self):
        return int(run_command(self.find_driver([]), "-dumpversion").stdout.split(".")[0])

    def compile(self, sources, *flags, **options):
        require_build_files(source.name for source in sources)
        return run_command(self.find_driver(sources), "-O2", "-g", "-Wl,--build-id", *sources,
                           *flags, timeout=3600, **options)

    def build(self, name, sources, *flags):
        """Like fixtures.build_program(), but `flags` must not name input files."""
        files = [*sources, *sorted(sources[0].parent.glob("*.h"))]

        def make_file(path):
            for file in files:
                shutil.copy(file, path.parent)
            self.compile([Path(source.name) for source in sources], *flags, "-o", name,
                         cwd=path.parent)

        # conda's compilers link programs to the libraries in their prefix.
        key = [self.prefix, run_command(self.find_driver(sources), "--version").stdout, *files,
               *flags]
        return get_or_build(name, key, make_file)

    def annotate(self, sources, profile, *flags):
        """Compiles `sources` with `profile` in the working directory, and returns the Annotation.
        """
        process = self.compile(sources, "-c", f"-fauto-profile={profile}", *flags,
                               "-fdump-ipa-afdo-blocks-details", "-fopt-info-optimized")
        result = Annotation({}, {}, process.stderr)
        for dump in Path().glob("*i.afdo"):
            for name, text in re.findall(r"(\S+) \(.*\n\{\n((?s:.*?))\n\}\n", dump.read_text()):
                result.add_function(name, text)
        return result


@dataclass
class Annotation:
    counts: dict    # by the constant in a keep()
    containing_functions: dict     # the function that contains that keep() after inlining
    messages: str

    def add_function(self, name, text):
        for block in text.split(";;   basic block ")[1:]:
            count = re.match(r"\d+, loop depth \d+, count (\d+) \(auto FDO", block)
            for marker in map(int, re.findall(r'__asm__.*"r" (\d+) ', block)):
                self.counts[marker] = count and int(count[1])
                self.containing_functions[marker] = name


def find_gcc_toolchains():
    """Returns the toolchains to test, by name."""
    directories = os.environ.get("SPROFGEN_GCCS", "").split()
    return {Path(directory).name: Gcc(f"{Path(directory).absolute()}/bin/x86_64-conda-linux-gnu-")
            for directory in directories} or {"gcc": Gcc("")}


def write_gcc_profile(binary, *options, callchains=False):
    """A sample has 31 ranges, so period 31 makes the profile's counts equal execution counts."""
    return write_profile(binary, record_branches(binary, period=31, callchains=callchains),
                         "--format=gcc", "--stats-json", "stats.json", *options,
                         output="actual.afdo")


def assert_counts(gcc, annotation, expected):
    actual = {marker: annotation.counts[marker] or 0 for marker in expected}
    # GCC 16 scales all counts up.
    scale = sum(actual.values()) / sum(expected.values()) if gcc.release >= 16 else 1
    assert {marker: count / scale for marker, count in actual.items()} == approx(expected, rel=0.05)
