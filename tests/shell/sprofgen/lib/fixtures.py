# SPDX-License-Identifier: GPL-2.0
"""Builds test programs, records them under the emulator and runs llvm-profgen, all cached."""
import functools
import os
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from commands import LIB, find_perf, find_tool, get_or_build, require_file, run_command
from perfdata import Recording
from profiles import Profile

PROGRAMS, WORKLOADS = LIB / "programs", LIB / "workloads"

FRAME_POINTERS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
PROBES = ("-fpseudo-probe-for-profiling",)
LINES = ("-fdebug-info-for-profiling",)
THIN_LTO = ("-flto=thin",)
NO_PIE = ("-fno-pie", "-no-pie")
FS_DISCRIMINATORS = ("-mllvm", "-enable-fs-discriminator", "-mllvm", "-improved-fs-discriminator")
# With no loader and no libc, the same code gives the same samples however it is linked.
NO_LIBC = ("-nostdlib", "-static-pie", "-fno-stack-protector")

# Options of both converters that disable all post-processing of contexts.
RAW_CONTEXTS = ("--csspgo-preinliner=0", "--gen-cs-nested-profile=0",
                "--csprof-merge-cold-context=0")

# Files from other packages that a source file or a compiler flag depends on.
REQUIRED_FILES = {
    "js.c": "/usr/share/duktape/duktape.c",
    "json.cpp": "/usr/include/nlohmann/json.hpp",
    "--target=aarch64-linux-gnu": "/usr/aarch64-linux-gnu/lib/libc.so",
    "--ld-path=ld.lld-14": "/usr/bin/ld.lld-14",
    "-fuse-ld=gold": "/usr/bin/ld.gold",
    "-fuse-ld=lld": "/usr/bin/ld.lld-22",
}


def require_build_files(arguments):
    for argument in REQUIRED_FILES.keys() & set(arguments):
        require_file(REQUIRED_FILES[argument])


@functools.cache
def get_version(name):
    return run_command(find_tool(name), "--version").stdout


def build_program(name, sources, *flags, cc="clang"):
    """Builds `sources` with `cc` ("clang", "clang-14" or "gcc"), and returns the binary's path.

    Compiler messages go to the file `stderr` beside it. A flag that names an input file is a Path,
    or a pair such as ("-fprofile-sample-use=", Path), so that the cache key includes the content.
    """
    is_cxx = any(source.suffix == ".cpp" for source in sources)
    driver = {"clang": ("clang-22", "clang++-22"), "clang-14": ("clang-14", "clang++-14"),
              "gcc": ("gcc", "g++")}[cc][is_cxx]
    extra_flags = ["-fuse-ld=lld", "-Qunused-arguments"] * (cc == "clang") + ["-std=c++20"] * is_cxx
    command = [driver, "-O2", "-g", *FRAME_POINTERS, "-Wl,--build-id=sha1", *extra_flags,
               *(source.name for source in sources), *flags]
    require_build_files(command)
    files = [*sources, *sorted({path for source in sources for path in source.parent.glob("*.h")})]

    def make_file(path):
        # The .__uniq. names hash a source's path, which must not depend on the checkout's.
        for file in files:
            shutil.copy(file, path.parent)
        arguments = [f"{word[0]}{word[1]}" if isinstance(word, tuple) else word for word in command]
        process = run_command(*arguments, "-o", name, cwd=path.parent, timeout=3600)
        path.with_name("stderr").write_text(process.stderr)

    key = [part for word in command for part in (word if isinstance(word, tuple) else [word])]
    return get_or_build(name, [get_version(driver), *key, *files], make_file)


def generate_service_sources(functions):
    generator = WORKLOADS / "service.py"
    directory = get_or_build("service", [generator, functions],
                             lambda path: run_command(sys.executable, generator, path, functions))
    return sorted(directory.glob("*.c"))


CALL_PATTERNS_SOURCES = [PROGRAMS / "call-patterns.c", PROGRAMS / "call-patterns-other.c"]


def build_call_patterns(*flags, cc="clang"):
    """Builds a small deterministic program with every kind of call."""
    return build_program("call-patterns", [*CALL_PATTERNS_SOURCES, PROGRAMS / "start.c"], *NO_LIBC,
                         *flags, cc=cc)


def record_known_counts(*flags, cc="clang", callchains=False):
    """Returns known-counts, and a recording that has each range once and each branch twice."""
    binary = build_program("known-counts", [PROGRAMS / "known-counts.c", PROGRAMS / "start.c"],
                           *NO_LIBC, *flags, cc=cc)
    recording = Recording.read(record_branches(binary, period=1, depth=2, callchains=callchains))
    # perf treats a branch event with period 1 as Intel BTS.
    return binary, recording.with_event(period=2).write("known.data")


def build_workload(name, *flags, cc="clang"):
    """Builds `name` ("js", "json", "service" or "call-patterns"), linked with libc."""
    sources = generate_service_sources(192) if name == "service" else {
        "js": [WORKLOADS / "js.c"], "json": [WORKLOADS / "json.cpp"],
        "call-patterns": CALL_PATTERNS_SOURCES}[name]
    return build_program(name, sources, *flags, "-lm", cc=cc)


# Arguments and period that give each program a few thousand samples.
SHORT_RUNS = {"js": (["2"], 1009), "json": (["3"], 1009), "service": (["1200"], 211)}


def record_branches(binary, *args, callchains=True, **options):
    """Records `binary` under the emulator with lbr-record's `options`; returns the perf.data."""
    short_args, period = SHORT_RUNS.get(binary.name, ([], 101))
    options = {"period": period, **options, **({} if callchains else {"callchain": "off"})}
    command = [",".join(["out=perf.data", *(f"{k}={v}" for k, v in options.items())]),
               binary, *(args or short_args)]
    emulator = LIB / "emulator"
    is_arm64 = "AArch64" in run_command("readelf", "-h", require_file(binary)).stdout
    find_tool("qemu-aarch64" if is_arm64 else "qemu-x86_64")
    find_tool("cc")
    # System libraries are sampled too, so an upgrade must invalidate the recording.
    libraries = re.findall(r"/\S+", run_command("ldd", binary, status=None).stdout)
    return get_or_build("perf.data", [*sorted(emulator.iterdir()), str(binary), *command,
                                      *(os.stat(library).st_mtime for library in libraries)],
                        lambda path: run_command(emulator / "lbr-record", *command, cwd=path.parent,
                                                 timeout=3600))


@contextmanager
def make_profgen_env():
    """llvm-profgen runs the perf on PATH, and misparses the callchains of older versions."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "perf").symlink_to(find_perf())
        yield {"PATH": f"{directory}:{os.environ['PATH']}", "HOME": directory, "TMPDIR": directory,
               "ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "halt_on_error=0"}


def write_llvm_profgen_file(binary, data, *options):
    """Returns the path of llvm-profgen-22's profile, in text format unless `options` set one."""
    def make_file(path):
        with make_profgen_env() as env:
            run_command("llvm-profgen-22", "--binary", binary, "--perfdata", data, "--output", path,
                        *options, env=env)

    if not any(str(option).startswith("--format") for option in options):
        options += ("--format=text",)
    key = [get_version("llvm-profgen-22"), Path(binary), Path(data), *options]
    return get_or_build("expected", key, make_file)


def run_llvm_profgen(binary, data, *options):
    return Profile.read(write_llvm_profgen_file(binary, data, *options))


def read_build_id(binary):
    return re.search(r"Build ID: (\w+)", run_command("readelf", "-n", binary).stdout)[1]


def read_symbols(binary):
    """Returns the symbol addresses of `binary` by name."""
    lines = run_command("nm", "--defined-only", binary).stdout.splitlines()
    return {name: int(address, 16) for address, _, name in map(str.split, lines)}


def unstrip_binary(binary):
    """Merges a Debian binary with its debug file, as llvm-profgen requires."""
    build_id = read_build_id(binary)
    debug_file = require_file(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    return get_or_build(Path(binary).name, [build_id],
                        lambda path: run_command("eu-unstrip", "-o", path, binary, debug_file))
