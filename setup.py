"""Build the package from the metadata in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]
notebooks = settings["notebook_requirements"].split()

setup(
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author=settings["author"],
    python_requires=f">={settings['min_python']}",
    packages=find_packages(include=["fgtyping", "fgtyping.*"]),
    package_data={"fgtyping": ["py.typed", "sample/*", "assets/*"]},
    install_requires=settings["requirements"].split(),
    extras_require={
        "notebooks": notebooks,
        "dev": notebooks + settings["dev_requirements"].split(),
    },
)
