"""Writes the zip for QGIS's plugin manager: python3 .ci/build_zip.py FOLDER"""

import configparser
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SHIPPED = (
    "metadata.txt",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "__init__.py",
    "plugin.py",
    "algorithms/**/*.py",
    "core/**/*.py",
    "ui/**/*.py",
    "resources/**/*.*",
)


def build(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(CHECKOUT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"habitatmc-{metadata['general']['version']}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for pattern in SHIPPED:
            for file in sorted(CHECKOUT.glob(pattern)):
                archive.write(file, "habitatmc" / file.relative_to(CHECKOUT))
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
