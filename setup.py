"""What pyproject.toml cannot say: metadata.txt has the version, and this folder is the package."""

import configparser

from setuptools import find_packages, setup

metadata = configparser.ConfigParser()
metadata.read("metadata.txt", encoding="utf-8")
parts = find_packages(include=["core*", "algorithms*", "ui*"])

setup(
    version=metadata["general"]["version"],
    package_dir={"habitatmc": "."},
    packages=["habitatmc", *(f"habitatmc.{part}" for part in parts)],
    package_data={"habitatmc": ["metadata.txt", "resources/**/*"]},
    include_package_data=False,
)
