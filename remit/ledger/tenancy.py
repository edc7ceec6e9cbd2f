"""A tenant's keys and caps are stored under names of their own, so no constraint or lock need know of tenants."""

_MARK = "\x1f"
"""No key or tenant may hold a control character, so a scoped name meets no other."""

PLAIN_KEY = "split_part(key, chr(31), 1)"
"""The same as `plain`, in SQL."""


def scoped(name: str, tenant: str | None) -> str:
    return name if tenant is None else f"{name}{_MARK}{tenant}"


def plain(name: str) -> str:
    """The name as its users know it."""
    return name.partition(_MARK)[0]
