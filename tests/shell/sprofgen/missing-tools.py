# SPDX-License-Identifier: GPL-2.0
"""A missing tool skips a test with exit status 2, or fails it if SPROFGEN_REQUIRE_TOOLS is 1."""
import os
from pathlib import Path

from commands import LIB, run_command
from harness import parametrize

parametrize_requirement = parametrize("required, status", {"perf-test": ("", 2),
                                                           "make-test": ("1", 1)})


def make_path_without(tool):
    """Returns a PATH that has every program of the current one except `tool`."""
    directory = Path("bin").absolute()
    directory.mkdir()
    programs = {program.name: program for entry in reversed(os.get_exec_path())
                for program in Path(entry).absolute().glob("*") if program.name != tool}
    for name, program in programs.items():
        (directory / name).symlink_to(program)
    return str(directory)


def run_cases(statements, status, required="", **env):
    """Runs a test file that has one case for each of `statements`, and returns its output."""
    Path("cases.py").write_text("import commands, fixtures\n" + "".join(
        f"def test_{index}(): {statement}\n" for index, statement in enumerate(statements)))
    return run_command(LIB / "run-cases", "cases.sh", status=status,
                       env={"SPROFGEN_REQUIRE_TOOLS": required, **env}).stdout


@parametrize_requirement
@parametrize("tool, statement", {
    "pytest": ("pytest-3", "pass"),
    "clang": ("clang-22", "fixtures.build_call_patterns()"),
    "qemu": ("qemu-x86_64", "fixtures.record_branches(commands.find_tool('true'))"),
    "rustc": ("rustc", "commands.run_command('rustc', '--version')"),
})
def test_missing_program_sets_exit_status(tool, statement, required, status):
    output = run_cases([statement], status, required, PATH=make_path_without(tool))
    assert f"{tool} is missing" in output


@parametrize_requirement
def test_missing_header_sets_exit_status(required, status):
    statement = ("fixtures.REQUIRED_FILES['json.cpp'] = 'absent.hpp'; "
                 "fixtures.REQUIRED_FILES.pop('-fuse-ld=lld'); fixtures.build_workload('json')")
    output = run_cases(["pass", statement], status, required)
    assert "absent.hpp is missing" in output and "1 passed" in output


@parametrize("statements, status", {
    "pass": (["pass"], 0),
    "failure-and-skip": (["assert False", "commands.find_tool('absent')"], 1),
    "collection-error": (["syntax error"], 1),
})
def test_other_results_are_not_skips(statements, status):
    run_cases(statements, status)
