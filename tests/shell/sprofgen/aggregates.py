# SPDX-License-Identifier: GPL-2.0
"""Aggregates as inputs: any merge of them must give the same output as their recordings."""
import random
import shutil
from pathlib import Path

from aggfile import read_binaries, write_aggregate
from commands import find_perf, measure_peak_memory, run_command
from fixtures import (LINES, PROBES, RAW_CONTEXTS, build_call_patterns, build_workload,
                      record_branches, record_known_counts)
from harness import (assert_conversion_fails, assert_profiles_equal, convert_to_text,
                     make_isolated_env, make_pipe_wrapper, parametrize, read_stats, run_sprofgen,
                     write_profile)
from kernels import KERNEL_ONLY, MITIGATED, MODULE_PATH, build_kernel
from perfdata import CALLCHAIN, CPU_CLOCK, Recording, replace_fields
from profiles import Profile

NO_BUILD_ID = "-Wl,--build-id=none"


def split_recording(data, periods=(1009, 1009, 303, 7)):
    """Distributes the samples of `data` over one recording for each of `periods`."""
    recording = Recording.read(data)
    return [recording.with_samples(
        replace_fields(recording.samples[i::len(periods)], period=period)).write(f"part{i}.data")
            for i, period in enumerate(periods)]


def convert_inputs(binary, first, *rest, options=()):
    """Returns the profile's bytes, the sample statistics and the event name."""
    path = write_profile(binary, first, *(f"-i{path}" for path in rest), *options,
                         "--stats-json=stats.json")
    return path.read_bytes(), read_stats()["samples"], read_stats()["event"]


def write_with_binary_path(binary, data, path, output="moved.data"):
    return Recording.read(data).with_renamed_file(binary, Path(path).absolute()).write(output)


@parametrize("name, flags, callchains, options", {
    "preinlined": ("service", PROBES, True, ()),
    "c++": ("json", PROBES, True, ("--trim-cold-profile",)),
    "tail-calls": ("call-patterns", PROBES, True, RAW_CONTEXTS),
    "line-contexts": ("call-patterns", LINES, True, ()),
    "flat": ("json", LINES, False, ()),
    "flattened": ("call-patterns", PROBES, True, ("--ignore-stack-samples",)),
})
def test_merge_is_independent_of_order_and_grouping(name, flags, callchains, options):
    binary = build_workload(name, *flags)
    a, b, c, d = split_recording(record_branches(binary, callchains=callchains))
    expected = convert_inputs(binary, a, b, c, d, options=options)
    combined = write_aggregate(a, b, c, d, output="whole.agg")
    da, ca = write_aggregate(d, output="d.agg"), write_aggregate(c, a, output="ca.agg")
    nested = write_aggregate(write_aggregate(b, da, output="bd.agg"), ca, options=["-j1"],
                             output="n.agg")
    assert nested.read_bytes() == combined.read_bytes() == write_aggregate(combined).read_bytes()
    assert convert_inputs(binary, combined, options=options) == expected
    assert convert_inputs(binary, da, b, ca, options=options) == expected
    assert convert_inputs(None, ca, da, b, options=options)[0] == expected[0]


def test_aggregate_preserves_known_counts():
    binary, data = record_known_counts(*PROBES)
    ranges = read_binaries(write_aggregate(data))["known-counts"].ranges
    period_gcd = read_binaries("perf.agg")["known-counts"].totals["period_gcd"]
    assert {250 * period_gcd, 750 * period_gcd} <= set(ranges.values())
    assert convert_to_text(binary, "perf.agg").profile.get_function_counts("rare") == {"1": 250}


def test_aggregate_keeps_every_binary():
    data = record_branches(build_workload("json", *LINES))
    run_sprofgen("--all", "-i", data, "-o", "direct/deep")
    run_sprofgen("--all", "-i", write_aggregate(data), "-o", "merged")
    direct, merged = ({path.name: path.read_bytes() for path in Path(directory).iterdir()}
                      for directory in ("direct/deep", "merged"))
    assert direct == merged and {"json.prof", "libc.so.6.prof"} <= merged.keys()
    only = write_aggregate("perf.agg", output="one.agg",
                           options=["--binary", build_workload("json", *LINES)])
    assert [name for name, aggregate_binary in read_binaries(only).items()
            if aggregate_binary.ranges] == ["json"]


@parametrize("command", {"gcc": ["--format=gcc"], "bolt": ["--format=bolt"],
                         "branches": ["branches", "--json"]})
def test_other_formats_match_recording(command):
    binary = build_workload("json", *LINES)
    a, b = split_recording(record_branches(binary), (1009, 303))
    outputs = []
    for inputs in [a, b], [write_aggregate(b, a)]:
        with open("out", "w") as output:
            run_sprofgen(*command, *(f"-i{path}" for path in inputs),
                         *["-o-"] * ("branches" not in command), stdout=output)
        outputs.append(Path("out").read_bytes())
    assert outputs[0] == outputs[1] and len(outputs[0]) > 1000


@parametrize("options", {"contexts": (), "flat": ("--ignore-stack-samples",)})
def test_ip_samples_match_recording(options):
    binary = build_workload("json", *PROBES)
    timer = CPU_CLOCK.replace(sample_type=CPU_CLOCK.sample_type | CALLCHAIN)
    recording = Recording.read(record_branches(binary)).replace(events=[timer])
    a, b = (recording.with_samples(replace_fields(half, period=1000 + i)).write(f"{i}.data")
            for i, half in enumerate(recording.split_samples()))
    assert (convert_inputs(binary, write_aggregate(b, a), options=options) ==
            convert_inputs(binary, a, b, options=options))
    assert ("each kind alone" in
            run_sprofgen("aggregate", "-i", a, "-i", record_branches(binary),
                         status=1).stderr)


def test_patched_kernel_and_module_match_recording():
    kernel = build_kernel(*PROBES, *MITIGATED).apply_boot_patches()
    recording = kernel.make_recording(kernel.record_branches()).with_event(flags=KERNEL_ONLY)
    data, symfs = recording.write(), ["--symfs", "root"]
    for file, path in (kernel.module, MODULE_PATH), (kernel.vmlinux, "/boot/vmlinux"):
        Path(f"root{path}").parent.mkdir(parents=True)
        shutil.copy(file, f"root{path}")
    merged = write_aggregate(data, options=["--kernel", "--vmlinux", kernel.vmlinux, *symfs])
    for binary in kernel.vmlinux, kernel.module, None:
        assert (convert_inputs(binary, merged, options=symfs)[0] ==
                convert_inputs(binary, data, options=symfs)[0])


@parametrize("name", ["js", "json"])
def test_aggregate_is_100_times_smaller_than_recording(name):
    data = record_branches(build_workload(name, *PROBES), {"js": 4, "json": 40}[name], period=1009)
    assert 100 * write_aggregate(data).stat().st_size <= data.stat().st_size


@parametrize("name, flags, cc", {
    "c": ("js", PROBES, "clang"),
    "c++": ("json", LINES, "clang"),
    "no-build-id": ("call-patterns", (*PROBES, NO_BUILD_ID), "clang"),
    "static": ("json", ("-static",), "gcc"),
})
def test_aggregation_needs_no_symbols_and_merging_no_binary(name, flags, cc):
    binary = build_workload(name, *flags, cc=cc)
    data = write_with_binary_path(binary, record_branches(binary), name)
    shutil.copy(binary, name)
    unstripped = write_aggregate(data, output="unstripped.agg")
    run_command("strip", "--strip-all", "-R", ".pseudo_probe", "-R", ".pseudo_probe_desc", name)
    stripped = write_aggregate(data, output="stripped.agg")
    assert stripped.read_bytes() == unstripped.read_bytes()
    Path(name).unlink()
    merged = write_aggregate(stripped, stripped, options=["--symfs", "/nonexistent"])
    shutil.copy(binary, "renamed")
    assert convert_inputs("renamed", merged) == convert_inputs(binary, data, data)
    assert_conversion_fails(None, merged, stderr_contains=[name, "--binary"])


def test_merge_is_independent_of_binary_path():
    binary = build_call_patterns(*PROBES)
    for host in "ab":
        shutil.copy(binary, host)
        write_aggregate(write_with_binary_path(binary, record_branches(binary), host),
                        output=f"{host}.agg")
    assert (write_aggregate("a.agg", "b.agg").read_bytes() ==
            write_aggregate("b.agg", "a.agg").read_bytes())
    assert list(read_binaries("perf.agg")) == ["a"]
    for missing in "a", "b":
        Path(missing).rename("hidden")
        results = [run_sprofgen("-i", x, "-i", y, "-o", "-", "--format=text", status=None).stdout
                   for x, y in (("a.agg", "b.agg"), ("b.agg", "a.agg"))]
        assert results[0] == results[1]
        Path("hidden").rename(missing)


@parametrize("flags", {"build-id": (), "no-build-id": (NO_BUILD_ID,)})
def test_builds_with_same_path_stay_separate(flags):
    old, new = build_call_patterns(*PROBES, *flags), build_call_patterns(*PROBES, "-O1", *flags)
    for name, binary in ("old", old), ("new", new):
        shutil.copy(binary, "call-patterns")
        write_aggregate(write_with_binary_path(binary, record_branches(binary), "call-patterns"),
                        output=f"{name}.agg")
    both = write_aggregate("old.agg", "new.agg")
    for binary in old, new:
        assert convert_inputs(binary, both)[0] == convert_inputs(binary, record_branches(binary))[0]
    assert_conversion_fails(new, "old.agg", stderr_contains=["build", "--binary"])
    assert_conversion_fails(None, "old.agg", stderr_contains=["build", "--binary"])
    assert "--binary" in run_sprofgen("aggregate", "-iold.agg", "--binary", new, status=1).stderr


def test_missing_binary_is_reported():
    binary = build_workload("json", *PROBES)
    data = record_branches(binary)
    missing = write_with_binary_path(binary, data, "missing")
    message = run_sprofgen("aggregate", "-i", missing, status=1).stderr
    assert "missing" in message and "--all" in message and not Path("perf.agg").exists()
    partial = write_aggregate(missing, output="partial.agg", options=["--all"])
    ip_sample_count = read_binaries(partial)["missing"].totals["ip_samples"]
    result = convert_to_text(binary, partial, "-i", data)
    assert result.dropped["not_counted"] == ip_sample_count > 0
    assert result.used == convert_to_text(binary, data).used


def test_wrong_binary_without_build_id_is_rejected():
    binary = build_call_patterns(*PROBES, NO_BUILD_ID)
    shutil.copy(build_call_patterns(*PROBES, "-O1", NO_BUILD_ID), "call-patterns")
    data = write_with_binary_path(binary, record_branches(binary), "call-patterns")
    assert "not the build" in run_sprofgen("aggregate", "-i", data, status=1).stderr


def test_standard_streams_match_files():
    binary = build_call_patterns(*PROBES)
    a, b = split_recording(record_branches(binary), (5, 7))
    with open("a.agg", "w") as output:
        pipe = Recording.read(record_branches(binary)).write_pipe()
        run_sprofgen("aggregate", "-i-", "-o-", wrapper=make_pipe_wrapper(pipe), stdout=output)
    assert (convert_inputs(binary, "a.agg")[:2] ==
            convert_inputs(binary, record_branches(binary))[:2])

    Path("concatenated").write_bytes(write_aggregate(a).read_bytes() +
                                     write_aggregate(b).read_bytes())
    expected = write_aggregate(a, b).read_bytes()
    assert write_aggregate("-", wrapper=make_pipe_wrapper("concatenated")).read_bytes() == expected
    assert (write_aggregate("/dev/stdin", wrapper=make_pipe_wrapper("concatenated")).read_bytes() ==
            expected)
    with open("concatenated") as file:
        assert write_aggregate("-", stdin=file).read_bytes() == expected


def test_output_never_overwrites_input():
    before = write_aggregate(record_branches(build_call_patterns(*PROBES))).read_bytes()
    assert "one of the inputs" in run_sprofgen("aggregate", "-iperf.agg", status=1).stderr
    assert Path("perf.agg").read_bytes() == before


@parametrize("option", ["--pid=1", "--tid=1", "--comms=a", "--cpu=0", "--time=1,2", "--switch-on=a",
                        "--switch-off=a", "--event=cycles", "--profgen-compat"])
def test_sample_filters_are_rejected_for_aggregates(option):
    binary = build_call_patterns(*PROBES)
    assert_conversion_fails(binary, write_aggregate(record_branches(binary)), option,
                            stderr_contains=[option.split("=")[0], "perf.agg"])


def test_aggregation_options_match_direct_conversion():
    binary = build_call_patterns(*PROBES)
    recording = Recording.read(record_branches(binary))
    first, second = recording.split_samples()
    data = recording.with_samples(first + replace_fields(second, cpu=1)).write()
    for option in "--cpu=1", "--ignore-stack-samples", "--event=branches", "--profgen-compat":
        expected = convert_inputs(binary, data, options=[option])
        assert convert_inputs(binary, write_aggregate(data, options=[option])) == expected
        if option != "--cpu=1":
            assert convert_inputs(binary, "perf.agg", options=[option]) == expected
    assert_conversion_fails(binary, write_aggregate("perf.agg", output="compat.agg"), "-i", data,
                            stderr_contains=["compat.agg", data, "--profgen-compat"])
    flat = ["--ignore-stack-samples"]
    direct, from_aggregate = (
        read_binaries(write_aggregate(path, output="flat.agg", options=flat))["call-patterns"]
        for path in (data, write_aggregate(data)))
    assert direct == from_aggregate


@parametrize("aggregated", [False, True])
def test_weight_multiplies_counts(aggregated):
    binary, data = record_known_counts(*PROBES, callchains=True)
    unweighted = convert_to_text(binary, data, *RAW_CONTEXTS)
    path = write_aggregate(data) if aggregated else data
    run_sprofgen(f"--weighted-input=7,{path}", "--format=text", "-oseven",
                 "--stats-json=stats.json", *RAW_CONTEXTS)
    assert_profiles_equal(
        Profile({key: 7 * count for key, count in unweighted.profile.get_body_counts().items()}),
        Profile.read("seven").get_body_counts())
    assert read_stats()["samples"]["used"] == 7 * unweighted.used


def test_weight_equals_repeated_input():
    binary = build_call_patterns(*PROBES)
    a, b = split_recording(record_branches(binary), (1009, 64))
    weights = [f"--weighted-input=3,{a}",
               f"--weighted-input=2,{write_aggregate(b, output='b.agg')}"]
    assert convert_inputs(binary, b, options=weights) == convert_inputs(binary, a, a, a, b, b, b)
    assert (write_aggregate(options=weights).read_bytes() ==
            write_aggregate(a, b, a, b, a).read_bytes())


def test_weights_saturate():
    binary = build_call_patterns(*PROBES)
    huge = write_aggregate(options=[f"--weighted-input={2**64 - 1},{record_branches(binary)}"],
                           output="huge.agg")
    assert read_binaries(write_aggregate(huge, huge))["call-patterns"].totals["weight"] == 2**64 - 1
    write_profile(binary, "perf.agg")


@parametrize("weight", ["0,a", "-1,a", "1.5,a", "a", "2,", f"{2**64},a"])
def test_invalid_weight_is_usage_error(weight):
    assert "WEIGHT,FILE" in run_sprofgen(f"--weighted-input={weight}", status=129).stderr


@parametrize("text", {
    "plain": "a b.agg\n3,c,d.data\n",
    "windows": "\ufeffa b.agg\r\n\r\n3,c,d.data\r\n",
    "comments-and-spaces": "# Monday\n\n  a b.agg \t\n 3 , c,d.data",
    "quoted": '"a b.agg"\r3,"c,d.data"\r',
    "repeated": "c,d.data\n1,a b.agg\n2,./c,d.data\n",
})
def test_input_list_variants_are_equivalent(text):
    binary = build_call_patterns(*PROBES)
    a, b = split_recording(record_branches(binary), (5, 7))
    expected = write_aggregate(a, b, b, b).read_bytes()
    write_aggregate(a, output="a b.agg")
    b.rename("c,d.data")
    Path("list").write_bytes(text.encode())
    assert write_aggregate(options=["--input-list=list"]).read_bytes() == expected
    assert write_aggregate(options=["--input-list=-"],
                           wrapper=make_pipe_wrapper("list")).read_bytes() == expected


@parametrize("text, fragments", {
    "missing": (b"x\n\nnone\n", ["line 3", "none"]),
    "zero": (b"0,x\n", ["line 1", "WEIGHT,FILE"]),
    "ambiguous": (b"2,x\n", ["line 1", "./"]),
    "empty": (b"# none\n", ["no inputs"]),
    "utf-16": ("x\n".encode("utf-16"), ["UTF-16"]),
})
def test_invalid_input_list_is_rejected(text, fragments):
    binary = build_call_patterns(*PROBES)
    shutil.copy(write_aggregate(record_branches(binary), output="x"), "2,x")
    Path("list").write_bytes(text)
    assert_conversion_fails(binary, "x", "--input-list=list", stderr_contains=["list", *fragments])


def test_merge_memory_is_independent_of_input_count():
    binary = build_call_patterns(*PROBES)
    recording, rng = Recording.read(record_branches(binary)), random.Random(1)
    aggregates = [write_aggregate(recording.with_samples(rng.sample(recording.samples, 20)).write(),
                                  output=f"{i}.agg") for i in range(10)]
    env = {**make_isolated_env(), "ASAN_OPTIONS": "quarantine_size_mb=0"}
    peaks = []
    for repeat_count in 10, 1000:
        Path("list").write_text("".join(f"{path}\n" for path in aggregates) * repeat_count)
        peaks.append(
            measure_peak_memory(find_perf(), "sprofgen", "aggregate", "--input-list=list", env=env))
        weighted = write_aggregate(options=[f"--weighted-input={repeat_count},{path}"
                                            for path in aggregates], output="weighted.agg")
        assert Path("perf.agg").read_bytes() == weighted.read_bytes()
    assert peaks[1] <= 1.2 * peaks[0], f"{peaks} KiB"
