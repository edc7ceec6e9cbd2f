"""The peers' own virtual environment, so that their dependencies never meet Remit's."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / ".venv-peers"
PEERS_PYTHON = PEERS / "bin" / "python"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_SHARED = ("aiohttp", "asyncpg", "openai", "pydantic", "temporalio")


def install(folder: Path = PEERS, requirements: Path = REQUIREMENTS) -> Path:
    """Builds an environment unless it already holds these requirements, for this Python, and returns its Python."""
    stamp, python = folder / "installed.txt", folder / "bin" / "python"
    wanted = f"{sys.version}\n{folder}\n{requirements.read_text()}"
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Installing the peers into {folder.name}, once.", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True, stdout=sys.stderr)
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", str(requirements)]
    subprocess.run([python, *pip], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)
    return python


def pins() -> dict[str, str]:
    lines = (line.split("==") for line in REQUIREMENTS.read_text().splitlines() if "==" in line)
    return {name.partition("[")[0]: version for name, version in lines}


def differences() -> list[str]:
    """Libraries of which Remit and the peers would use different versions."""
    theirs = pins()
    ours = {name: metadata.version(name) for name in _SHARED}
    return [f"{name} {ours[name]} against {theirs[name]}" for name in _SHARED if ours[name] != theirs[name]]
