"""Packages from npm, with the Node.js that runs them."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .folder import Folder, emptied
from .sources import CondaPrefix

_INSTALL = ("install", "--loglevel=error", "--ignore-scripts", "--no-audit", "--no-fund")


def _npm(folder: Folder, node: CondaPrefix, *words: str) -> str:
    folder.ensure(node)
    programs = folder.root / "envs" / node.name / "bin"
    return subprocess.check_output(
        [programs / "npm", *words],
        env={**os.environ, "PATH": os.pathsep.join([str(programs), *os.get_exec_path()])},
        stdin=subprocess.DEVNULL,
        text=True,
    )


@dataclass(frozen=True)
class NodeModules:
    """A `node_modules` folder that tests link into their projects."""

    name: str
    node: CondaPrefix
    packages: tuple[str, ...]

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        prefix = emptied(folder.root / "envs" / self.name)
        _npm(folder, self.node, *_INSTALL, "--prefix", str(prefix), *self.packages)
        return [prefix / "node_modules", folder.root / "bin" / "node"]


@dataclass(frozen=True)
class NpmCache:
    """All that npm needs to install each set of packages offline, and an `npmrc` that says so."""

    name: str
    node: CondaPrefix
    sets: tuple[tuple[str, ...], ...]

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        cache = emptied(folder.root / self.name)
        for position, packages in enumerate(self.sets):
            places = ("--cache", str(cache), "--prefix", str(emptied(scratch / str(position))))
            _npm(folder, self.node, *_INSTALL, *places, *packages)
        # The cache goes by the registry's address.
        registry = _npm(folder, self.node, "config", "get", "registry").strip()
        quiet = "audit=false\nfund=false\nupdate-notifier=false\nlogs-max=0\n"
        (cache / "npmrc").write_text(f"registry={registry}\ncache={cache}\noffline=true\n{quiet}")
        return [cache / "npmrc"]
