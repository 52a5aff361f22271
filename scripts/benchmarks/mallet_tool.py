"""Running one of MALLET's commands."""

import os
import shutil
import subprocess
from pathlib import Path


def run_mallet(*arguments: object) -> str:
    """MALLET's own launcher allows it 1 GB and turns assertions on, so Java is started here."""
    home = Path(shutil.which("mallet") or "").resolve().parent
    jar = next(path for folder in (home, home.parent) for path in folder.rglob("mallet-deps.jar"))
    classes = f"{jar.parent.parent / 'class'}{os.pathsep}{jar}"
    command = ["java", "-Xmx6g", "-cp", classes, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr
