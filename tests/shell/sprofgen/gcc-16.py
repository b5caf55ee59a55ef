# SPDX-License-Identifier: GPL-2.0
"""--format=gcc with GCC 16 as the reader: discriminators, file names and first execution times."""
import re
import shutil
from collections import Counter
from pathlib import Path

from pytest import approx

from aggfile import write_aggregate
from fixtures import PROGRAMS, record_branches
from gcc_toolchains import Gcc, assert_counts, write_gcc_profile
from harness import parametrize, read_stats, write_profile
from perfdata import Recording

GCC = Gcc("")
LOOP_SOURCES = [PROGRAMS / "gcc-loops.c"]
ARTIFICIAL_SOURCES = [PROGRAMS / "gcc-artificial.cpp"]


def read_line_counts(source, profile, *flags):
    """Returns the largest count that GCC matches with a statement of each line of `source`."""
    GCC.compile([source], "-c", f"-fauto-profile={profile}", *flags,
                "-fdump-ipa-afdo_offline-details=match.dump")
    counts = Counter()
    for name, text in re.findall(r"Matching gimple function (\w+)/(.*?)(?=\nMatching|\Z)",
                                 Path("match.dump").read_text(), re.DOTALL):
        first_line = source.read_text().partition(f" {name}(")[0].count("\n") + 1
        for offset, count in re.findall(r"^ +(\d+)(?:\.\d+)? +(\d+) ", text, re.MULTILINE):
            line = first_line + int(offset)
            counts[line] = max(int(count), counts[line])
    return counts


def read_notes():
    return " ".join(read_stats()["profiles"][0]["notes"])


def build_sources(files, *flags):
    """Writes `files`, by path, and returns the sources among them and the program."""
    for path, text in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    shutil.copy(PROGRAMS / "keep.h", ".")
    sources = [Path(path) for path in files if not path.endswith(".h")]
    GCC.compile(sources, "-I.", *flags, "-o", "program")
    return sources, Path("program").absolute()


def format_function(declaration, divisor):
    """Returns a function with a keep(N) that runs N times in 60000 calls."""
    return (f'#include "keep.h"\n{declaration}(long i)\n{{\n'
            f"if (i % {divisor} == 0)\nkeep({60000 // divisor});\n}}\n")


def format_main(*names):
    return ("".join(f"void {name}(long);\n" for name in names) +
            "int main(void) {\nfor (long i = 0; i < 60000; i++) {\n" +
            "".join(f"{name}(i);\n" for name in names) + "}\n}\n")


def assert_counts_in_each_file(sources, profile, expected):
    """Compiles each source on its own, because the names of dumps omit the directory."""
    annotation = GCC.annotate(sources[:1], profile, "-I.")
    for source in sources[1:]:
        annotation.counts |= GCC.annotate([source], profile, "-I.").counts
    assert_counts(GCC, annotation, {marker: marker for marker in expected})


@parametrize("flags", {"O2": (), "O3": ("-O3",), "unrolled": ("-O3", "-funroll-loops", "-flto")})
def test_duplicated_and_merged_statements_get_known_counts(flags):
    expected = {number: int(match[1])
                for number, line in enumerate(LOOP_SOURCES[0].read_text().splitlines(), 1)
                if (match := re.search(r"/\* (\d+) \*/$", line))}
    profile = write_gcc_profile(GCC.build("gcc-loops", LOOP_SOURCES, *flags))
    actual = read_line_counts(LOOP_SOURCES[0], profile, *flags)
    assert {line: actual[line] for line in expected} == approx(expected, rel=0.15)


def test_loop_copies_get_known_counts_without_statement_markers():
    profile = write_gcc_profile(GCC.build("gcc-loops", LOOP_SOURCES, "-O3", "-g1"))
    counts = read_line_counts(LOOP_SOURCES[0], profile, "-O3", "-g1")
    assert (counts[14], counts[20]) == approx((618000, 36000), rel=0.15)


@parametrize("flags", {"plain": (), "lto": ("-flto",)})
def test_coroutine_lambdas_and_constructor_with_local_argument_get_known_counts(flags):
    profile = write_gcc_profile(GCC.build("gcc-artificial", ARTIFICIAL_SOURCES, *flags))
    assert "-g1" not in read_notes()
    annotation = GCC.annotate(ARTIFICIAL_SOURCES, profile)
    assert_counts(GCC, annotation,
                  {marker: marker for marker in (4000, 10000, 20000, 30000, 60000)})
    assert b"_EC2El" in profile.read_bytes() and b"_EC4El" not in profile.read_bytes()


def test_line_tables_only_locate_coroutine_and_lambda_and_report_inlined_lambda():
    profile = write_gcc_profile(GCC.build("gcc-artificial", ARTIFICIAL_SOURCES, "-g1"))
    assert "-g instead of -g1" in read_notes()
    assert_counts(GCC, GCC.annotate(ARTIFICIAL_SOURCES, profile, "-g1"),
                  {10000: 10000, 20000: 20000})


def test_files_with_same_base_name_keep_their_counts():
    sources, program = build_sources({"reader/util.c": format_function("void read_one", 3),
                                      "writer/util.c": format_function("void write_one", 5),
                                      "main.c": format_main("read_one", "write_one")})
    assert_counts_in_each_file(sources[:2], write_gcc_profile(program), [20000, 12000])
    assert "static functions" not in read_notes()


def test_header_with_two_paths_keeps_its_counts():
    sources, program = build_sources({
        "lib/shared.h": "#pragma once\n" + format_function("static noinline void first", 3) +
        format_function("static noinline void second", 5),
        "a.c": '#include "lib/shared.h"\nvoid run_a(long i) { first(i); }\n',
        "lib/b.c": '#include "../lib/shared.h"\nvoid run_b(long i) { second(i); }\n',
        "main.c": format_main("run_a", "run_b")})
    assert_counts_in_each_file(sources[:2], write_gcc_profile(program), [20000, 12000])
    assert "static functions" not in read_notes()


def test_static_functions_with_same_name_and_base_name_are_reported():
    _, program = build_sources({
        **{f"{name}/util.c": format_function("static noinline void helper", divisor) +
           f"void {name}(long i) {{ helper(i); }}\n"
           for name, divisor in [("reader", 3), ("writer", 5)]},
        "main.c": format_main("reader", "writer")})
    write_gcc_profile(program)
    assert "static functions of different files share 1 of the names" in read_notes()


PHASES = ["third", "first", "fourth", "second"]


def build_phases():
    """Returns a program whose functions start in another order than they are defined in."""
    return build_sources({"phases.c": '#include "keep.h"\n' + "".join(
        f"noinline void {name}(long n) {{ while (n--) keep({index}); }}\n"
        for index, name in enumerate(PHASES)) +
        "int main(void) { first(9000); second(9000); third(9000); fourth(9000); first(9000); }\n"})


def test_functions_are_ordered_by_first_execution():
    sources, program = build_phases()
    aggregate = write_aggregate(record_branches(program, callchains=False))
    GCC.compile(sources, "-S", "-fprofile-reorder-functions", "-fno-ipa-cp",
                f"-fauto-profile={write_profile(program, aggregate, '--format=gcc')}")
    assert (re.findall(rf"^({'|'.join(PHASES)}):", Path("phases.s").read_text(), re.MULTILINE) ==
            ["first", "second", "third", "fourth"])


def test_first_execution_times_are_independent_of_input_order_and_aggregation():
    _, program = build_phases()
    recording = Recording.read(record_branches(program, callchains=False))
    # Each file's timestamps start at the same value, so each has the earliest of some function.
    one, other = (recording.with_samples(samples).write(f"{index}.data")
                  for index, samples in enumerate(recording.split_samples()))

    def convert(first, *options):
        return write_profile(program, first, "--format=gcc", *options).read_bytes()

    expected = convert(one, f"-i{other}", "-j4")
    assert convert(other, f"-i{one}", "-j1") == expected
    assert convert(write_aggregate(other, output="other.agg"), f"-i{one}") == expected
    assert convert(write_aggregate("other.agg", write_aggregate(one, output="one.agg"))) == expected


def test_unexecuted_code_is_cold_despite_static_prediction():
    sources, program = build_sources({
        "check.c": '#include "keep.h"\nvoid check(long i)\n{\nkeep(60000);\n'
                   "switch (i >> 20) {\ncase 1:\nwhile (i--)\nkeep(2);\nbreak;\n"
                   "case 2:\nkeep(3);\nbreak;\ncase 3:\nkeep(4);\n}\n}\n",
        "main.c": format_main("check")})
    counts = GCC.annotate(sources[:1], write_gcc_profile(program), "-I.").counts
    assert all(0 < counts[marker] < counts[60000] / 10000 for marker in (2, 3, 4))
