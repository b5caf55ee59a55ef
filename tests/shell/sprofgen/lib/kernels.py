# SPDX-License-Identifier: GPL-2.0
"""Builds a minimal kernel and module, and synthesizes perf recordings of them.

The same objects are linked twice: as vmlinux and module.ko, and as one program that the emulator
runs, in which the linker does the module loader's work. The program's recording is then relocated
to kernel addresses.
"""
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from commands import get_or_build, run_command
from fixtures import (FRAME_POINTERS, PROGRAMS, get_version, read_build_id, read_symbols,
                      record_branches)
from perfdata import (CONTEXT_KERNEL, CONTEXT_USER, DEFAULT_ATTR_FLAGS, F_BUILD_ID, MISC_KERNEL,
                      MISC_USER, MMAP2, Record, Recording, encode_padded, encode_record,
                      encode_string, u32, u64)

SOURCES = PROGRAMS / "kernel"
LINK_ADDRESS, MODULE_ADDRESS = 0xffffffff81000000, 0xffffffffc0123000
EMULATED_KERNEL_ADDRESS, EMULATED_MODULE_ADDRESS = 0x1000000, 0x2000000
RELEASE = "6.12.0-small"
MODULE_PATH = f"/lib/modules/{RELEASE}/kernel/fs/small-fs.ko"
KALLSYMS = "[kernel.kallsyms]"
MMAP, KSYMBOL, TEXT_POKE, F_OSRELEASE = 1, 17, 20, 4
KERNEL_ONLY = DEFAULT_ATTR_FLAGS ^ 0b110000  # exclude_user in place of exclude_kernel
MITIGATED = ("-DPATCHED", "-mfunction-return=thunk-extern", "-mretpoline-external-thunk", "-pg",
             "-mfentry")

KERNEL_SECTIONS = """
    _text = .; . += 0x1000; _stext = .;
    .text : { core.o(.text) thunks.o(.text) }
    .sched.text : { *(.sched.text) }
    .data ALIGN(0x1000) : {
        __start___jump_table = .; *(__jump_table) __stop___jump_table = .; QUAD(0) }
    .late.text ALIGN(0x1000) : { *(.late.text) }
"""
LINKER_SCRIPTS = {
    "vmlinux": f"SECTIONS {{ . = {LINK_ADDRESS:#x}; {KERNEL_SECTIONS} .notes : {{ *(.note.*) }} }}",
    "program": f"""SECTIONS {{
        . = 0x400000 + SIZEOF_HEADERS; .note.gnu.build-id : {{ *(.note.gnu.build-id) }}
        .user ALIGN(0x1000) : {{ user.o(.text) start.o(.text) module.o(.init.text) }}
        .eh_frame ALIGN(0x1000) : {{ *(.eh_frame) }}
        . = {EMULATED_KERNEL_ADDRESS:#x}; {KERNEL_SECTIONS}
        .rodata ALIGN(0x1000) : {{ *(.rodata) QUAD(0) }}
        .module {EMULATED_MODULE_ADDRESS:#x} : {{ module.o(.text) module.o(.text.unlikely) }} }}""",
}


@dataclass(frozen=True)
class KernelMmap(Record):
    start: int
    size: int
    offset: int
    path: str
    build_id: bytes = b""

    def encode_content(self, time):
        body = u32(2**32 - 1, 0) + u64(self.start, self.size, self.offset)
        if not self.build_id:
            return MMAP, body + encode_padded(self.path), MISC_KERNEL
        body += u32(len(self.build_id)) + self.build_id + u32(0, 0)
        return MMAP2, body + encode_padded(self.path), MISC_KERNEL | 1 << 14


@dataclass(frozen=True)
class KernelRecording(Recording):
    release: str = RELEASE

    def encode_features(self, compress):
        features = {**super().encode_features(compress), F_OSRELEASE: encode_string(self.release)}
        if self.build_ids:
            features[F_BUILD_ID] = b"".join(
                encode_record(0, u32(2**32 - 1) + build_id + u32(20) + encode_padded(path),
                              (MISC_USER if path.endswith("program") else MISC_KERNEL) | 1 << 15)
                for path, build_id in self.build_ids.items())
        return features


@dataclass(frozen=True)
class Kernel:
    vmlinux: Path
    module: Path
    program: Path

    def make_recording(self, data, kaslr_offset=0x1e600000, reference="_text", module=MODULE_PATH):
        """Converts `data`, the emulator's recording of the program, to a kernel recording."""
        def map_address(address):
            if address < EMULATED_KERNEL_ADDRESS:
                return address
            return address + (LINK_ADDRESS + kaslr_offset - EMULATED_KERNEL_ADDRESS if address <
                              EMULATED_MODULE_ADDRESS else MODULE_ADDRESS - EMULATED_MODULE_ADDRESS)

        def split_callchain_by_mode(sample):
            kernel_frames = [ip for ip in sample.callchain[1:] if ip >> 63]
            user_frames = [ip for ip in sample.callchain[1:] if not ip >> 63]
            return sample.replace(misc=MISC_KERNEL if sample.ip >> 63 else MISC_USER,
                                  callchain=(*[CONTEXT_KERNEL] * bool(kernel_frames),
                                             *kernel_frames, CONTEXT_USER, *user_frames))

        plain = Recording.read(data)
        start = read_symbols(self.vmlinux)[reference] + kaslr_offset
        maps = [KernelMmap(start, 0x1800, start, KALLSYMS + reference),
                KernelMmap(MODULE_ADDRESS, 0x5000, 0, module)]
        user = [record for record in plain.sideband
                if getattr(record, "start", 0) < EMULATED_KERNEL_ADDRESS]
        files = {KALLSYMS: self.vmlinux, module: self.module, user[-1].path: self.program}
        return KernelRecording(
            plain.events, maps +
            user + [split_callchain_by_mode(s.map_addresses(map_address)) for s in plain.samples],
            {path: bytes.fromhex(read_build_id(file)) for path, file in files.items()})

    def record_branches(self, **options):
        return record_branches(self.program, **{"period": 7, **options})

    def apply_boot_patches(self):
        """Returns the kernel as patched at boot, on a CPU that needs no thunks."""
        def write_patched_image(path):
            image = bytearray(self.program.read_bytes())
            headers = run_command("readelf", "-lW", self.program).stdout
            segments = [(int(address, 16), int(offset, 16))
                        for offset, address in re.findall(r"LOAD +(\w+) (\w+)", headers)]

            def patch_code(address, code):
                start, offset = max(pair for pair in segments if pair[0] <= address)
                image[address - start + offset:address - start + offset + len(code)] = code

            disassembly = run_command("objdump", "-d", "--no-show-raw-insn", self.program).stdout
            for site, code in {r"jmp +\w+ <__x86_return_thunk>": "c3cccccccc",
                               r"call +\w+ <__x86_indirect_thunk_r11>": "41ffd36690",
                               r"call +\w+ <__fentry__>": "0f1f440000"}.items():
                addresses = re.findall(rf"(\w+):\t{site}", disassembly)
                assert addresses, site
                for address in addresses:
                    patch_code(int(address, 16), bytes.fromhex(code))
            names = read_symbols(self.program)
            for name in filter(lambda name: name.startswith("alternative"), names):
                patch_code(names[name], bytes.fromhex("90eb019090"))
            table = names["__start___jump_table"]
            start, offset = max(pair for pair in segments if pair[0] <= table)
            site, target = struct.unpack_from("<2i", image, table - start + offset)
            patch_code(table + site, struct.pack("<Bi", 0xe9, target + 4 - site - 5))
            path.write_bytes(image)
            path.chmod(0o755)

        return Kernel(self.vmlinux, self.module,
                      get_or_build("program", [self.program], write_patched_image))


def build_kernel(*flags):
    sources = [*(SOURCES / name for name in ("core.c", "module.c", "thunks.S", "user.c")),
               PROGRAMS / "start.c"]

    def make_file(directory):
        directory.mkdir()
        for source in sources:
            extra_flags = flags if source.stem in ("core", "module") else ()
            run_command("clang-22", "-O2", "-g" if source.suffix == ".c" else "-g0",
                        *FRAME_POINTERS, "-fPIE", "-fvisibility=hidden", "-fno-unroll-loops",
                        "-fno-stack-protector", *extra_flags, "-fno-unique-internal-linkage-names",
                        "-c", source, cwd=directory)
        link = "ld.lld-22", "--build-id=sha1"
        run_command(*link, "-r", "module.o", "-o", "small-fs.ko", cwd=directory)
        for name, script in LINKER_SCRIPTS.items():
            (directory / "script").write_text(script)
            extra_args = ["module.o", "user.o", "start.o"] if name == "program" else ["-e", "_text"]
            run_command(*link, "-T", "script", "core.o", "thunks.o", *extra_args, "-o", name,
                        cwd=directory)

    directory = get_or_build("kernel", [get_version("clang-22"), Path(__file__),
                                        SOURCES / "kernel.h", *sources, *flags], make_file)
    return Kernel(directory / "vmlinux", directory / "small-fs.ko", directory / "program")
