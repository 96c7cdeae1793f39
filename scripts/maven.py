"""Gets released jars through Maven, and so through the repositories and mirrors of the user's own settings."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

from jvm import BUILD, ROOT, digest

COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def jars(pom: Path) -> list[Path]:
    """The dependencies of a pom. They are fetched only when its text changes, so a bundle needs no Maven."""
    folder = BUILD / "jars" / pom.parent.name
    stamp, version = folder / "pom.sha256", digest([pom.read_text(encoding="utf-8")])
    if not stamp.exists() or stamp.read_text() != version:
        if not shutil.which("mvn"):
            install = 'source "$0" && install_packages programs'
            subprocess.run(["bash", "-c", install, ROOT / "scripts/common.sh"], stdout=sys.stderr, check=False)
        if not shutil.which("mvn"):
            sys.exit(f"there is no mvn to get the jars that {pom} names")
        shutil.rmtree(folder, ignore_errors=True)
        print(f"Getting the jars that {os.path.relpath(pom)} names", file=sys.stderr)
        command = ["mvn", "--batch-mode", "--quiet", "--file", str(pom), COPY, f"-DoutputDirectory={folder}",
                   f"-DmarkersDirectory={folder}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{done.stdout}{done.stderr}\nMaven could not get the jars that {pom} names")
        stamp.write_text(version)
    return sorted(folder.glob("*.jar"))
