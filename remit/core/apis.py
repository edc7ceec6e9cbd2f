"""The APIs through which a model can be asked."""

from typing import Literal, get_args

Api = Literal["chat", "responses", "anthropic"]
APIS: tuple[Api, ...] = get_args(Api)
