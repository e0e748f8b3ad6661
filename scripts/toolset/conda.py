"""Installs one conda-forge package into a prefix. Runs in the environment that has py-rattler."""

from __future__ import annotations

import argparse
import asyncio
import os
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", help="NAME==VERSION")
    parser.add_argument("prefix", type=Path)
    parser.add_argument("cache", type=Path, help="where packages are unpacked")
    parser.add_argument("--alone", action="store_true", help="leave out its dependencies")
    arguments = parser.parse_args()

    platform = VirtualPackage.detect()
    records = await solve(["conda-forge"], [arguments.spec], virtual_packages=platform)
    if arguments.alone:
        name = arguments.spec.partition("==")[0]
        records = [record for record in records if record.name.normalized == name]
    await install(records, arguments.prefix, cache_dir=arguments.cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main())
    # py-rattler's threads sometimes abort the interpreter while it finalizes.
    os._exit(0)
