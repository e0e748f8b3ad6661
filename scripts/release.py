#!/usr/bin/env python3
"""Builds the archives that Pulumi downloads, and lists all those in the folder in SHA256SUMS."""

from __future__ import annotations

import argparse
import gzip
import hashlib
import io
import json
import os
import struct
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

CHECKOUT = Path(__file__).resolve().parents[1]
PROGRAMS = ("pulumi-resource-tfbridge", "tfbridge")
# Linux builds are static, so that one binary runs on every distribution.
TARGETS = {
    "linux-amd64": "x86_64-unknown-linux-musl",
    "linux-arm64": "aarch64-unknown-linux-musl",
    "darwin-amd64": "x86_64-apple-darwin",
    "darwin-arm64": "aarch64-apple-darwin",
    "windows-amd64": "x86_64-pc-windows-msvc",
    "windows-arm64": "aarch64-pc-windows-msvc",
}
# Zig has no Microsoft toolchain.
ZIG_TARGETS = {
    "windows-amd64": "x86_64-pc-windows-gnu",
    "windows-arm64": "aarch64-pc-windows-gnullvm",
}
LICENCE_NAMES = ("licen", "copying", "copyright", "notice", "unlicense")


class ReleaseError(Exception):
    pass


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked"]
    return subprocess.run(
        command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout


def build(target: str, zig: bool) -> Path:
    os.environ[f"CARGO_TARGET_{target.upper().replace('-', '_')}_RUSTFLAGS"] = (
        "" if "darwin" in target else "-C target-feature=+crt-static"
    )
    cargo("zigbuild" if zig else "build", "--release", "--bins", "--target", target)
    return CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target") / target / "release"


def is_static(elf: bytes) -> bool:
    """Whether a 64-bit ELF file names no dynamic loader."""
    (start,), (size, count) = struct.unpack_from("<Q", elf, 32), struct.unpack_from("<HH", elf, 54)
    return all(struct.unpack_from("<I", elf, start + size * at) != (3,) for at in range(count))


def linked_crates(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """Those that the programs depend on, apart from tests and build scripts."""
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    root = metadata["resolve"]["root"]
    found, left = {root}, [root]
    while left:
        for edge in nodes[left.pop()]["deps"]:
            if edge["pkg"] not in found and any(not use["kind"] for use in edge["dep_kinds"]):
                found.add(edge["pkg"])
                left.append(edge["pkg"])
    crates = [crate for crate in metadata["packages"] if crate["id"] in found - {root}]
    return sorted(crates, key=lambda crate: (crate["name"], crate["version"]))


def licences(crates: list[dict[str, Any]]) -> bytes:
    """Each text once, under the crates that have it. A crate's bundled C code counts too."""
    users: dict[bytes, list[str]] = {}
    for crate in crates:
        folder = Path(crate["manifest_path"]).parent
        files = (file for file in folder.rglob("*") if file.name.lower().startswith(LICENCE_NAMES))
        texts = {file.read_bytes() for file in files if file.is_file() and file.suffix != ".rs"}
        for text in sorted(texts) or [b"These crates ship no text beside their licence's name."]:
            users.setdefault(text, []).append(
                f"{crate['name']} {crate['version']} ({crate['license']})"
            )
    rule = b"=" * 80 + b"\n"
    sections = (("\n".join(names) + "\n\n").encode() + text for text, names in users.items())
    return b"".join(rule + section.rstrip() + b"\n\n" for section in sections)


def pack(archive: Path, files: dict[str, bytes]) -> None:
    """The same files give the same bytes: nothing has a time or an owner."""
    with (
        gzip.GzipFile("", "wb", 6, packed := io.BytesIO(), mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mode = 0o755 if name.startswith(PROGRAMS) else 0o644
            tar.addfile(entry, io.BytesIO(content))
    archive.write_bytes(packed.getvalue())


def release(platform: str, options: argparse.Namespace) -> Path:
    target = (ZIG_TARGETS if options.zig else TARGETS).get(platform, TARGETS[platform])
    folder = options.binaries or build(target, options.zig)
    suffix = ".exe" if platform.startswith("windows") else ""
    files = {name + suffix: (folder / (name + suffix)).read_bytes() for name in PROGRAMS}
    if platform.startswith("linux") and not (options.binaries or is_static(files["tfbridge"])):
        raise ReleaseError(f"the build for {platform} is not static; check RUSTFLAGS")

    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform", target))
    files |= {name: (CHECKOUT / name).read_bytes() for name in ("LICENSE", "README.md")}
    files["THIRD-PARTY-LICENSES"] = licences(linked_crates(metadata))
    files["DOWNLOAD_URL"] = f"{options.url}\n".encode()
    own = next(it for it in metadata["packages"] if it["id"] == metadata["resolve"]["root"])
    archive: Path = options.out / f"{PROGRAMS[0]}-v{own['version']}-{platform}.tar.gz"
    pack(archive, files)
    return archive


def address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("https", "http", "github", "gitlab") or not parts.hostname:
        raise argparse.ArgumentTypeError(
            "give https://HOST/PATH or github://api.github.com/OWNER/REPOSITORY"
        )
    if "@" in parts.netloc or parts.query:
        raise argparse.ArgumentTypeError("every SDK and stack will hold it, so leave out any login")
    return text.rstrip("/")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=", ".join(TARGETS))
    parser.add_argument("--url", type=address, help="where the archives will be published")
    parser.add_argument("--out", type=Path, default=Path("dist"), help="default: dist")
    parser.add_argument("--zig", action="store_true", help="cross-build with cargo-zigbuild")
    parser.add_argument("--binaries", type=Path, help="pack the programs in this folder instead")
    options = parser.parse_args()
    if unknown := [name for name in options.platforms if name not in TARGETS]:
        parser.error(f"no platform {', '.join(unknown)}; choose from {', '.join(TARGETS)}")
    if options.platforms and not options.url:
        parser.error("give --url: SDKs tell Pulumi to download the plugin from there")
    if options.binaries and len(options.platforms) != 1:
        parser.error("--binaries are for one platform; name it")

    try:
        options.out.mkdir(parents=True, exist_ok=True)
        for platform in options.platforms:
            print(release(platform, options))
        archives = sorted(options.out.glob("*.tar.gz"))
        if not archives:
            raise ReleaseError(f"{options.out} holds no archive; name a platform to build")
        lines = (f"{hashlib.sha256(it.read_bytes()).hexdigest()}  {it.name}\n" for it in archives)
        (options.out / "SHA256SUMS").write_bytes("".join(lines).encode())
    except (OSError, ReleaseError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
