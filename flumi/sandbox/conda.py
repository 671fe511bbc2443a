"""Installs conda-forge packages: `python -m flumi.sandbox.conda PREFIX CACHE all|named SPEC...`.

With `named`, the packages' dependencies are left out.
This runs as a separate process, because the installer's native threads cannot be interrupted.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def install_packages(prefix: Path, cache: Path, which: str, specs: list[str]) -> None:
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway(cache_dir=cache / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    if which == "named":
        names = {spec.partition("==")[0] for spec in specs}
        records = [record for record in records if record.name.normalized in names]
    await install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    status = 0
    try:
        prefix, cache, which, *specs = sys.argv[1:]
        asyncio.run(install_packages(Path(prefix), Path(cache), which, specs))
    except Exception as error:  # noqa: BLE001 - rattler's errors share no base class
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # The installer's threads can crash a normal interpreter shutdown.
