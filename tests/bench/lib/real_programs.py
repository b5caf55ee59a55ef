# SPDX-License-Identifier: GPL-2.0
"""Real programs from Debian's source packages, built by their own build systems and cached."""
import functools
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from commands import get_or_build, run_command
from fixtures import get_version

# A pair such as ("-fprofile-sample-use=", Path) puts the file's content into the cache key.
Flag = str | tuple[str, Path]
Arguments = list[str | Path]
INPUTS = Path(__file__).resolve().parents[1] / "workloads"
CXX_DRIVERS = {"clang": "clang++", "gcc": "g++"}
TIMEOUT_SECONDS = 4 * 3600


@dataclass(frozen=True)
class Program:
    """How to fetch, build and run one program.

    get_build_command takes the compiler, the compile flags and the link flags. That command and
    setup_commands run in the source directory, to which binary_path is relative.
    """

    package: str
    language: str
    binary_path: str
    get_build_command: Callable[[str, list[str], list[str]], list[str]]
    get_training_args: Callable[[], Arguments]
    get_timing_args: Callable[[], Arguments]
    setup_commands: tuple[tuple[str, ...], ...] = ()
    apply_debian_patches: bool = True


def fetch_source_index() -> list[str]:
    """Returns apt options for a private deb-src index of the machine's own Debian mirror."""
    entries = run_command(
        "apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main",
        "Identifier: Packages", "Label: Debian", "Component: main").stdout
    assert entries, "apt has no package index of Debian's main component: run apt-get update"

    def get_options(directory: Path) -> list[str]:
        return [f"-oDir::Etc::SourceList={directory}.list", "-oDir::Etc::SourceParts=/dev/null",
                f"-oDir::State::Lists={directory}", f"-oDir::Cache={directory}"]

    def update_index(directory: Path) -> None:
        (directory / "partial").mkdir(parents=True)
        directory.with_suffix(".list").write_text("".join(sorted(set(entries.splitlines(True)))))
        run_command("apt-get", *get_options(directory), "--error-on=any", "update")

    return get_options(get_or_build("source-index", [entries], update_index))


@functools.cache
def fetch_source(name: str) -> Path:
    """Returns the cached, configured source directory of REAL_PROGRAMS[name]."""
    program = REAL_PROGRAMS[name]
    options = [] if program.apply_debian_patches else ["--skip-patches"]

    def unpack(directory: Path) -> None:
        run_command("apt-get", *fetch_source_index(), "source", "--download-only", "--only-source",
                    program.package, cwd=directory.parent)
        run_command("dpkg-source", *options, "-x", *directory.parent.glob("*.dsc"), directory)
        for command in program.setup_commands:
            run_command(*command, cwd=directory)

    return get_or_build("source", [program.package, options, program.setup_commands], unpack)


def format_flags(flags: Sequence[Flag]) -> list[str]:
    return [flag if isinstance(flag, str) else f"{flag[0]}{flag[1]}" for flag in flags]


def build_real_program(name: str, compiler: str, compile_flags: Sequence[Flag],
                       link_flags: Sequence[Flag] = ()) -> Path:
    """Returns the cached binary of REAL_PROGRAMS[name]; its sibling `stderr` has the build log.

    compiler is a C driver such as "clang-22" or "gcc", whose C++ driver is derived, or "rustc".
    compile_flags must include the optimisation level, and are passed to the link as well.
    "{build_directory}" in a flag is replaced by the root of the build's copy of the source.
    """
    program, source_directory = REAL_PROGRAMS[name], fetch_source(name)

    def build(binary: Path) -> None:
        directory = binary.with_name("build")
        shutil.copytree(source_directory, directory, symlinks=True)
        command = program.get_build_command(compiler, format_flags(compile_flags),
                                            format_flags([*compile_flags, *link_flags]))
        result = run_command(
            *(word.replace("{build_directory}", str(directory)) for word in command),
            cwd=directory, timeout=TIMEOUT_SECONDS,
            env={"MAKEFLAGS": f"-j{len(os.sched_getaffinity(0))}"})
        binary.with_name("stderr").write_text(result.stderr)
        (directory / program.binary_path).rename(binary)
        shutil.rmtree(directory)

    flags = [part for flag in [*compile_flags, "--", *link_flags]
             for part in ([flag] if isinstance(flag, str) else flag)]
    return get_or_build(name, [str(source_directory), get_version(compiler),
                               program.get_build_command(compiler, [], []), *flags], build)


def get_lua_command(compiler: str, compile_flags: list[str], link_flags: list[str]) -> list[str]:
    return ["make", "-C", "src", "lua", f"CC={compiler} -std=gnu99",
            f"CFLAGS=-DLUA_COMPAT_5_3 -DLUA_USE_LINUX {' '.join(compile_flags)}",
            f"LDFLAGS={' '.join(link_flags)}"]


def get_jq_command(compiler: str, compile_flags: list[str], link_flags: list[str]) -> list[str]:
    # libtool drops the link flags that it does not know, unless -XCClinker precedes them.
    return ["make", f"CC={compiler} -std=gnu11", "CFLAGS=", f"CPPFLAGS={' '.join(compile_flags)}",
            "LDFLAGS=" + " ".join(f"-XCClinker {flag}" for flag in link_flags)]


def get_cppcheck_command(compiler: str, compile_flags: list[str],
                         link_flags: list[str]) -> list[str]:
    family, dash, release = compiler.partition("-")
    return ["make", "cppcheck", f"CXX={CXX_DRIVERS[family]}{dash}{release}", "RDYNAMIC=",
            f"FILESDIR={fetch_source('cppcheck')}",
            f"CXXFLAGS=-DNDEBUG -include cstdint {' '.join(compile_flags)}",
            f"LDFLAGS=-pthread {' '.join(link_flags)}"]


def get_cppcheck_args(*paths: str) -> Arguments:
    return ["--quiet", "--enable=warning,style,performance,portability", "--max-configs=1",
            *(fetch_source("cppcheck") / path for path in paths)]


def get_cargo_command(compiler: str, compile_flags: list[str], link_flags: list[str]) -> list[str]:
    # rustc compiles and links in one run, and link_flags starts with compile_flags.
    # RUSTC_BOOTSTRAP changes symbol names, so every build has it, with or without -Z flags.
    return ["env", "RUSTC_BOOTSTRAP=1", f"RUSTC={compiler}", f"RUSTFLAGS={' '.join(link_flags)}",
            "cargo", "build", "--release", "--offline", "--target=host-tuple",
            "--target-dir=target", "--config=source.crates-io.replace-with='debian'",
            "--config=source.debian.directory='/usr/share/cargo/registry'"]


def generate_input(kind: str, seed: int, record_count: int) -> Path:
    command = [INPUTS / "generate-input.py", kind, seed, record_count]
    return get_or_build(f"input.{kind}", command,
                        lambda path: path.write_text(run_command(sys.executable, *command).stdout))


def get_cmark_args(seed: int, block_count: int) -> Arguments:
    return ["-TFSLP", generate_input("markdown", seed, block_count)]


REAL_PROGRAMS = {
    # Debian's patches make Lua's makefile compile each file four times, through libtool.
    "lua": Program(
        package="lua5.4", language="C", binary_path="src/lua", apply_debian_patches=False,
        get_build_command=get_lua_command,
        get_training_args=lambda: [INPUTS / "mixed.lua", "1", "2"],
        get_timing_args=lambda: [INPUTS / "mixed.lua", "2", "5"]),
    "jq": Program(
        package="jq", language="C", binary_path="jq",
        setup_commands=(("autoreconf", "--install"),
                        ("./configure", "CFLAGS=-std=gnu11", "--disable-shared", "--disable-docs",
                         "--disable-maintainer-mode", "--disable-dependency-tracking",
                         "--without-oniguruma")),
        get_build_command=get_jq_command,
        get_training_args=lambda: ["-f", INPUTS / "orders.jq", generate_input("json", 1, 1000)],
        get_timing_args=lambda: ["-f", INPUTS / "orders.jq", generate_input("json", 2, 2500)]),
    # libstdc++ 13 and later require rebind in an allocator that derives from std::allocator.
    "cppcheck": Program(
        package="cppcheck", language="C++", binary_path="cppcheck",
        setup_commands=(("sed", "-i", "/^struct TaggedAllocator/{n;s/$/ template<class U> "
                         "struct rebind { using other = TaggedAllocator<U, N>; };/}",
                         "lib/smallvector.h"),),
        get_build_command=get_cppcheck_command,
        get_training_args=lambda: get_cppcheck_args("lib/mathlib.cpp"),
        get_timing_args=lambda: get_cppcheck_args("externals/tinyxml2/tinyxml2.cpp")),
    # The setup drops the dependencies of its tests, and makes it read a file instead of stdin.
    "pulldown-cmark": Program(
        package="rust-pulldown-cmark", language="Rust",
        binary_path=f"target/{os.uname().machine}-unknown-linux-gnu/release/pulldown-cmark",
        setup_commands=(("rm", "Cargo.lock"),
                        ("sed", "-i", r"/^\[dev-dependencies/,+1d", "Cargo.toml"),
                        ("sed", "-i", r"s/io::stdin().lock()/std::fs::File::open(\&args[2])?/",
                         "src/main.rs")),
        get_build_command=get_cargo_command,
        get_training_args=lambda: get_cmark_args(1, 25000),
        get_timing_args=lambda: get_cmark_args(2, 80000)),
}
