# SPDX-License-Identifier: GPL-2.0
"""Every way to store debug info gives the profile that llvm-profgen gets from plain -g."""
import functools
import http.server
import shutil
import threading
from pathlib import Path

import pytest

from commands import find_perf, run_command
from fixtures import (CALL_PATTERNS_SOURCES, FRAME_POINTERS, LINES, NO_LIBC, PROBES, PROGRAMS,
                      build_call_patterns, build_program, build_workload, read_build_id,
                      record_branches, run_llvm_profgen, unstrip_binary)
from harness import (assert_conversion_fails, assert_overlap, assert_profiles_equal,
                     convert_to_text, make_isolated_env, parametrize)
from perfdata import Recording


def convert_flat(binary):
    return convert_to_text(binary, record_branches(binary, callchains=False)).profile


def get_reference_profile(*flags):
    binary = build_call_patterns(*flags)
    return run_llvm_profgen(binary, record_branches(binary, callchains=False))


class BinaryCopy:
    """A modifiable copy of call-patterns, and a recording that refers to the copy."""

    def __init__(self, *flags, cc="clang"):
        self.original = build_call_patterns(*flags, cc=cc)
        self.path = Path("bin/call-patterns").absolute()
        self.path.parent.mkdir()
        shutil.copy(self.original, self.path)
        recording = Recording.read(record_branches(self.original, callchains=False))
        self.data = recording.with_renamed_file(self.original, self.path).write()
        self.build_id = read_build_id(self.path)

    def split_debug_info(self, debug_file):
        Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
        run_command("objcopy", "--only-keep-debug", self.path, debug_file)
        run_command("strip", self.path)

    def convert_recording(self, *options, **run_options):
        return convert_to_text(None, self.data, *options, **run_options).profile


def build_with_mixed_flags(first, second):
    """Builds call-patterns with debug flag `first` for one object and `second` for the other."""
    objects = [build_program(source.stem + ".o", [source], "-c", "-fno-stack-protector", *LINES,
                             flag) for source, flag in zip(CALL_PATTERNS_SOURCES, (first, second))]
    return build_program("call-patterns", [*objects, PROGRAMS / "start.c"], *NO_LIBC)


def test_mixed_dwarf_4_and_5_matches_plain():
    assert_profiles_equal(get_reference_profile(*LINES),
                          convert_flat(build_with_mixed_flags("-gdwarf-4", "-gdwarf-5")))


def test_object_without_dwarf_is_reported():
    binary = build_with_mixed_flags("-g", "-g0")
    data = record_branches(binary, callchains=False)
    result = convert_to_text(binary, data)
    assert_profiles_equal(run_llvm_profgen(binary, data), result.profile)
    assert "other_loop" not in result.profile.get_functions()
    unattributed = result.profile_stats["ranges"]["unattributed"]
    assert unattributed > 1000 and "debug" in result.stderr.lower()


@parametrize("flag", ["-gdwarf-4", "-gdwarf64", "-gz=zlib", "-gsplit-dwarf", "-ffunction-sections"])
def test_clang_debug_flag_keeps_profile(flag):
    assert_profiles_equal(get_reference_profile(*LINES),
                          convert_flat(build_call_patterns(*LINES, flag)))


@parametrize("flags", {"dwarf-4": ["-gdwarf-4"], "split": ["-gsplit-dwarf"], "zlib-gnu":
                       ["-gz=zlib-gnu"], "split-dwarf-4": ["-gsplit-dwarf", "-gdwarf-4"]})
def test_gcc_debug_flag_keeps_profile(flags):
    assert_profiles_equal(convert_flat(build_call_patterns(cc="gcc")),
                          convert_flat(build_call_patterns(*flags, cc="gcc")))


@parametrize("shared", {"alone": False, "shared-file": True})
def test_dwz_keeps_profile(shared):
    copy = BinaryCopy(cc="gcc")
    expected = copy.convert_recording()
    shutil.copy(copy.path, "sibling")
    run_command("dwz", *["-m", Path("common.debug").absolute(), "sibling"] * shared, copy.path)
    assert copy.path.stat().st_size < copy.original.stat().st_size
    assert_profiles_equal(expected, copy.convert_recording())


def test_dwarf_package_is_read_or_reported():
    """libdw reads .dwp files from 0.191 on; with an older one, the error must name that cause."""
    run_command("clang-22", "-O2", "-g", "-gsplit-dwarf", *FRAME_POINTERS, *NO_LIBC, *LINES,
                "-fuse-ld=lld", "-Wl,--build-id", *CALL_PATTERNS_SOURCES, PROGRAMS / "start.c",
                "-o", "call-patterns")
    run_command("llvm-dwp-22", "-e", "call-patterns", "-o", "call-patterns.dwp")
    for part in Path().glob("*.dwo"):
        part.unlink()
    binary = Path("call-patterns").absolute()
    libdw = next(word for word in run_command("ldd", find_perf()).stdout.split()
                 if "/libdw" in word)
    if b"ELFUTILS_0.191" in Path(libdw).read_bytes():
        assert_profiles_equal(get_reference_profile(*LINES), convert_flat(binary))
    else:
        assert_conversion_fails(binary, record_branches(binary, callchains=False),
                                stderr_contains=["dwp", "0.191"])


@parametrize("directory", ["bin", "bin/.debug"])
def test_debuglink_is_followed(directory):
    copy = BinaryCopy(*LINES)
    copy.split_debug_info(f"{directory}/symbols.dbg")
    run_command("objcopy", f"--add-gnu-debuglink={directory}/symbols.dbg", copy.path)
    assert_profiles_equal(get_reference_profile(*LINES), copy.convert_recording())


def test_debuglink_to_other_build_is_rejected():
    copy = BinaryCopy(*LINES)
    copy.split_debug_info("bin/symbols.dbg")
    run_command("objcopy", "--add-gnu-debuglink=bin/symbols.dbg", copy.path)
    run_command("objcopy", "--only-keep-debug", build_call_patterns("-O1"), "bin/symbols.dbg")
    assert_conversion_fails(None, copy.data, stderr_contains=["debug"])


def test_debug_file_is_found_under_symfs():
    copy = BinaryCopy(*LINES)
    copy.split_debug_info(
        f"root/usr/lib/debug/.build-id/{copy.build_id[:2]}/{copy.build_id[2:]}.debug")
    moved = Path(f"root{copy.path}")
    moved.parent.mkdir(parents=True)
    copy.path.rename(moved)
    assert_profiles_equal(get_reference_profile(*LINES),
                          copy.convert_recording("--symfs", Path("root").absolute()))


def test_debug_info_is_found_in_build_id_cache():
    copy = BinaryCopy(*LINES)
    run_command(find_perf(), "buildid-cache", "--add", copy.original, env=make_isolated_env(),
                check_leaks=False)
    run_command("strip", copy.path)
    assert_profiles_equal(get_reference_profile(*LINES), copy.convert_recording())


@parametrize("flags", {"lines": LINES, "probes": PROBES})
def test_debug_binary_option_supplies_debug_info(flags):
    copy = BinaryCopy(*flags)
    copy.split_debug_info("elsewhere/symbols")
    assert_profiles_equal(get_reference_profile(*flags),
                          copy.convert_recording("--debug-binary", "elsewhere/symbols"))


@pytest.fixture
def server():
    """A debuginfod server on loopback, which serves ./served and logs the request paths."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            self.server.requests.append(self.path)

    handler = functools.partial(Handler, directory=Path("served").absolute())
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        httpd.requests, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=[0.02], daemon=True).start()
        yield httpd
        httpd.shutdown()


@parametrize("url_source", ["option", "environment"])
def test_debuginfod_is_used_only_on_request(server, url_source):
    copy = BinaryCopy(*LINES)
    copy.split_debug_info(f"served/buildid/{copy.build_id}/debuginfo")
    env = {"no_proxy": "127.0.0.1", "DEBUGINFOD_URLS": server.url}
    assert_conversion_fails(None, copy.data, env=env, stderr_contains=["debug"])
    assert not server.requests
    if url_source == "option":
        actual = copy.convert_recording(f"--debuginfod={server.url}",
                                        env={**env, "DEBUGINFOD_URLS": ""})
    else:
        actual = copy.convert_recording("--debuginfod", env=env)
    assert_profiles_equal(get_reference_profile(*LINES), actual)


def assert_distribution_binary(binary, data):
    expected = run_llvm_profgen(unstrip_binary(binary), data)
    assert len(expected.get_roots()) > 10
    assert_overlap(expected, convert_to_text(binary, data).profile, 0.99)


def test_debian_python_matches_llvm_profgen():
    python = Path("/usr/bin/python3.11")
    script = "print(len(sorted(str(i * i) for i in range(30000))))"
    assert_distribution_binary(
        python, record_branches(python, "-Ic", script, callchains=False, period=2003))


def test_debian_libc_matches_llvm_profgen():
    data = record_branches(build_workload("json", *LINES), callchains=False)
    (libc,) = [mmap.path for mmap in Recording.read(data).mmaps if "/libc.so" in mmap.path]
    assert_distribution_binary(Path(libc), data)
