"""Build the package from the metadata in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]
onnx = settings["onnx_requirements"].split()
spacy = settings["spacy_requirements"].split()
excel = settings["excel_requirements"].split()
reports = settings["report_requirements"].split()
notebooks = reports + settings["notebook_requirements"].split()


class BuildWithNotebooks(build_py):
    """Ships the experiment notebooks inside the package, for `fgtyping report`."""

    def run(self) -> None:
        super().run()
        folder = Path(self.build_lib, "fgtyping", "notebooks")
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("ablation", "accuracy", "benchmark", "control", "noise", "papers", "sizes"):
            self.copy_file(f"nbs/{name}.ipynb", str(folder))


setup(
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author=settings["author"],
    python_requires=f">={settings['min_python']}",
    packages=find_packages(include=["fgtyping", "fgtyping.*"]),
    package_data={"fgtyping": ["py.typed", "sample/*", "general/*", "assets/*"]},
    install_requires=settings["requirements"].split(),
    entry_points={
        "console_scripts": ["fgtyping = fgtyping.cli:main"],
        "spacy_factories": ["fgtyping = fgtyping.spacy_component:make_component"],
    },
    cmdclass={"build_py": BuildWithNotebooks},
    extras_require={
        "reports": reports,
        "notebooks": notebooks,
        "excel": excel,
        "onnx": onnx,
        "spacy": spacy,
        "dev": notebooks + excel + onnx + spacy + settings["dev_requirements"].split(),
    },
)
