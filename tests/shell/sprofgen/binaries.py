# SPDX-License-Identifier: GPL-2.0
"""Binaries are matched by build-id, independently of their name and path."""
import shutil
from pathlib import Path

from commands import find_perf, run_command
from fixtures import (LINES, PROBES, build_call_patterns, build_workload, read_build_id,
                      record_branches, run_llvm_profgen, unstrip_binary)
from harness import (assert_conversion_fails, assert_overlap, assert_profiles_equal,
                     convert_to_text, make_isolated_env, parametrize, read_stats, run_sprofgen)
from perfdata import Comm, Mmap, Recording, offset_addresses, replace_fields
from profiles import Profile

NO_BUILD_ID = "-Wl,--build-id=none"


def record_with_reference(*flags):
    """Returns a binary, its recording, and llvm-profgen's profile."""
    binary = build_call_patterns(*PROBES, *flags)
    data = record_branches(binary, callchains=False)
    return binary, Recording.read(data), run_llvm_profgen(binary, data)


def copy_binary(binary, path):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(binary, path))


@parametrize("flags", {"by-build-id": (), "by-path": (NO_BUILD_ID,)})
def test_binary_is_found_through_symlink(flags):
    binary, recording, expected = record_with_reference(*flags)
    Path("link").symlink_to(binary)
    assert_profiles_equal(expected, convert_to_text("link", recording.write()).profile)


def test_renamed_binary_is_matched_by_build_id():
    binary, recording, expected = record_with_reference()
    data = recording.with_renamed_file(binary, "/missing/server").write()
    assert_profiles_equal(expected,
                          convert_to_text(copy_binary(binary, "server-1.2"), data).profile)


def test_copies_of_one_binary_are_merged():
    binary, recording, expected = record_with_reference()
    copy = recording.with_renamed_file(binary, copy_binary(binary, "copy"))
    samples = recording.samples
    data = recording.replace(records=recording.sideband + samples[:500] +
                             replace_fields(copy.sideband + samples[500:], pid=7),
                             build_ids=recording.build_ids | copy.build_ids).write()
    assert_profiles_equal(expected, convert_to_text(binary, data).profile)


@parametrize("replaced", {"removed": False, "rebuilt": True})
def test_binary_is_found_in_build_id_cache(replaced):
    binary, recording, expected = record_with_reference()
    path = copy_binary(binary, "server")
    run_command(find_perf(), "buildid-cache", "--add", path, env=make_isolated_env(),
                check_leaks=False)
    path.unlink()
    if replaced:
        copy_binary(build_call_patterns(*PROBES, "-O1"), path)
    assert_profiles_equal(
        expected, convert_to_text(None, recording.with_renamed_file(binary, path).write()).profile)


@parametrize("has_id", {"with-build-id": True, "without": False})
def test_deleted_suffix_is_ignored(has_id):
    binary, recording, expected = record_with_reference()
    recording = recording.with_renamed_file(binary, f"{binary} (deleted)")
    data = (recording if has_id else recording.replace(build_ids={})).write()
    assert_profiles_equal(expected, convert_to_text(binary, data).profile)
    assert_profiles_equal(expected, convert_to_text(None, data).profile)


@parametrize("sized", {"padded": False, "sized": True})
def test_8_byte_build_id_is_matched(sized):
    binary, recording, expected = record_with_reference("-Wl,--build-id=fast")
    assert len(read_build_id(binary)) == 16
    data = recording.with_renamed_file(binary,
                                       "/missing/server").replace(sized_build_ids=sized).write()
    assert_profiles_equal(expected, convert_to_text(binary, data).profile)


def test_build_id_in_mmap_record_is_matched():
    binary, recording, expected = record_with_reference()
    mmaps = replace_fields(recording.mmaps, path="/missing/server",
                           build_id=bytes.fromhex(read_build_id(binary)))
    data = recording.replace(records=mmaps + recording.samples, build_ids={}).write()
    assert_profiles_equal(expected, convert_to_text(binary, data).profile)


def test_builds_with_same_path_stay_separate():
    """Only --buildid-mmap distinguishes two builds that ran from the same path."""
    def make_process_records(binary, recording, pid):
        mmaps = replace_fields(recording.mmaps, path="/srv/app",
                               build_id=bytes.fromhex(read_build_id(binary)))
        return replace_fields(mmaps + recording.samples, pid=pid)

    old, new = record_with_reference("-O1"), record_with_reference()
    data = new[1].replace(records=make_process_records(*old[:2], 7) +
                          make_process_records(*new[:2], 8), build_ids={}).write()
    for binary, _, expected in old, new:
        assert_profiles_equal(expected, convert_to_text(binary, data).profile)


@parametrize("explicit", {"explicit": True, "default": False})
def test_build_id_mismatch_is_rejected(explicit):
    binary, recording, _ = record_with_reference()
    wrong = copy_binary(build_call_patterns(*PROBES, "-O1"), "call-patterns")
    assert_conversion_fails(wrong if explicit
                            else None, recording.with_renamed_file(binary, wrong).write(),
                            stderr_contains=[read_build_id(binary), read_build_id(wrong)])


def test_code_mismatch_without_build_id_is_rejected():
    binary, recording, _ = record_with_reference(NO_BUILD_ID)
    wrong = copy_binary(build_call_patterns(*PROBES, NO_BUILD_ID, "-O1"), "call-patterns")
    assert_conversion_fails(wrong, recording.with_renamed_file(binary, wrong).write(),
                            stderr_contains=["call-patterns", ("fit", "match", "build")])


def test_default_binary_is_program_not_launcher():
    binary, recording, expected = record_with_reference()
    shell = Path("/bin/sh").resolve()
    launcher = Recording.read(
        record_branches(shell, "-c", "i=0; while [ $i -lt 20 ]; do i=$((i+1)); done",
                        callchains=False, period=1009))
    data = recording.replace(records=[Comm("start.sh")] + launcher.mmaps + launcher.samples +
                             [Comm("call-patterns")] + recording.mmaps + recording.samples,
                             build_ids=launcher.build_ids | recording.build_ids).write()
    result = convert_to_text(None, data)
    assert_profiles_equal(expected, result.profile)
    assert str(binary) in result.stderr
    assert result.dropped == {"other_binary": len(launcher.samples)}


@parametrize("first", ["loader", "program"])
def test_default_binary_is_program_not_hotter_library(first):
    """The kernel maps the program first; the emulator notices the loader first."""
    binary = build_workload("service", *PROBES)
    data = record_branches(binary, "3", callchains=False, period=13)
    recording = Recording.read(data)
    if first == "program":
        mmaps = sorted(recording.mmaps, key=lambda mmap: mmap.path != str(binary))
        recording = recording.replace(records=[Comm("service")] + mmaps + recording.samples)
    result = convert_to_text(None, recording.write())
    assert result.dropped["other_binary"] > result.used
    assert_profiles_equal(run_llvm_profgen(binary, data), result.profile)


def convert_all(data):
    run_sprofgen("-i", data, "--all", "-o", "out", "--format=text", "--stats-json", "stats.json")
    profiles = read_stats()["profiles"]
    written = sorted(Path(profile_stats["output"]).resolve() for profile_stats in profiles)
    assert written == sorted(Path("out").resolve().iterdir())
    return {profile_stats["build_id"]: Path(profile_stats["output"]) for profile_stats in profiles}


def test_all_writes_profile_for_each_binary():
    binary = build_workload("json", *LINES)
    data = record_branches(binary, callchains=False)
    (libc,) = [mmap.path for mmap in Recording.read(data).mmaps if "/libc.so" in mmap.path]
    outputs = convert_all(data)
    assert outputs[read_build_id(binary)].name == "json.prof"
    assert_profiles_equal(run_llvm_profgen(binary, data),
                          Profile.read(outputs[read_build_id(binary)]))
    assert_overlap(run_llvm_profgen(unstrip_binary(libc), data),
                   Profile.read(outputs[read_build_id(libc)]), 0.99)


def test_all_separates_contexts_by_binary():
    binary = build_workload("json", *PROBES)
    data = record_branches(binary)
    assert_profiles_equal(convert_to_text(binary, data).profile,
                          Profile.read(convert_all(data)[read_build_id(binary)]))


@parametrize("paths", {"same-name": ("a/app", "b/app"),
                       "parent-directory": ("a/../../{here}/app", "b/..app"),
                       "longest-name": ("a/" + "x" * 255, "b/" + "x" * 255)})
def test_all_output_names_are_unique_and_inside_directory(paths):
    records, build_ids, expected = [], {}, {}
    Path("a").mkdir()
    for index, (path, flag) in enumerate(zip(paths, ("-O1", "-O2"))):
        binary, recording, expected[index] = record_with_reference(flag)
        path = copy_binary(binary, path.format(here=Path.cwd().name))
        recording = recording.with_renamed_file(binary, path)
        records += offset_addresses(recording.mmaps + recording.samples, index << 32)
        build_ids |= recording.build_ids
    outputs = convert_all(recording.replace(records=[Mmap(4096, 4096, 0, "[vdso]")] + records,
                                            build_ids=build_ids).write())
    for index, build_id in enumerate(build_ids.values()):
        assert_profiles_equal(expected[index], Profile.read(outputs[build_id.hex()]))
