"""Install conda-forge's Python at the prefix in the first argument.

A container build runs this with Debian's older Python, before lowmt is installed.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler

PYTHON_VERSION = "3.14"  # that of the job environments, which import Snakemake from this installation


async def install_python(prefix: Path, cache_directory: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [f"python={PYTHON_VERSION}", "pip"],
        gateway=rattler.Gateway(cache_dir=cache_directory / "channels"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache_directory / "packages", show_progress=False)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        asyncio.run(install_python(Path(sys.argv[1]), Path(temporary_directory)))
