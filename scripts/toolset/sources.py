"""The ways a tool gets here: PyPI, conda-forge, a Go module, or the user's own PATH."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .folder import Folder, Tool, emptied

CHECKOUT = Path(__file__).resolve().parents[2]
RATTLER = "py-rattler==0.30.0"


def _run(*argv: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


@dataclass(frozen=True)
class Venv:
    """PyPI packages in a virtual environment of their own."""

    name: str
    requirements: tuple[str, ...]
    programs: tuple[str, ...] = ()

    def fingerprint(self) -> str:
        return repr(self)

    def python(self, folder: Folder) -> Path:
        return folder.root / "envs" / self.name / "bin" / "python"

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        python = self.python(folder)
        _run(sys.executable, "-m", "venv", emptied(python.parents[1]))
        _run(python, "-m", "pip", "install", "--quiet", *self.requirements)
        return [python, *(folder.expose(python.with_name(p), scratch) for p in self.programs)]


@dataclass(frozen=True)
class Wheels:
    """Wheels from PyPI, for tests that run pip with no index."""

    name: str
    python: Venv
    requirements: tuple[str, ...]

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        folder.ensure(self.python)
        wheels = emptied(folder.root / self.name)
        flags = ("--quiet", "--only-binary=:all:", "--dest", str(wheels))
        _run(self.python.python(folder), "-m", "pip", "download", *flags, *self.requirements)
        return sorted(wheels.iterdir())


def _conda_install(folder: Folder, spec: str, prefix: Path, scratch: Path, *flags: str) -> None:
    client = Venv("rattler", (RATTLER,))
    folder.ensure(client)
    script = Path(__file__).with_name("conda.py")
    _run(client.python(folder), "-I", script, spec, prefix, scratch / "packages", *flags)


@dataclass(frozen=True)
class CondaPrefix:
    """A conda-forge package that needs its libraries."""

    name: str
    version: str
    programs: tuple[str, ...]

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        prefix = emptied(folder.root / "envs" / self.name)
        _conda_install(folder, f"{self.name}=={self.version}", prefix, scratch)
        return [prefix, *(folder.expose(prefix / "bin" / p, scratch) for p in self.programs)]


@dataclass(frozen=True)
class CondaPrograms:
    """The programs of a conda-forge package that stands alone."""

    name: str
    version: str

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        prefix = scratch / "prefix"
        _conda_install(folder, f"{self.name}=={self.version}", prefix, scratch, "--alone")
        return [folder.place(file, f"bin/{file.name}") for file in sorted(prefix.glob("bin/*"))]


@dataclass(frozen=True)
class Provider:
    """A released Terraform provider, unpacked into a filesystem mirror."""

    mirror: str
    kind: str
    version: str
    only_version: bool = True

    @property
    def name(self) -> str:
        return f"{self.mirror}-{self.kind}" + ("" if self.only_version else f"-{self.version}")

    def fingerprint(self) -> str:
        return repr(self)

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        package = f"terraform-provider-{self.kind}"
        prefix = scratch / "prefix"
        _conda_install(folder, f"{package}=={self.version}", prefix, scratch, "--alone")
        if self.only_version:
            for earlier in folder.root.glob(f"{self.mirror}/*/*/{self.kind}"):
                shutil.rmtree(earlier)
        for binary in prefix.glob(f"plugins/registry.terraform.io/*/*/*/*/{package}*"):
            return [folder.place(binary, f"{self.mirror}/{binary.relative_to(prefix / 'plugins')}")]
        for binary in prefix.glob(f"bin/{package}*"):  # Packaged before mirrors existed.
            home = f"registry.terraform.io/hashicorp/{self.kind}/{self.version}/{_platform()}"
            return [folder.place(binary, f"{self.mirror}/{home}/{binary.name}")]
        raise FileNotFoundError(f"{package} {self.version} holds no provider binary")


def _platform() -> str:
    machine = os.uname().machine
    return f"{sys.platform}_" + {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


@dataclass(frozen=True)
class GoProgram:
    """A program built in one of the checkout's Go modules, again whenever its sources change."""

    destination: str
    module: str
    package: str
    sources: tuple[str, ...] = ()  # Folders of Go code, or single files.
    linker_flags: str = "-s -w"

    @property
    def name(self) -> str:
        return Path(self.destination).name

    def fingerprint(self) -> str:
        module = CHECKOUT / self.module
        files = [module / "go.mod", module / "go.sum"]
        paths = [module / source for source in self.sources]
        files += sorted(file for path in paths for file in path.rglob("*.go"))
        files += [path for path in paths if path.is_file()]
        digest = hashlib.sha256(repr(self).encode())
        for file in files:
            digest.update(f"{file.relative_to(module)}\0".encode() + file.read_bytes())
        return digest.hexdigest()

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        built = scratch / self.name
        flags = ("-buildvcs=false", "-ldflags", self.linker_flags)
        _run("go", "build", *flags, "-o", built, self.package, cwd=CHECKOUT / self.module)
        return [folder.place(built, self.destination)]


@dataclass(frozen=True)
class LanguageHosts:
    """One program as the host of several languages, and the runner that Python's needs."""

    name: str
    program: GoProgram
    languages: tuple[str, ...]

    def fingerprint(self) -> str:
        return repr(self) + self.program.fingerprint()

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        (host,) = self.program.install(folder, scratch)
        query = ("go", "list", "-m", "-f", "{{.Dir}}", "github.com/pulumi/pulumi/sdk/v3")
        sdk = subprocess.check_output(query, cwd=CHECKOUT / self.program.module, text=True).strip()
        runner = scratch / "pulumi-language-python-exec"
        shutil.copyfile(Path(sdk, "python", "cmd", runner.name), runner)
        runner.chmod(0o755)
        hosts = [
            folder.expose(host, scratch, language, name=f"pulumi-language-{language}")
            for language in self.languages
        ]
        return [host, folder.place(runner, f"bin/{runner.name}"), *hosts]


@dataclass(frozen=True)
class PreferPath:
    """The user's own copy of a program when it is recent enough, or else the pinned one."""

    program: str
    least_version: str
    pinned: Tool

    @property
    def name(self) -> str:
        return self.pinned.name

    def fingerprint(self) -> str:
        return self.pinned.fingerprint()

    def install(self, folder: Folder, scratch: Path) -> list[Path]:
        ours = folder.root / "bin"
        search = os.pathsep.join(entry for entry in os.get_exec_path() if Path(entry) != ours)
        if found := shutil.which(self.program, path=search):
            # A copy keeps the tests apart from the plugins that lie beside the user's program.
            copy = Path(shutil.copy(found, scratch / "copy"))
            if _reported_version(copy, scratch) >= _version_in(self.least_version):
                return [folder.place(copy, f"bin/{self.program}")]
        return self.pinned.install(folder, scratch)


def _reported_version(program: Path, home: Path) -> tuple[int, ...]:
    with program.open("rb") as file:
        if file.read(2) == b"#!":  # A version manager's launcher would not work in the tests.
            return ()
    offline = {"HOME": str(home), "CHECKPOINT_DISABLE": "1", "PULUMI_SKIP_UPDATE_CHECK": "true"}
    done = subprocess.run(
        [program, "version"], env=offline, cwd=home, capture_output=True, text=True, check=False
    )
    return _version_in(done.stdout)


def _version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()
