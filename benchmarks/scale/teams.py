"""The teams that the measured worker serves."""

from remit import Agent, Model, Team, tool


@tool
async def read_page(number: int) -> str:
    """Read one page."""
    return f"{number:08} " + "x" * 2_039


def _team(name: str, *, local: bool = False, window: int = 128_000) -> Team:
    model = Model("scripted", context_window=window)
    return Team(
        name=name,
        orchestrator=Agent(
            name="lead", does="Reads.", does_not="Write.", tools=[read_page], model=model, max_iterations=100_000
        ),
        specialists=[Agent(name=each, does="Helps.", does_not="Write.", model=model) for each in ("first", "second")],
        local_activities=local,
    )


default = _team("scale")
local = _team("scale", local=True)
untrimmed = _team("scale", window=1_000_000)
narrow = _team("scale", window=16_000)
