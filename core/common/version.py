"""The product's version, whose one source is the plugin's metadata."""

import configparser
from pathlib import Path

PRODUCT = "Habitat Monte Carlo"
PACKAGE_ROOT = Path(__file__).resolve().parents[2]


def product_version() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(PACKAGE_ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
