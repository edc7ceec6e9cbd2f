"""Finding the teams that APP names."""

import importlib
import os
import sys
import traceback
from pathlib import Path

from remit.agents.agent import check_unique
from remit.agents.team import Team
from remit.core.settings import read_dotenv
from remit.errors import InvalidInput, RemitError


def load(spec: str, *, default: str = "team") -> object:
    """The object that `module:attribute` or `path.py:attribute` names."""
    place, _, attribute = spec.rpartition(":") if ":" in spec else (spec, "", default)
    # The user's own code reads its settings from the environment too.
    for name, value in read_dotenv().items():
        os.environ.setdefault(name, value)
    folders, name = [Path.cwd()], place
    if place.endswith(".py"):
        if not Path(place).is_file():
            raise InvalidInput(f'There is no file "{place}". Give module:attribute or path.py:attribute.')
        folders.append(Path(place).resolve().parent)
        name = Path(place).stem
    for folder in folders:
        sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(name)
    except RemitError:
        raise
    except Exception as error:
        raise InvalidInput(f'Cannot import "{place}": {_where(error)}{type(error).__name__}: {error}') from None
    if place.endswith(".py") and Path(module.__file__ or "").resolve() != Path(place).resolve():
        raise InvalidInput(f'"{place}" has the name of a module that is already in use. Rename the file.')
    if not hasattr(module, attribute):
        teams = ", ".join(f"{place}:{n}" for n, v in vars(module).items() if isinstance(v, Team))
        raise InvalidInput(f'"{place}" has no attribute "{attribute}".' + (f" Try {teams}." if teams else ""))
    return getattr(module, attribute)


def _where(error: Exception) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
    return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: " if frames else ""


def load_teams(spec: str) -> list[Team]:
    found = load(spec)
    named = list(found) if isinstance(found, list | tuple) else [found]
    teams = [each for each in named if isinstance(each, Team)]
    if not teams or len(teams) < len(named):
        raise InvalidInput(f'"{spec}" is a {type(found).__name__}. APP must name a Team or a list of teams.')
    check_unique(f'"{spec}"', [team.name for team in teams])
    return teams
