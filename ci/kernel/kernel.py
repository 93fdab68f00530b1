"""Builds lab kernels.

A tree is compiled once, into a folder of the cache, and is never written to. A changed file goes
into that folder under its own path, where kbuild finds it before the tree's. So another set of
faults costs the files that it touches and a link.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol, TextIO

from c_source import Insertion, LabError, Source

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
CACHE = Path(os.environ.get("LINESMAN_VM_CACHE") or PROJECT / "build/vm").resolve()
CONFIG = HERE / "lab.config"
DEBIAN_PACKAGE = "linux-source-6.12"
COVERED_FOLDER = "kernel/events"

SWITCH = """extern volatile _Bool lab_on[], lab_reached[];
#define LAB_FAULT(n) (lab_reached[n] = 1, lab_on[n])
#pragma GCC diagnostic ignored "-Wdangling-else"
#pragma GCC diagnostic ignored "-Wimplicit-fallthrough"
#line 1
"""


class Plantable(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def file(self) -> str: ...

    def place(self, source: Source, switch: str) -> Insertion: ...


def say(text: str) -> None:
    print(f"lab: {text}", file=sys.stderr, flush=True)


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:12]


class Kernel:
    """Debian's source, or the user's `tree`, with the folder in which it is compiled."""

    def __init__(self, tree: Path | None):
        self.is_debian = tree is None
        self.tree = tree.resolve() if tree else CACHE / "lab" / DEBIAN_PACKAGE
        self.objects = CACHE / "lab" / (f"tree-{digest(self.tree)}" if tree else "debian")
        if tree and not (self.tree / COVERED_FOLDER / "core.c").is_file():
            raise LabError(f"{tree} is not a kernel's source tree")
        if not self.tree.exists():
            with self._lock():
                if not self.tree.exists():
                    self._run(HERE / "fetch-source", CACHE, DEBIAN_PACKAGE)

    @cache
    def source(self, file: str) -> Source:
        try:
            return Source((self.tree / file).read_text())
        except OSError as error:
            raise LabError(f"cannot read {error.filename}: {error.strerror}") from error

    def build(self, planted: Sequence[Plantable], gcov: bool = False) -> Path:
        """Returns the kernel's image. With `gcov`, the notes for that tool lie beside it."""
        files = self._planted_files(planted)
        self._append_sources(files)
        # Debian's tree never changes, so its images last. The user's must be made again.
        key = (digest(files, CONFIG.read_text(), gcov) if self.is_debian
               else digest(list(files), gcov))
        image = self.objects / "images" / key / "bzImage"
        if self.is_debian and image.exists():
            return image
        with self._lock():
            if not (self.is_debian and image.exists()):
                self._compile(files, gcov, image)
        return image

    def _planted_files(self, planted: Sequence[Plantable]) -> dict[str, str]:
        insertions: dict[str, list[Insertion]] = {}
        errors = []
        for number, fault in enumerate(planted):
            try:
                insertion = fault.place(self.source(fault.file), f"LAB_FAULT({number})")
                insertions.setdefault(fault.file, []).append(insertion)
            except LabError as error:
                errors.append(str(error))
        if errors:
            raise LabError("\n".join([f"these faults have no place in {self.tree}:", *errors]))
        files = {file: SWITCH + self.source(file).with_insertions(items)
                 for file, items in insertions.items()}
        names = "".join(f'"{fault.name}", ' for fault in planted)
        return files | {"include/lab/faults.h": f"#define LAB_FAULT_NAMES {names}\n"}

    def _append_sources(self, files: dict[str, str]) -> None:
        for path in sorted([*HERE.glob("source/*.[ch]"), *HERE.glob("stage/*.[ch]")]):
            text = files[f"include/lab/{path.name}"] = path.read_text()
            if path.suffix == ".h":
                continue
            if not (host := re.search(r"^// Appended to (\S+)$", text, re.M)):
                raise LabError(f"{path} needs a line '// Appended to FILE'")
            files.setdefault(host[1], self.source(host[1]).text)
            files[host[1]] += f"#include <lab/{path.name}>\n"

    def _compile(self, files: dict[str, str], gcov: bool, image: Path) -> None:
        self._run(PROJECT / "ci/install-deps", "kernel")
        first = not (self.objects / "vmlinux").exists()
        say(f"building {self.tree}" + (", which takes minutes the first time" if first else ""))
        self._configure()
        listing = self.objects / "changed-files"
        for file in listing.read_text().split() if listing.exists() else []:
            if file not in files:
                (self.objects / file).unlink(missing_ok=True)
        listing.write_text("\n".join(files))
        for file, text in files.items():
            write_if_changed(self.objects / file, text)
        profile = f"$(if $(filter {COVERED_FOLDER},$(obj)),y,n)" if gcov else "n"
        self._make(f"-j{os.cpu_count()}", f"GCOV_PROFILE={profile}", "bzImage")
        image.parent.mkdir(parents=True, exist_ok=True)
        for notes in (self.objects / COVERED_FOLDER).glob("*.gcno") if gcov else []:
            shutil.copy(notes, image.parent)
        Path(shutil.copy(self.objects / "arch/x86/boot/bzImage", f"{image}.new")).replace(image)

    def _configure(self) -> None:
        self._make(f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig")
        held = (self.objects / ".config").read_text().splitlines()
        lost = [line for line in CONFIG.read_text().splitlines()
                if line.startswith("CONFIG_") and line not in held]
        if lost and self.is_debian:
            raise LabError(f"these lines of {CONFIG} do not hold: {' '.join(lost)}")
        if lost:
            say(f"this tree goes without {' '.join(lost)}")

    def _make(self, *arguments: str) -> None:
        self._run("make", "-s", "-C", self.tree, f"O={self.objects}", "KBUILD_BUILD_TIMESTAMP=@0",
                  "KBUILD_BUILD_USER=lab", "KBUILD_BUILD_HOST=linesman", "KBUILD_BUILD_VERSION=1",
                  *arguments)

    @staticmethod
    def _run(*command: str | Path) -> None:
        # The variables of a make that started us, such as CFLAGS, are not for the kernel.
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        if subprocess.run(command, stdout=sys.stderr, env=environment).returncode:
            raise LabError(f"{Path(command[0]).name} failed")

    def _lock(self) -> TextIO:
        self.objects.mkdir(parents=True, exist_ok=True)
        lock = open(self.objects / "lock", "w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock
