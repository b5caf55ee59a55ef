# SPDX-License-Identifier: GPL-2.0
"""Records programs/branch-probabilities.c, and parses `perf sprofgen branches --json`."""
import json
import shutil

from commands import get_or_build
from fixtures import NO_PIE, PROGRAMS, build_program, record_branches
from harness import make_input_args, run_sprofgen

SOURCE = PROGRAMS / "branch-probabilities.c"
ROUNDS, PERIOD = 50000, 211


def record_branch_probabilities(*flags, cc="clang", callchains=False, rounds=ROUNDS, **options):
    """Returns the non-PIE binary and its recording. `cc` can also be "clang++"."""
    source = SOURCE
    if cc.endswith("++"):
        source = get_or_build("branch-probabilities.cpp", [SOURCE],
                              lambda path: shutil.copy(SOURCE, path))
    binary = build_program("branch-probabilities", [source], *NO_PIE, *flags, cc=cc.rstrip("+"))
    return binary, record_branches(binary, rounds, period=PERIOD, callchains=callchains, **options)


def find_tagged_line(tag, source=SOURCE):
    (line,) = [line for line, text in enumerate(source.read_text().splitlines(), 1)
               if f"/* {tag} */" in text]
    return line


class BranchReport(dict):
    def __init__(self, binary, data, *args):
        super().__init__(json.loads(
            run_sprofgen("branches", "--json", *make_input_args(binary, data), *args).stdout))

    def get_by_function(self, function):
        """Returns the branches of `function`, hottest first. C++ parameter lists are ignored."""
        return [branch for branch in self["branches"]
                if branch["function"].split("(")[0] == function]

    def get_by_tag(self, tag, source=SOURCE):
        return [branch for branch in self["branches"]
                if branch["line"] == find_tagged_line(tag, source)]
