#!/usr/bin/env python3
"""Installs the pinned test tools, once, into $TFBRIDGE_TOOLS or the user's cache folder."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from toolset.catalog import groups
from toolset.folder import Folder


def main() -> int:
    known = groups()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups",
        nargs="*",
        metavar="GROUP",
        help=f"any of {', '.join(known)} (default: test); `path` prints the folder",
    )
    names = parser.parse_args().groups or ["test"]
    folder = Folder.from_environment()
    if names == ["path"]:
        print(folder.root)
        return 0
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no group {', '.join(unknown)}; choose from {', '.join(known)}")

    try:
        for name in names:
            for tool in known[name]:
                folder.ensure(tool)
    except subprocess.CalledProcessError as error:
        failure = f"{Path(error.cmd[0]).name} ended with status {error.returncode}"
        print(f"error: {failure}; run this again to resume", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
