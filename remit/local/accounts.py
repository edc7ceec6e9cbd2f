"""Postgres refuses to run as root: who runs it instead, and what that user can reach."""

import os
import pwd
import stat
from pathlib import Path

from remit.errors import Unavailable


def is_root() -> bool:
    return os.geteuid() == 0


def unprivileged(data: Path) -> pwd.struct_passwd:
    """The user who already owns the data, so that one run under sudo does not take it away; or else a system user."""
    owner = data.stat().st_uid if data.exists() else 0
    users = [user for user in pwd.getpwall() if user.pw_uid != 0]
    candidates = [user for user in users if user.pw_uid == owner]
    candidates += [user for name in ("postgres", "nobody") for user in users if user.pw_name == name]
    if not candidates:
        raise Unavailable('Postgres will not run as root, and there is no user "nobody". Run Remit as another user.')
    return candidates[0]


def open_to_all(path: Path) -> bool:
    """Whether any user can pass through every existing folder on the way to this path."""
    path = path.resolve()
    return all(part.stat().st_mode & stat.S_IXOTH for part in (path, *path.parents) if part.exists())


def hand_over(folder: Path, user: pwd.struct_passwd) -> None:
    if folder.stat().st_uid != user.pw_uid:
        # The folder goes last, so that an interrupted hand-over is repeated.
        for path in (*folder.rglob("*"), folder):
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
