# SPDX-License-Identifier: GPL-2.0
"""Which binaries are profiled: `list`, the default, and one profile for several binaries."""
import json
import shutil
from pathlib import Path

from pytest import approx

from aggfile import write_aggregate
from commands import get_or_build, run_command
from fixtures import FRAME_POINTERS, PROBES, get_version, read_build_id, record_branches
from harness import (assert_conversion_fails, assert_profiles_equal, decode_profile, parametrize,
                     read_stats, run_sprofgen)
from kernels import MITIGATED, build_kernel
from perfdata import Recording, replace_fields
from profiles import Profile

LIBRARY_SOURCE = """
volatile unsigned sink;
static __attribute__((noinline)) void mix(unsigned x) { if (x % 3) sink ^= x; }
void run_library(unsigned n) { for (unsigned i = 0; i < n; i++) mix(i); }
"""
PROGRAM_SOURCE = """
void run_library(unsigned n);
extern volatile unsigned sink;
__attribute__((noinline)) void NAME(unsigned x) { if (x % 5) sink += x; }
int main(void) {
    for (unsigned i = 0; i < OWN_CALLS; i++)
        NAME(i);
    run_library(LIBRARY_CALLS);
}
"""
# Name: (calls of its own function, calls in the library, whether it has debug info).
PROGRAMS = {"first": (2000, 40000, True), "second": (1000, 20000, True), "tool": (5000, 0, False)}
CLANG = ("clang-22", *PROBES)


def build_project(compiler=CLANG, build_id="sha1"):
    """Returns a build directory with lib/libproject.so, and with PROGRAMS, which call it."""
    def make_directory(directory):
        (directory / "lib").mkdir(parents=True)
        (directory / "library.c").write_text(LIBRARY_SOURCE)
        (directory / "program.c").write_text(PROGRAM_SOURCE)
        flags = "-O2", *FRAME_POINTERS, f"-Wl,--build-id={build_id}"
        run_command(*compiler, "-g", *flags, "-shared", "-fPIC", "library.c", "-o",
                    "lib/libproject.so", cwd=directory)
        for name, (own_calls, library_calls, has_debug_info) in PROGRAMS.items():
            run_command(*((*compiler, "-g") if has_debug_info else compiler[:1]), *flags,
                        f"-DNAME=run_{name}", f"-DOWN_CALLS={own_calls}",
                        f"-DLIBRARY_CALLS={library_calls}", "program.c", "-Llib", "-lproject",
                        f"-Wl,-rpath,{directory}/lib", "-o", name, cwd=directory)

    key = [get_version(compiler[0]), compiler, build_id, LIBRARY_SOURCE, PROGRAM_SOURCE, PROGRAMS]
    return get_or_build("build", key, make_directory)


def make_inputs(build, *names):
    return [f"-i{record_branches(build / name)}" for name in names or PROGRAMS]


def convert_inputs(*args):
    process = run_sprofgen(*args, "--format=text", "-o", "actual.txt", "--stats-json", "stats.json")
    return Profile.read("actual.txt"), process.stderr


def get_converted_names():
    return [Path(profile["binary"]).name for profile in read_stats()["profiles"]]


def list_binaries(*args):
    report = json.loads(run_sprofgen("list", "--json", *args).stdout)
    return report, {Path(entry["binary"]).name: entry for entry in report["binaries"]}


def test_list_reports_each_sampled_binary():
    build = build_project()
    report, entries = list_binaries(*make_inputs(build))
    library, tool = entries["libproject.so"], entries["tool"]
    sample_count = sum(len(Recording.read(record_branches(build / name)).samples)
                       for name in PROGRAMS)
    assert report["binaries"][0] == library and report["samples"] == sample_count
    assert sum(entry["samples"] for entry in report["binaries"]) == sample_count
    assert library["share"] == approx(library["samples"] / sample_count, rel=1e-4)
    assert library["build_id"] == read_build_id(build / "lib/libproject.so")
    assert library["compiler"].startswith("clang 22.") and "clang 22." in tool["compiler"]
    assert (library["convertible"], library["mode"], library["reason"]) == (True, "probe", None)
    assert not tool["convertible"] and "no debug info" in tool["reason"]

    table = run_sprofgen("list", *make_inputs(build))
    assert not table.stderr and tool["reason"] in table.stdout
    assert table.stdout.splitlines()[1].split() == [
        f"{library['share']:.1%}", str(library["samples"]), "by", "probe",
        *library["compiler"].split(), library["build_id"], library["binary"]]


def test_list_of_aggregate_matches_recording():
    data = record_branches(build_project() / "first")
    assert list_binaries("-i", write_aggregate(data))[1] == list_binaries("-i", data)[1]


def test_list_reports_missing_binary():
    program = build_project() / "first"
    data = Recording.read(record_branches(program)).with_renamed_file(program, "/absent/\033app")
    entry = list_binaries("-i", data.write())[1]["\033app"]
    assert not entry["convertible"] and "No such file" in entry["reason"] and entry["samples"]
    assert "\033" not in run_sprofgen("list", "-i", data.write()).stdout


def test_default_for_test_suite_is_project_library():
    build = build_project()
    _, summary = convert_inputs(*make_inputs(build))
    assert get_converted_names() == ["libproject.so"]
    assert f"{build}/first (" in summary and "--binary DIRECTORY" in summary


def test_default_for_one_program_is_that_program():
    build = build_project()
    _, summary = convert_inputs(*make_inputs(build, "first"))
    assert get_converted_names() == ["first"] and f"{build}/lib/libproject.so (" in summary


def test_failed_default_names_alternatives():
    build = build_project()
    recording = Recording.read(record_branches(build / "first"))
    data = recording.with_renamed_file(build / "first", "/absent/first").write()
    assert_conversion_fails(None, data, "-q", stderr_contains=["/absent/first", "libproject.so"])


def sum_profiles(inputs, *binaries, options=()):
    """Returns llvm-profdata's sum of the separate profiles of `binaries`."""
    for index, binary in enumerate(binaries):
        run_sprofgen(*inputs, "--binary", binary, "-o", f"{index}.prof", *options)
    run_command("llvm-profdata-22", "merge", "--sample", "--extbinary", "-o", "sum.prof",
                *(f"{index}.prof" for index in range(len(binaries))))
    return decode_profile("sum.prof")


@parametrize("build_id", ["sha1", "none"])
@parametrize("options", {"probes": [], "lines": ["--use-dwarf-correlation"]})
def test_repeated_binary_gives_sum_of_profiles(options, build_id):
    build = build_project(build_id=build_id)
    inputs, binaries = make_inputs(build), [build / "first", build / "lib/libproject.so"]
    summary = run_sprofgen(*inputs, *options, *(f"--binary={path}" for path in binaries)).stderr
    actual = decode_profile("first.prof")
    assert_profiles_equal(sum_profiles(inputs, *binaries, options=options), actual)
    assert {"run_first", "run_library"} <= set(actual.get_functions())
    assert "run_second" not in actual.get_functions() and summary.count("Next:") == 1


@parametrize("build_id", ["sha1", "none"])
def test_directory_selects_each_sampled_binary_under_it(build_id):
    build = build_project(build_id=build_id)
    profile, summary = convert_inputs(*make_inputs(build), "--binary", build)
    assert get_converted_names() == ["libproject.so", "first", "second"]
    assert {"run_first", "run_second", "run_library"} <= set(profile.get_functions())
    assert f"Skipped:  {build}/tool" in summary

    aggregate = write_aggregate(*(record_branches(build / name) for name in PROGRAMS))
    assert_profiles_equal(profile, convert_inputs("-i", aggregate, "--binary", build)[0])
    run_sprofgen(*make_inputs(build), f"--binary={build}/lib/", "--stats-json", "stats.json")
    assert get_converted_names() == ["libproject.so"] and Path("lib.prof").exists()


@parametrize("build_id", ["sha1", "none"])
def test_directory_matches_binaries_from_another_host(build_id):
    build = build_project(build_id=build_id)
    recording = Recording.read(record_branches(build / "first"))
    expected = convert_inputs("-i", recording.write(), "--binary", build)[0]
    for name in "first", "lib/libproject.so":
        recording = recording.with_renamed_file(build / name, f"/absent/{name}")
    shutil.copytree(build, "copy")
    assert_profiles_equal(expected, convert_inputs("-i", recording.write(), "--binary=copy")[0])


def test_combined_profile_weights_binaries_by_period():
    build = build_project()
    second = Recording.read(record_branches(build / "second"))
    slow = second.with_samples(replace_fields(second.samples, period=4 * 101)).write()
    totals = []
    for data in record_branches(build / "second"), slow:
        profile, _ = convert_inputs(*make_inputs(build, "first"), "-i", data,
                                    "--ignore-stack-samples", f"--binary={build}/first",
                                    f"--binary={build}/second")
        totals.append([sum(profile.get_function_counts(name).values())
                       for name in ("run_first", "run_second")])
    assert totals[1][1] / totals[1][0] == approx(4 * totals[0][1] / totals[0][0], rel=0.02)


def test_gcc_reads_combined_profile():
    build = build_project(compiler=("gcc",))
    run_sprofgen(*make_inputs(build), "--binary", build, "--format=gcc")
    for source, function in ("library.c", "run_library"), ("program.c", "run_first"):
        shutil.copy(build / source, source)
        run_command("gcc", "-O2", "-g", "-fauto-profile=build.afdo", "-DNAME=run_first",
                    "-DOWN_CALLS=2000", "-DLIBRARY_CALLS=40000", "-c", source,
                    "-fdump-ipa-afdo-blocks-details=dump")
        body = Path("dump").read_text().rpartition(f"void {function} (")[2].partition("\n}")[0]
        assert "auto FDO" in body, body


@parametrize("name, message", {"unsampled": ("second", "no samples"),
                               "no-debug-info": ("tool", "no debug info"),
                               "absent": ("absent", "No such file")})
def test_unusable_named_binary_is_error(name, message):
    build = build_project()
    assert_conversion_fails(build / "first", record_branches(build / "first"),
                            *make_inputs(build, "tool"), "--binary", build / name,
                            stderr_contains=[build / name, message])


def test_other_build_among_named_binaries_is_error():
    build = build_project()
    assert_conversion_fails(build / "lib/libproject.so", record_branches(build / "first"),
                            "--binary", build_project(compiler=("gcc",)) / "first",
                            stderr_contains=[read_build_id(build / "first")])


def test_directory_without_sampled_binary_is_error():
    Path("empty").mkdir()
    assert_conversion_fails("empty", record_branches(build_project() / "first"),
                            stderr_contains=["under empty"])


@parametrize("args", {"bolt": ["--format=bolt"], "unsymbolized": ["--skip-symbolization"],
                      "branches": ["branches"], "debug-binary": ["--debug-binary=debug"]})
def test_several_binaries_with_single_binary_option_is_usage_error(args):
    assert "single file" in run_sprofgen(*args, "--binary=a", "--binary=b", status=129).stderr


def test_kernel_and_module_give_one_profile():
    kernel = build_kernel(*PROBES, *MITIGATED).apply_boot_patches()
    inputs = ["-i", kernel.make_recording(kernel.record_branches()).write()]
    run_sprofgen(*inputs, "--binary", kernel.vmlinux, "--binary", kernel.module, "-o", "both.prof")
    expected = sum_profiles(inputs, kernel.vmlinux, kernel.module,
                            options=["--vmlinux", kernel.vmlinux])
    assert_profiles_equal(expected, decode_profile("both.prof"))
