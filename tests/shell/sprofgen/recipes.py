# SPDX-License-Identifier: GPL-2.0
"""The summary's Next lines, and the recipes in llvm.md, give the compiler the profile's counts.

The recipes are run as the page has them, except that the emulator does the recording.
"""
import os
import re
import shlex
import shutil
from pathlib import Path

from commands import LIB, find_perf, find_tool, require_file, run_command
from fixtures import FRAME_POINTERS, LINES, PROBES
from harness import get_entry_count, make_isolated_env, parametrize, read_stats, run_sprofgen

PAGE = LIB.parents[3] / "Documentation/sprofgen/llvm.md"
CALL_COUNT, PERIOD, BRANCH_STACK_DEPTH = 100000, 101, 32
EMULATOR, EMULATOR_OPTIONS = LIB / "emulator/lbr-record", f"out=perf.data,period={PERIOD}"
EXPECTED_ENTRIES = CALL_COUNT * BRANCH_STACK_DEPTH / PERIOD

C_SOURCE = f"""
volatile unsigned sink;
unsigned scale_value(unsigned);
static __attribute__((noinline)) void mix_value(unsigned x) {{
    if (x % 3)
        sink ^= x;
}}
int main(void) {{
    for (unsigned i = 0; i < {CALL_COUNT}; i++) {{
        mix_value(i);
#ifdef WITH_RUST
        sink = scale_value(i);
#endif
    }}
}}
"""
RUST_SOURCE = f"""
#[inline(never)]
fn mix_value(sum: &mut u32, x: u32) {{
    if x % 3 != 0 {{
        unsafe {{ std::ptr::write_volatile(sum, *sum ^ x) }}
    }}
}}
fn main() {{
    let mut sum = 0;
    for x in 0..{CALL_COUNT} {{
        mix_value(&mut sum, x);
    }}
    println!("{{}}", sum);
}}
"""
RUST_LIBRARY_SOURCE = """
#![no_std]
#[no_mangle]
pub extern "C" fn scale_value(x: u32) -> u32 { x.wrapping_mul(3) }
"""


def assert_has_entry_count(ir_path, function="mix_value"):
    entry_count = get_entry_count(Path(ir_path).read_text(), rf'[^(]*{function}[^(]*')
    assert 0.8 * EXPECTED_ENTRIES < entry_count < 1.25 * EXPECTED_ENTRIES


def get_next_commands(binary, *args):
    """Converts a recording of `binary`, and returns its Next commands by compiler."""
    find_tool("qemu-x86_64")
    run_command(EMULATOR, EMULATOR_OPTIONS, Path(binary).absolute())
    summary = run_sprofgen(*args, "--stats-json", "stats.json").stderr
    lines = re.findall(r"^Next: +(.*)", summary, re.M)
    assert "\n".join(lines) == read_stats()["profiles"][0]["next"]
    return {re.search("clang|rustc", line)[0]: line.removeprefix("rebuild with ") for line in lines}


def run_next_command(command, *args):
    """Runs `command` with `args` in a shell, in another directory."""
    Path("elsewhere").mkdir(exist_ok=True)
    command = re.sub(r"^clang\b", "clang-22", command)
    run_command("bash", "-c", f"{command} {shlex.join(map(str, args))}", cwd="elsewhere")


@parametrize("output", {"plain": "app.prof", "metacharacters": "my app;'v2' $x*.prof",
                        "newline": "a\nb.prof"})
def test_clang_next_line_works_in_any_directory(output):
    source = Path("app.c").absolute()
    source.write_text(C_SOURCE)
    run_command("clang-22", "-O2", "-g", *PROBES, *FRAME_POINTERS, source, "-o", "app")
    (command,) = get_next_commands("app", "-o", output).values()
    run_next_command(command, "-O2", "-S", "-emit-llvm", source, "-o", "../app.ll")
    assert_has_entry_count("app.ll")
    assert '"frame-pointer"="all"' in Path("app.ll").read_text()


@parametrize("mangling", {"default": [], "v0": ["-Csymbol-mangling-version=v0"]})
def test_rustc_next_line_applies_profile_of_stable_build(mangling):
    Path("app.rs").write_text(RUST_SOURCE)
    run_command("env", "-u", "RUSTC_BOOTSTRAP", find_tool("rustc"), "-O", "-g", *mangling, "app.rs")
    (command,) = get_next_commands("app").values()
    run_next_command(command, "-O", "--emit=llvm-ir=../app.ll", "../app.rs")
    assert_has_entry_count("app.ll")


def test_unsymbolized_next_line_has_address_options():
    Path("app.c").write_text(C_SOURCE)
    run_command("clang-22", "-O2", "-g", *PROBES, *FRAME_POINTERS, "app.c", "-o", "my app")
    run_script("perf sprofgen record -- './my app'", ".")
    run_sprofgen("--skip-symbolization", "--use-offset=0", "--use-dwarf-correlation",
                 "--stats-json", "stats.json")
    Path("elsewhere").mkdir()
    run_script(f"cd elsewhere; {read_stats()['profiles'][0]['next']} --format=text", ".")
    assert "mix_value" in Path("elsewhere/my app.prof").read_text()


def test_mixed_program_gets_next_line_for_each_compiler():
    source = Path("app.c").absolute()
    source.write_text(C_SOURCE)
    Path("scale.rs").write_text(RUST_LIBRARY_SOURCE)
    run_command("rustc", "-O", "-g", "--crate-type=lib", "--emit=obj", "scale.rs")
    run_command("clang-22", "-O2", "-g", *LINES, "-funique-internal-linkage-names", "-DWITH_RUST",
                source, "scale.o", "-o", "app")
    commands = get_next_commands("app", "--ignore-stack-samples")
    run_next_command(commands["clang"], "-O2", "-DWITH_RUST", "-S", "-emit-llvm", source, "-o",
                     "../app.ll")
    run_next_command(commands["rustc"], "-O", "--crate-type=lib", "--emit=llvm-ir=../scale.ll",
                     "../scale.rs")
    assert_has_entry_count("app.ll")
    assert_has_entry_count("scale.ll", "scale_value")


def read_recipe(heading):
    """Returns the fenced code blocks of the section `heading`, by language."""
    section = require_file(PAGE).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^```(\w+)\n(.*?)^```$", section, re.M | re.S))


def write_files(directory, files):
    for name, text in files.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
    return Path(directory).absolute()


def run_script(script, directory, **variables):
    """Runs `script` with the perf under test, whose `sprofgen record` is the emulator."""
    find_tool("qemu-x86_64")
    tools = write_files("bin", {
        "perf": f"""#!/bin/sh
            [ "$2" = record ] || exec {shlex.quote(str(find_perf()))} "$@"
            shift 3
            exec {shlex.quote(str(EMULATOR))} {EMULATOR_OPTIONS} "$@"
            """,
        "clang": f'#!/bin/sh\nexec {find_tool("clang-22")} "$@"\n',
    })
    # rustup finds its toolchains through the real home directory.
    rustup_home = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    env = {**make_isolated_env(), "RUSTUP_HOME": rustup_home, "CARGO_NET_OFFLINE": "true",
           "PATH": f"{tools}:{os.environ['PATH']}", **variables}
    return run_command("env", "-u", "RUSTFLAGS", "-u", "MAKEFLAGS", "bash", "-ec", script,
                       cwd=directory, env=env)


def test_cargo_recipe_gives_entry_counts():
    find_tool("cargo")
    recipe = read_recipe("rustc and Cargo")
    project = write_files("my project", {
        "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
        ".cargo/config.toml": recipe["toml"],
        "src/main.rs": RUST_SOURCE,
    })
    emit_ir = """ --config "build.rustflags=['--emit=llvm-ir']"\n"""
    run_script(recipe["sh"].rstrip() + emit_ir, project)
    (ir_path,) = project.glob("target/release/deps/app-*.ll")
    assert_has_entry_count(ir_path)


def test_cmake_recipe_tracks_profile_in_any_checkout():
    find_tool("cmake")
    recipe = read_recipe("CMake")
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(app C)\n" +
                          recipe["cmake"] + "add_executable(app app.c)\n",
        "app.c": C_SOURCE,
    }
    first, second = write_files("first checkout", files), write_files("second", files)
    run_script(recipe["sh"], first)
    shutil.copy(first / "app.prof", second)
    run_script("CC=clang cmake -B build -DCMAKE_BUILD_TYPE=Release\n"
               'cmake -B build -DSAMPLE_PROFILE="$PWD/app.prof" -DCMAKE_C_FLAGS=-emit-llvm\n'
               "cmake --build build --target app.s", second)
    assert_has_entry_count(second / "build/CMakeFiles/app.dir/app.c.s")

    assert "Building C object" not in run_script("cmake --build build", first).stdout
    second_iteration = run_script("perf sprofgen record -- build/app\n"
                                  "perf sprofgen --binary build -o app.prof --use-md5\n"
                                  "cmake --build build", first)
    assert "Building C object" in second_iteration.stdout
    assert "no frame pointers" not in second_iteration.stderr


def test_debian_recipe_builds_reproducibly():
    find_tool("dpkg-buildpackage")
    find_tool("dh")
    recipe = read_recipe("Distribution packages")
    maintainer = "Example <packager@example.org>"
    upstream = write_files("app-1", {
        "src/app.c": C_SOURCE,
        "Makefile": "all:\n\tcd src && gcc $(CFLAGS) $(LDFLAGS) -Wl,--build-id app.c -o ../app\n",
    })
    run_command("tar", "czf", "app_1.orig.tar.gz", upstream.name)
    write_files(upstream, {
        "debian/rules": f"#!/usr/bin/make -f\n{recipe['make']}\n%:\n\tdh $@\n",
        "debian/source/format": "3.0 (quilt)\n",
        "debian/changelog": f"app (1-1) unstable; urgency=low\n\n  * Release.\n\n"
                            f" -- {maintainer}  Thu, 01 Jan 2026 00:00:00 +0000\n",
        "debian/control": f"Source: app\nMaintainer: {maintainer}\n"
                          "Build-Depends: debhelper-compat (= 13)\n\n"
                          "Package: app\nArchitecture: any\nDescription: test program\n",
    })
    run_script("gcc -O2 -g app-1/src/app.c -o app\nperf sprofgen record -- ./app\n"
               "perf sprofgen --binary app --format=gcc -o app.afdo\n"
               "mkdir app-1/profiles\nmv app.afdo app-1/profiles", ".")
    run_script(recipe["sh"] + "rm -r profiles\ndpkg-source --build .", upstream)

    for directory in "a", "longer-name":
        run_script(f"dpkg-source -x app_1-1.dsc {directory}\ncd {directory}\ndebian/rules build",
                   ".", DEB_CFLAGS_APPEND="-fdump-ipa-afdo-blocks-details=dump")
        body = Path(directory, "src/dump").read_text().rpartition("void mix_value (")[2]
        entry_count = int(re.search(r"basic block 2, .*count (\d+) .auto FDO", body)[1])
        assert entry_count > 0.8 * EXPECTED_ENTRIES
    assert Path("a/app").read_bytes() == Path("longer-name/app").read_bytes()
