# SPDX-License-Identifier: GPL-2.0
"""A small real kernel is built with clang, recorded, rebuilt with its profile and booted again."""
import os
import re
import shutil
from pathlib import Path

from commands import get_or_build, run_command
from fixtures import get_version
from guest import boot_guest
from harness import read_stats, run_sprofgen

SOURCE = Path(os.environ.get("AUTOFDO_SRC", "/usr/src/linux-source-6.12.tar.xz"))
# Options that the guest's init and perf need in addition to tinyconfig.
BUILT_IN = """64BIT AUTOFDO_CLANG CC_OPTIMIZE_FOR_PERFORMANCE RELOCATABLE RANDOMIZE_BASE JUMP_LABEL
    UNWINDER_ORC KERNEL_GZIP PRINTK TTY SERIAL_8250 SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF
    BINFMT_SCRIPT PROC_FS PROC_SYSCTL SYSFS DEVTMPFS MULTIUSER FUTEX EVENTFD POSIX_TIMERS
    HIGH_RES_TIMERS PERF_EVENTS KALLSYMS MODULES MODULE_UNLOAD BLOCK PCI PCI_MSI X86_UP_APIC ACPI
    BLK_DEV_NVME NLS PROPELLER_CLANG""".split()
MODULES = "BLK_DEV_RAM FAT_FS VFAT_FS NLS_CODEPAGE_437 NLS_ASCII NLS_ISO8859_1".split()
# What AUTOFDO_CLANG adds from Linux 6.13 on, without and with a profile.
FLAGS = ("-fdebug-info-for-profiling -gmlt -mllvm -enable-fs-discriminator=true "
         "-mllvm -improved-fs-discriminator=true")
USE_FLAGS = "-ffunction-sections -fsplit-machine-functions -fprofile-sample-use="


def run_make(tree, *args, profile=None):
    if (tree / "scripts/Makefile.autofdo").exists():
        flags = f"CLANG_AUTOFDO_PROFILE={profile or ''}"
    else:
        flags = f"KCFLAGS={FLAGS} " + (f"{USE_FLAGS}{profile}" if profile else "")
    return run_command("make", "-s", f"-j{os.environ.get('JOBS', 1)}", "LLVM=-22", flags, *args,
                       cwd=tree, env={"MAKEFLAGS": ""}, timeout=7200)


def configure_kernel(tree):
    tree.mkdir()
    run_command("tar", "-xf", SOURCE, "--strip-components=1", "--no-same-owner", cwd=tree)
    # Linux 6.13 collects each function's section for AUTOFDO_CLANG too.
    run_command("sed", "-i", r"s/^#define TEXT_MAIN .text$/& .text.[0-9a-zA-Z_]*/",
                "include/asm-generic/vmlinux.lds.h", cwd=tree)
    run_make(tree, "tinyconfig")
    run_command("scripts/config", "-d", "CC_OPTIMIZE_FOR_SIZE", "-d", "KERNEL_XZ", "-d",
                "UNWINDER_GUESS", *(argument for name in BUILT_IN for argument in ("-e", name)),
                *(argument for name in MODULES for argument in ("-m", name)), "--set-str",
                "FAT_DEFAULT_IOCHARSET", "ascii", cwd=tree)
    run_make(tree, "olddefconfig")


def build_kernel(root, tree, profile=None, make_args=()):
    """Builds `tree` and installs the kernel in `root`, in Debian's layout."""
    run_make(tree, "bzImage", "modules", *make_args, profile=profile)
    modules = root / "lib/modules" / (tree / "include/config/kernel.release").read_text().strip()
    modules.mkdir(parents=True)
    (root / "boot").mkdir()
    shutil.copy(tree / "arch/x86/boot/bzImage", root / "boot/vmlinuz-small")
    shutil.copy(tree / "vmlinux", root)
    for name in (tree / "modules.order").read_text().split():
        shutil.copy((tree / name).with_suffix(".ko"), modules)


def profile_kernel(root, directory):
    run_sprofgen("-i", boot_guest(root=root) / "branches.data", "--kernel", "--all", "--vmlinux",
                 root / "vmlinux", "--symfs", root, "-o", directory, "--stats-json", "stats.json")
    stats = read_stats()
    assert stats["samples"]["used"] >= 0.95 * stats["samples"]["total"], stats["samples"]
    for profile_stats in stats["profiles"]:
        assert (profile_stats["ranges"]["invalid"] <=
                0.01 * profile_stats["ranges"]["counted"]), profile_stats
    return sorted(Path(directory).iterdir())


def count_cold_parts(root):
    return run_command("nm", root / "vmlinux").stdout.count(".cold\n")


def assert_propeller_layout_applies(tree, root, profile):
    """Records the kernel in `root`, rebuilds it with a Propeller profile, and boots the result."""
    prefix, reordered = Path("layout").absolute(), Path("reordered").absolute()
    run_sprofgen("-i", boot_guest(root=root) / "branches.data", "--vmlinux", root / "vmlinux",
                 "--format=propeller", "-o", prefix)
    build_kernel(reordered, tree, profile, [f"CLANG_PROPELLER_PROFILE_PREFIX={prefix}"])
    symbols = run_command("nm", "-n", "--format=just-symbols", reordered / "vmlinux").stdout.split()
    order = Path(f"{prefix}_ld_profile.txt").read_text().split()
    # The linker script keeps the functions of other sections, such as .sched.text, apart.
    pairs = set(zip(order, order[1:]))
    assert len(pairs & set(zip(symbols, symbols[1:]))) > len(pairs) / 4
    assert profile_kernel(reordered, "third")


def test_kernel_rebuilds_with_its_profile():
    tree, profile, optimized = (Path(name).absolute() for name in ("linux", "kernel.prof", "root"))
    configure_kernel(tree)
    plain = get_or_build("root", [get_version("clang-22"), SOURCE, tree / ".config", FLAGS],
                         lambda root: build_kernel(root, tree))
    run_sprofgen("merge", "-i", *profile_kernel(plain, "first"), "-o", profile)

    build_kernel(optimized, tree, profile)
    # Inlining decides which functions keep entry counts. Without a profile, none has one.
    for source in "fs/read_write.ll", "fs/fat/dir.ll":
        run_make(tree, source, profile=profile)
        assert re.search(r'"function_entry_count", i64 [1-9]', (tree / source).read_text()), source
    assert count_cold_parts(optimized) > 0 == count_cold_parts(plain)
    # The optimized kernel boots, runs the workload, and can be profiled again.
    assert {"vmlinux.prof", "fat.ko.prof"} <= {path.name
                                               for path in profile_kernel(optimized, "second")}
    # Linux 6.12 has no Propeller support; set AUTOFDO_SRC to a newer release for this stage.
    if (tree / "scripts/Makefile.propeller").exists():
        assert_propeller_layout_applies(tree, optimized, profile)
    shutil.rmtree(tree)
