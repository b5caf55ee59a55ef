# SPDX-License-Identifier: GPL-2.0
"""Boots a kernel under QEMU with no network, and records timer samples and branches at once.

The guest has no PMU, so its perf samples by timer. The emulator's plugin records the branches of
the same boot, which are combined with the mappings from the guest's perf.data.
"""
import functools
import re
import shutil
from pathlib import Path

from commands import LIB, find_perf, find_tool, get_or_build, run_command
from kernels import KERNEL_ONLY, KernelMmap, KernelRecording
from perfdata import MISC_KERNEL, Recording, replace_fields

INIT = Path(__file__).resolve().parent.parent / "init"
MODULES = ("brd", "nls_cp437", "nls_ascii", "fat", "vfat")
# The first is the backport that Debian 12 has beside its own kernel.
META_PACKAGES = ("linux-image-6.12-cloud-amd64-dbg", "linux-image-cloud-amd64-dbg")


@functools.cache
def extract_debian_kernel():
    """Returns a root directory with the needed files of the kernel and its debug package."""
    depends = run_command("apt-cache", "depends", *META_PACKAGES).stdout
    name = re.search(r"Depends: (linux-image-\S+)-dbg", depends)[1]

    def make_file(root):
        root.mkdir()
        run_command("apt-get", "download", f"{name}-unsigned", f"{name}-dbg", cwd=root.parent,
                    timeout=3600)
        for package in root.parent.glob("*.deb"):
            run_command("bash", "-o", "pipefail", "-c",
                        'dpkg-deb --fsys-tarfile "$0" | tar -x --wildcards "$@"', package,
                        "*/boot/vmlinu*", *(f"*/{module}.ko*" for module in MODULES), cwd=root,
                        timeout=3600)
            package.unlink()
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")

    return get_or_build("root", [name, MODULES], make_file)


def find_vmlinux():
    return next(extract_debian_kernel().glob("usr/lib/debug/boot/vmlinux-*"))


def pack_initrd(root, directory):
    tree = directory / "tree"
    libraries = re.findall(r"/\S+", run_command("ldd", find_perf()).stdout)
    files = {"init": INIT, "bin/perf": find_perf(), "bin/busybox": find_tool("busybox"),
             **{library[1:]: library for library in libraries}}
    for name, source in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, tree / name)
    shutil.copytree(root / "lib/modules", tree / "lib/modules")
    run_command("sh", "-c", "find . | cpio -o -H newc >../initrd", cwd=tree)
    shutil.rmtree(tree)


def add_mappings(branches, timer, release, path):
    events = run_command(find_perf(), "script", "-i", timer, "--show-mmap-events", "-F", "ip", "-G",
                         check_leaks=False).stdout
    maps = [KernelMmap(*(int(number, 0) for number in numbers), name) for *numbers, name in
            re.findall(r"MMAP -1/0: \[(\w+)\((\w+)\) @ (\w+)\]: x (\S+)", events)]
    build_id_list = run_command(find_perf(), "buildid-list", "-i", timer, check_leaks=False).stdout
    build_ids = {name: bytes.fromhex(build_id)
                 for build_id, name in re.findall(r"(\w{40}) (\S+)", build_id_list)}
    plain = Recording.read(branches)
    names = [entry.path.removesuffix("_text") for entry in maps]
    recording = KernelRecording(plain.events,
                                maps + replace_fields(plain.samples, misc=MISC_KERNEL),
                                {name: build_ids[name] for name in names}, release=release)
    recording.with_event(name="branches:k", flags=KERNEL_ONLY).write(path)


def boot_guest(*options, root=None):
    """Returns a directory with perf.data, branches.data and the other output of the guest's init.
    """
    root = root or extract_debian_kernel()

    def make_file(output_directory):
        directory = output_directory.parent
        pack_initrd(root, directory)
        with open(directory / "disk", "wb") as disk:
            disk.truncate(256 << 20)
        console = run_command(
            LIB / "emulator/lbr-record", "kernel=on,out=branches,period=4001",
            find_tool("qemu-system-x86_64"), "-nodefaults", "-nic", "none", "-display", "none",
            "-serial", "stdio", "-no-reboot", "-m", "1024", "-cpu", "EPYC-Rome",
            "-initrd", "initrd", "-kernel", *root.glob("boot/vmlinuz-*"),
            "-append", " ".join(["console=ttyS0 quiet panic=-1 no_timer_check", *options]),
            "-drive", "file=disk,format=raw,if=none,id=out", "-device", "nvme,drive=out,serial=1",
            cwd=directory, timeout=1800).stdout
        output_directory.mkdir()
        run_command("tar", "-xf", directory / "disk", "--no-same-owner", cwd=output_directory)
        assert (output_directory / "report.txt").exists(), console[-4000:]
        add_mappings(directory / "branches", output_directory / "perf.data",
                     next(root.glob("lib/modules/*")).name, output_directory / "branches.data")
        for name in "disk", "initrd", "branches":
            (directory / name).unlink()

    return get_or_build("guest", [str(root), find_perf(), INIT, Path(__file__), options,
                                  *sorted((LIB / "emulator").iterdir())], make_file)
