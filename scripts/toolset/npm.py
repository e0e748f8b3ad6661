"""Packages from npm, with the Node.js that runs them."""

from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .folder import Folder, emptied
from .sources import CondaPrefix


@dataclass(frozen=True)
class NodeModules:
    """A `node_modules` folder that tests link into their projects."""

    name: str
    node: CondaPrefix
    packages: tuple[str, ...]

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        folder.ensure(self.node)
        programs = folder.root / "envs" / self.node.name / "bin"
        prefix = emptied(folder.root / "envs" / self.name)
        flags = ("--prefix", str(prefix), "--ignore-scripts", "--no-audit", "--no-fund")
        subprocess.run(
            [programs / "npm", "install", "--loglevel=error", *flags, *self.packages],
            env={**os.environ, "PATH": os.pathsep.join([str(programs), *os.get_exec_path()])},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            check=True,
        )
        return [prefix / "node_modules", folder.root / "bin" / "node"]
