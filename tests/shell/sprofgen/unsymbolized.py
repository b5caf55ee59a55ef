# SPDX-License-Identifier: GPL-2.0
"""Unsymbolized profiles, exchanged between llvm-profgen-22 and perf sprofgen."""
from pathlib import Path

from aggfile import write_aggregate
from commands import run_command
from fixtures import (LINES, NO_PIE, PROBES, RAW_CONTEXTS, build_call_patterns, build_workload,
                      read_symbols, record_branches, run_llvm_profgen, write_llvm_profgen_file)
from harness import (assert_overlap, assert_profiles_equal, convert_to_text, make_pipe_wrapper,
                     parametrize, run_sprofgen, write_profile)
from perfdata import Recording
from profiles import Profile

SKIP_SYMBOLIZATION = "--skip-symbolization"


def symbolize_profile(binary, path, *options, **run_options):
    run_sprofgen("--binary", binary, f"--unsymbolized-profile={path}", "--format=text",
                 "-oread.txt", *options, **run_options)
    return Profile.read("read.txt")


def symbolize_with_llvm_profgen(binary, path, *options):
    run_command("llvm-profgen-22", f"--binary={binary}", f"--unsymbolized-profile={path}",
                "--format=text", "--output=llvm.txt", *options)
    return Profile.read("llvm.txt")


def write_unsymbolized(binary, data, *options):
    return write_profile(binary, data, SKIP_SYMBOLIZATION, *options, output="actual.unsym")


def remove_startup_samples(binary, data):
    """llvm-profgen finds no prologs in libc's startup files, whose symbols have no size."""
    recording, addresses = Recording.read(data), read_symbols(binary)
    unsized = ("_init", "_fini", "deregister_tm_clones", "register_tm_clones", "frame_dummy",
               "__do_global_dtors_aux")
    # The page offset of an address is independent of the load address.
    starts = {(addresses[name] + i) % 4096 for name in unsized for i in range(16)}
    return recording.with_samples([sample for sample in recording.samples
                                   if sample.ip % 4096 not in starts]).write()


def remove_call_lines(profile, call_profile):
    calls = {(path, location.split()[0]) for path, kind, location in call_profile if kind == "call"}
    return profile.filter(lambda path, kind, location: (path, location) not in calls)


KINDS = {
    "flat": ("json", PROBES, False, ()),
    "flat-lines": ("js", LINES, False, ()),
    "contexts": ("json", PROBES, True, ()),
    "line-contexts": ("call-patterns", LINES, True, ()),
    "line-contexts-c++": ("json", LINES, True, ()),
    "no-pie": ("call-patterns", (*PROBES, *NO_PIE), True, ()),
    "addresses": ("call-patterns", (*PROBES, *NO_PIE), True, ("--use-offset=0",)),
    "first-segment": ("call-patterns", (*LINES, *NO_PIE), False,
                      ("--use-first-loadable-segment-as-base",)),
}


@parametrize("name, flags, callchains, options", KINDS)
def test_output_matches_llvm_profgen(name, flags, callchains, options):
    binary = build_workload(name, *flags)
    data = remove_startup_samples(binary, record_branches(binary, callchains=callchains))
    assert (
        write_unsymbolized(binary, data, "--profgen-compat", *options).read_text().splitlines() ==
        write_llvm_profgen_file(binary, data, SKIP_SYMBOLIZATION,
                                *options).read_text().splitlines())


@parametrize("name, flags, callchains, options", KINDS)
def test_llvm_profgen_output_is_read(name, flags, callchains, options):
    binary = build_workload(name, *flags)
    data = record_branches(binary, callchains=callchains)
    path = write_llvm_profgen_file(binary, data, SKIP_SYMBOLIZATION, *options)
    actual = symbolize_profile(binary, path, "--profgen-compat", *options, *RAW_CONTEXTS)
    if not callchains:
        assert_profiles_equal(symbolize_with_llvm_profgen(binary, path, *options), actual)
    elif PROBES[0] in flags:
        # llvm-profgen crashes when it reads its own output of this kind.
        assert_profiles_equal(run_llvm_profgen(binary, data, *RAW_CONTEXTS), actual)
    else:
        # llvm-profgen counts calls in line contexts twice, and named frames omit tail calls.
        uncompressed = symbolize_profile(binary, path, "--profgen-compat", *RAW_CONTEXTS,
                                         "--compress-recursion=0")
        assert_overlap(remove_call_lines(symbolize_with_llvm_profgen(binary, path, *RAW_CONTEXTS),
                                         uncompressed),
                       remove_call_lines(uncompressed, uncompressed), 0.999)
        direct = convert_to_text(binary, data, "--profgen-compat", "--infer-missing-frames=0",
                                 *RAW_CONTEXTS)
        assert_overlap(direct.profile, actual, 0.999)


@parametrize("flags, callchains", {"probes": (PROBES, False), "lines": (LINES, False),
                                   "contexts": (PROBES, True)})
def test_round_trip_keeps_profile(flags, callchains):
    binary = build_workload("json", *flags)
    data = record_branches(binary, callchains=callchains)
    expected = Profile.read(write_profile(binary, data, "--format=text"))
    path = write_unsymbolized(binary, write_aggregate(data))
    assert_profiles_equal(expected, symbolize_profile(binary, path))
    if not callchains:
        assert_profiles_equal(symbolize_with_llvm_profgen(binary, path),
                              symbolize_profile(binary, path, "--profgen-compat"))


def test_multiple_inputs_are_merged_and_flattened():
    binary = build_call_patterns(*PROBES)
    data, flat = record_branches(binary), "--ignore-stack-samples"
    path = write_unsymbolized(binary, data)
    assert_profiles_equal(
        Profile.read(write_profile(binary, data, "-i", data, "--format=text", flat)),
        symbolize_profile(binary, "-", f"--unsymbolized-profile={path}", flat,
                          wrapper=make_pipe_wrapper(path)))


@parametrize("command", {"gcc": ["--format=gcc"], "consistency": ["--consistency-report"],
                         "branches": ["branches"]})
def test_named_contexts_convert_to_other_outputs(command):
    binary = build_call_patterns(*LINES)
    process = run_sprofgen(
        *command, "--binary", binary,
        f"--unsymbolized-profile={write_unsymbolized(binary, record_branches(binary))}")
    assert "100.0%" in process.stderr


def test_stripped_binary_gives_same_output():
    binary = build_call_patterns(*PROBES)
    run_command("strip", "-R", ".pseudo_probe", "-R", ".pseudo_probe_desc", binary,
                "-o", "stripped")
    assert (write_unsymbolized("stripped", record_branches(binary)).read_text() ==
            write_unsymbolized(binary, record_branches(binary)).read_text())


@parametrize("flags", {"probes": PROBES, "lines": LINES})
def test_bom_crlf_and_whitespace_are_accepted(flags):
    binary = build_call_patterns(*flags)
    path = write_unsymbolized(binary, record_branches(binary))
    text = path.read_text().replace("\n[", " \n\n[").replace("\n  ", "\n\t").replace("\n", "\r\n")
    Path("edited").write_bytes(("\ufeff" + text + " ").encode())
    assert_profiles_equal(symbolize_profile(binary, path), symbolize_profile(binary, "edited"))


@parametrize("change, fragments", {
    "truncated": (lambda lines: lines[:-1], ["truncated"]),
    "missing-line": (lambda lines: lines[:3] + lines[4:], ["line", "START-END"]),
    "negative": (lambda lines: [*lines[:2], "10-20:-1", *lines[3:]], ["line 3", "10-20:-1"]),
    "overflow": (lambda lines: [*lines[:2], f"10-20:{2**64}", *lines[3:]], ["line 3"]),
    "context": (lambda lines: ["[0x10 @ main]", *lines[1:]], ["line 1", "context"]),
    "deep": (lambda lines: [f"[{'f:1 @ ' * 20000}g]", *lines[1:]], ["line 1", "limit"]),
    "empty": (lambda lines: [], ["no counts"]),
    "symbolized-profile": (lambda lines: ["main:5:1", " 1: 5"], ["line 1", SKIP_SYMBOLIZATION]),
})
def test_invalid_file_is_rejected(change, fragments):
    binary = build_call_patterns(*PROBES)
    lines = write_unsymbolized(binary, record_branches(binary)).read_text().splitlines()
    Path("bad").write_text("".join(line + "\n" for line in change(lines)))
    message = run_sprofgen("--binary", binary, "--unsymbolized-profile=bad", status=1).stderr
    assert all(fragment in message for fragment in ["bad", *fragments]), message
    assert not list(Path().glob("*.prof"))


def test_wrong_binary_or_options_are_rejected():
    binary = build_workload("call-patterns", *PROBES, *NO_PIE)
    input_option = f"--unsymbolized-profile={write_unsymbolized(binary, record_branches(binary))}"

    def get_stderr(*options, status):
        return run_sprofgen(*options, input_option, status=status).stderr

    assert "--binary" in get_stderr("--binary", build_workload("js", *PROBES), status=1)
    assert "--use-offset" in get_stderr("--binary", binary, "--use-offset=0", status=1)
    assert "--binary" in get_stderr(status=129)
    assert "--pid" in get_stderr("--binary", binary, "--pid=1", status=129)
    assert "other kinds" in get_stderr("--binary", binary, "-i", record_branches(binary),
                                       status=129)
    assert "periods" in get_stderr("aggregate", "--binary", binary, status=129)

    by_line = "--use-dwarf-correlation"
    write_unsymbolized(binary, record_branches(binary), by_line)
    assert by_line in get_stderr("--binary", binary, status=1)
    get_stderr("--binary", binary, by_line, status=0)
