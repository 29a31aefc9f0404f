"""Fail unless `fgtyping/` is exactly what the cleaned notebooks export. Works on a copy."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent


def contents(root):
    files = [*root.glob("fgtyping/**/*.py"), *root.glob("nbs/**/*.ipynb")]
    return {
        p.relative_to(root): p.read_bytes() for p in files if ".ipynb_checkpoints" not in p.parts
    }


with TemporaryDirectory() as scratch:
    copy = Path(scratch)
    shutil.copytree(ROOT / "nbs", copy / "nbs")
    shutil.copy(ROOT / "settings.ini", copy)
    for command in ("nbdev_clean", "nbdev_export"):
        subprocess.run([Path(sys.executable).with_name(command)], cwd=copy, check=True)
    stale = sorted({str(name) for name, _ in contents(ROOT).items() ^ contents(copy).items()})
if stale:
    sys.exit("Run `make export`, and delete modules that no notebook exports:\n" + "\n".join(stale))
for path in ROOT.glob("nbs/**/[!.]*.ipynb"):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    if path.name == "explore.ipynb":
        if {tuple(output.get("data", ())) for output in outputs} != {("image/png",)}:
            sys.exit(f"{path} must hold its pictures and no other output. Run `make pictures`.")
    elif outputs and ".ipynb_checkpoints" not in path.parts:
        sys.exit(f"{path} holds outputs. Run `make export`.")
print("The export matches the notebooks.")
