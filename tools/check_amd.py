#!/usr/bin/env python3
"""Compiles the workloads for AMD targets, and holds each code object to what speed needs."""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = [ROOT / "tools/bench/workloads" / name for name in ("published.txt", "models.txt")]
SHARED_BYTES_FOR_TWO_BLOCKS = 32 * 1024
WIDTHS = {"u8": 1, "u16": 2, "F16": 2, "BF16": 2, "u32": 4, "F32": 4, "u64": 8, "F64": 8}


@dataclass
class Kernel:
    descriptor: str
    listing: str  # Its metadata and its instructions.

    def metadata(self, name: str) -> int:
        (value,) = re.findall(rf"\.{name}: +(\d+)", self.listing)
        return int(value)

    def wide_accesses_wanted(self) -> list[str]:
        """A streaming kernel is one whose packs are full."""
        named = re.match(r"(\w+)<(\w+)", self.descriptor)
        length = re.search(r" pack_length=(\d+)", self.descriptor)
        if not named:
            return []
        template, element = named.groups()
        if " side=64" not in self.descriptor and not (
            length and int(length[1]) * WIDTHS[element] == 16
        ):
            return []
        if template in ("ScatterRows", "ScatterSparse"):
            return ["store"]
        return ["load"] if template in ("MaskedSum", "ScatterTable") else ["load", "store"]

    def flaws(self) -> Iterator[str]:
        for name in ("private_segment_fixed_size", "sgpr_spill_count", "vgpr_spill_count"):
            if self.metadata(name) > 0:
                yield f"{name} is {self.metadata(name)}"
        if self.metadata("group_segment_fixed_size") > SHARED_BYTES_FOR_TWO_BLOCKS:
            yield f"it takes {self.metadata('group_segment_fixed_size')} bytes of shared memory"
        for access in self.wide_accesses_wanted():
            if not re.search(rf"global_{access}_(dwordx4|b128)", self.listing):
                yield f"it has no 16-byte global {access}"


def read_entry(path: Path, llvm: Path) -> Kernel:
    """The format is described in cache/entry.h."""
    data, offset, strings = path.read_bytes(), 44, []
    for _ in range(4):
        (size,) = struct.unpack_from("<I", data, offset)
        strings.append(data[offset + 4 : offset + 4 + size])
        offset += 4 + size
    descriptor, _, _, code = strings
    commands = ((llvm / "llvm-readelf", "--notes", "-"), (llvm / "llvm-objdump", "-d", "-"))
    listing = b"".join(subprocess.check_output(command, input=code) for command in commands)
    return Kernel(descriptor.decode(), listing.decode())


def check_target(target: str, hipkiln: Path, llvm: Path) -> bool:
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"HIPKILN_CACHE_DIR": cache, "HIPKILN_CACHE_PATH": ""}
        subprocess.run([hipkiln, "warm", "--target", target, *WORKLOADS], env=variables, check=True)
        kernels = [read_entry(path, llvm) for path in Path(cache).glob("*/*.kiln")]
    flaws = [f"{flaw}: {kernel.descriptor}" for kernel in kernels for flaw in kernel.flaws()]
    streaming = sum(bool(kernel.wide_accesses_wanted()) for kernel in kernels)
    registers = max(kernel.metadata("vgpr_count") for kernel in kernels)
    print(*flaws, sep="\n", end="\n" if flaws else "")
    print(
        f"{target}: {len(kernels)} kernels, {streaming} streaming, "
        f"at most {registers} vector registers, {len(flaws)} flaws"
    )
    return not flaws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="TARGET")
    parser.add_argument("--hipkiln", type=Path, default=ROOT / "build/bin/hipkiln")
    parser.add_argument(
        "--llvm", type=Path, default=Path(), help="where llvm-objdump is, if it is not in PATH"
    )
    arguments = parser.parse_args()
    sound = [check_target(name, arguments.hipkiln, arguments.llvm) for name in arguments.targets]
    sys.exit(0 if all(sound) else 1)


if __name__ == "__main__":
    main()
