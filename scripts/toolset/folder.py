"""The tools folder: where it is, and installing each tool exactly once under concurrent runs."""

from __future__ import annotations

import fcntl
import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

NAME = "pulumi-tfbridge-tools"


class Tool(Protocol):
    @property
    def name(self) -> str:
        """Unique among tools, and usable as a file name."""

    def fingerprint(self) -> str:
        """Changes whenever the tool must be installed again."""

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        """Installs the tool and returns paths that exist for as long as it is installed."""


@dataclass(frozen=True)
class Folder:
    root: Path

    @staticmethod
    def from_environment() -> Folder:
        """Keep in step with `root` in tests/support/tools.rs."""
        if chosen := os.environ.get("TFBRIDGE_TOOLS"):
            return Folder(Path(chosen).absolute())
        # Root runs PostgreSQL as `nobody`, who cannot enter root's home.
        if os.geteuid() == 0:
            return Folder(Path("/var/cache", NAME))
        return Folder(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", NAME))

    def ensure(self, tool: Tool) -> None:
        fingerprint = tool.fingerprint()
        stamp = self.root / "stamps" / tool.name
        if _is_current(stamp, fingerprint):
            return
        os.umask(0o022)
        stamp.parent.mkdir(parents=True, exist_ok=True)
        with stamp.with_name(f"{tool.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if _is_current(stamp, fingerprint):
                return
            print(f"installing {tool.name}", file=sys.stderr, flush=True)
            stamp.unlink(missing_ok=True)
            scratch = emptied(self.root / "scratch" / tool.name)
            installed = tool.install(self, scratch)
            (scratch / "stamp").write_text("\n".join([fingerprint, *map(str, installed)]))
            (scratch / "stamp").replace(stamp)
            shutil.rmtree(scratch)

    def place(self, file: Path, destination: str) -> Path:
        """Moves a finished file into place by renaming, so a running copy is not disturbed."""
        target = self.root / destination
        target.parent.mkdir(parents=True, exist_ok=True)
        return file.replace(target)

    def expose(self, program: Path, scratch: Path, *words: str, name: str = "") -> Path:
        """Puts a launcher in bin/. Through a link, Python would not find its environment."""
        launcher = scratch / (name or program.name)
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join([str(program), *words])} "$@"\n')
        launcher.chmod(0o755)
        return self.place(launcher, f"bin/{launcher.name}")


def emptied(directory: Path) -> Path:
    if directory.exists():
        shutil.rmtree(directory)
    directory.mkdir(parents=True)
    return directory


def _is_current(stamp: Path, fingerprint: str) -> bool:
    try:
        recorded, *installed = stamp.read_text().split("\n")
    except FileNotFoundError:
        return False
    return recorded == fingerprint and all(map(os.path.exists, installed))
