# SPDX-License-Identifier: GPL-2.0
"""Debug info in dwz's supplementary files and in object files gives the profile of plain -g."""
import shutil
from pathlib import Path

from commands import run_command
from fixtures import (CALL_PATTERNS_SOURCES, FRAME_POINTERS, LINES, NO_LIBC, PROGRAMS,
                      build_call_patterns, record_branches)
from harness import assert_conversion_fails, assert_profiles_equal, convert_to_text, parametrize

START = PROGRAMS / "start.c"


def convert_flat(binary, *args):
    return convert_to_text(binary, record_branches(binary, callchains=False), *args).profile


def build_single_split(*flags):
    """Builds ./call-patterns from object files in ./objects that contain their split units."""
    Path("objects").mkdir()
    for source in *CALL_PATTERNS_SOURCES, START:
        run_command("clang-22", "-O2", "-g", "-gsplit-dwarf=single", "-fno-stack-protector",
                    *FRAME_POINTERS, *LINES, *flags, "-c", source, "-o", f"objects/{source.stem}.o")
    objects = [f"objects/{source.stem}.o" for source in (*CALL_PATTERNS_SOURCES, START)]
    run_command("clang-22", "-fuse-ld=lld", "-Wl,--build-id", *NO_LIBC, *objects,
                "-o", "call-patterns")
    assert not list(Path().rglob("*.dwo"))
    return Path("call-patterns").absolute()


@parametrize("flags", {"dwarf-5": [], "dwarf-4": ["-gdwarf-4"], "dwarf64": ["-gdwarf64"],
                       "zlib": ["-gz=zlib"], "relative": ["-fdebug-compilation-dir=."]})
def test_split_units_in_object_files_keep_profile(flags):
    expected = convert_flat(build_call_patterns(*LINES))
    binary = build_single_split(*flags)
    for jobs in 1, 4:
        assert_profiles_equal(expected, convert_flat(binary, f"-j{jobs}"))


def test_missing_object_files_are_reported():
    binary = build_single_split()
    shutil.rmtree("objects")
    assert_conversion_fails(binary, record_branches(binary, callchains=False),
                            stderr_contains=["not found"])


@parametrize("dwz_flags", {"gnu": [], "dwarf-5": ["--dwarf-5"]})
@parametrize("has_dies", {"strings-only": False, "with-dies": True})
def test_supplementary_file_is_read_or_reported(dwz_flags, has_dies):
    if has_dies:
        shutil.copy(build_call_patterns(cc="gcc"), "app")
    else:
        Path("main.c").write_text("unsigned advance(unsigned);\nvolatile unsigned sink;\n"
                                  "int main(void) { while (sink < 50000) sink = advance(sink); }\n")
        Path("advance.c").write_text("unsigned advance(unsigned x) { return x + 1; }\n")
        run_command("gcc", "-O2", "-g", "-Wl,--build-id", "main.c", "advance.c", "-o", "app")
    binary = Path("app").absolute()
    data = record_branches(binary, callchains=False)
    expected = convert_to_text(binary, data).profile
    shutil.copy("app", "sibling")
    run_command("dwz", *dwz_flags, "-m", Path("common.debug").absolute(), "app", "sibling")
    assert (".debug_info" in run_command("readelf", "-S", "common.debug").stdout) == has_dies
    if dwz_flags and has_dies:
        assert_conversion_fails(binary, data, stderr_contains=["--dwarf-5"])
    else:
        assert_profiles_equal(expected, convert_to_text(binary, data).profile)
    Path("common.debug").unlink()
    assert_conversion_fails(binary, data, stderr_contains=["common.debug"])
