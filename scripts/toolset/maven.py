"""A library from Maven Central. Like Go, the JDK and Maven are the user's own."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .folder import Folder, emptied

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_PROJECT = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId><artifactId>test</artifactId><version>1</version>
  <dependencies>{}</dependencies>
</project>"""
_DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)


@dataclass(frozen=True)
class Jars:
    """A folder with the artifacts and all that they depend on."""

    name: str
    artifacts: tuple[str, ...]  # GROUP:NAME:VERSION

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        jars = emptied(folder.root / "envs" / self.name)
        listed = "".join(_DEPENDENCY.format(*artifact.split(":")) for artifact in self.artifacts)
        (scratch / "pom.xml").write_text(_PROJECT.format(listed))
        subprocess.run(
            ["mvn", "--batch-mode", "--quiet", _COPY, f"-DoutputDirectory={jars}"],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            check=True,
        )
        return sorted(jars.iterdir())
