"""Whatever can be called in Python, as the plain function that Remit calls: `function(context, **arguments)`."""

import functools
import inspect
import re
import sys
from collections.abc import AsyncIterable, Callable, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from inspect import Parameter
from itertools import islice
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field

from remit.core.context import Context, Delivery
from remit.core.converting import STREAMED_ITEMS
from remit.errors import InvalidInput

Function = Callable[..., Any]

_CACHED = type(functools.cache(len))
_MANAGERS = [decorate(len).__code__ for decorate in (contextmanager, asynccontextmanager)]  # type: ignore[arg-type]


def _inner(function: Any) -> Any:
    """The function or class that a partial, a `staticmethod` or a callable object stands for."""
    while isinstance(function, functools.partial | staticmethod):
        function = function.func if isinstance(function, functools.partial) else function.__func__
    is_object = not (inspect.isroutine(function) or inspect.isclass(function) or hasattr(function, "__wrapped__"))
    return function.__call__ if is_object else function


def name_of(function: Function, what: str) -> str:
    name = getattr(function, "__name__", None) or getattr(_inner(function), "__name__", "<lambda>")
    if name in ("<lambda>", "__call__"):
        raise InvalidInput(f"A lambda or a callable object has no name for {what} to go by. Give it one with name=.")
    return name


def description_of(function: Function) -> str:
    while isinstance(function, functools.partial) and "__doc__" not in vars(function):
        function = function.func
    inner = _inner(function)
    return inspect.getdoc(function) or (inspect.ismethod(inner) and inspect.cleandoc(inner.__doc__ or "")) or ""


def is_async(function: Function) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(_inner(function))


def is_generator(function: Function) -> bool:
    return inspect.isgeneratorfunction(_inner(function)) or inspect.isasyncgenfunction(_inner(function))


def checked(owner: str, function: Function, *, may_cache: bool) -> Function:
    """Refuse what would return without doing its work, and take off a `functools` cache that would make it so."""
    inner = _inner(function)
    if inspect.isclass(inner) and any("__call__" in vars(base) for base in inner.__mro__):
        raise InvalidInput(f"{owner} is a class, so its __call__ would never run. Pass an instance, with name=.")
    if getattr(inner, "__code__", None) in _MANAGERS:
        raise InvalidInput(f"{owner} is a context manager, so its body would never run. Enter it in a function.")
    if isinstance(function, _CACHED):
        # A coroutine or a generator can be used only once, so a cached one is spent.
        cached = function.__wrapped__
        return function if may_cache and not (is_async(cached) or is_generator(cached)) else cached
    return function


def parameters_of(owner: str, function: Function) -> list[Parameter]:
    """The parameters that are still open. What a partial has bound is fixed, and no model sees it."""
    bound: set[str] = set()
    inner = function
    while isinstance(inner, functools.partial):
        bound, inner = bound | set(inner.keywords), inner.func
    if isinstance(function, functools.partial):
        # A bare copy: after `update_wrapper`, a partial reports the signature of the whole function.
        function = functools.partial(function.func, *function.args, **function.keywords)
    try:
        found = [each for each in inspect.signature(function).parameters.values() if each.name not in bound]
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The parameters of {owner} cannot be read ({error}). Wrap it in a function.") from None
    if inspect.isclass(inner) and issubclass(inner, BaseModel):
        # Its signature has a placeholder for a default that a factory makes.
        fields = inner.model_fields.items()
        made = {name: Field(default_factory=each.default_factory) for name, each in fields if each.default_factory}
        return [each.replace(default=made.get(each.name, each.default)) for each in found]
    in_class = re.search(r"\w\.\w+$", getattr(function, "__qualname__", ""))
    if in_class and found and found[0].name in ("self", "cls"):
        raise InvalidInput(f"{owner} is a method with no instance. Declare it from one, as in tool(shop.find_order).")
    return found


def hint_of(function: Function, name: str, annotation: object = Parameter.empty) -> Any:
    """One annotation, evaluated. The others may name what only a type checker imports."""
    inner = _inner(function)
    if inspect.isclass(inner) and not inspect.isfunction(inner.__init__):
        inner = inner.__new__
    annotation = getattr(inner, "__annotations__", {}).get(name, annotation)
    if annotation is Parameter.empty:
        return Any
    source = inspect.unwrap(inner)
    names = getattr(source, "__globals__", None) or vars(sys.modules.get(source.__module__, sys))
    generics = {each.__name__: each for each in getattr(source, "__type_params__", ())}
    try:
        return get_type_hints(SimpleNamespace(__annotations__={name: annotation}), names, generics, True)[name]
    except Exception as error:
        with suppress(Exception):
            # A class may inherit its fields from another module.
            return get_type_hints(_inner(function), include_extras=True)[name]
        raise InvalidInput(
            f'The annotation of "{name}" in "{getattr(source, "__name__", "")}" cannot be read: {error}. '
            "Define that type at module level."
        ) from None


def _asks_for(annotation: object, kind: type) -> bool:
    if isinstance(annotation, str):
        spelled = rf"(\w+\.)*{kind.__name__}"
        return bool(re.fullmatch(rf"(None\|)?{spelled}(\|None)?|(\w+\.)?Optional\[{spelled}]", _bare(annotation)))
    if get_origin(annotation) is Annotated:
        return _asks_for(get_args(annotation)[0], kind)
    if get_origin(annotation) in (Union, UnionType):
        return any(_asks_for(each, kind) for each in get_args(annotation))
    return annotation is kind


def _bare(annotation: str) -> str:
    return re.sub(r"[\s'\"]", "", annotation)


def takes_first(function: Function, kind: type) -> bool:
    """Whether the function's first parameter asks for a Context or a Delivery."""
    first = next(iter(inspect.signature(function).parameters.values()), None)
    return first is not None and (_is_named_for(first, kind) or _asks_for(first.annotation, kind))


def _is_named_for(parameter: Parameter, kind: type) -> bool:
    names = ("ctx", "context") if kind is Context else ("delivery",)
    return parameter.annotation is parameter.empty and parameter.name in names


def plain(owner: str, function: Function, first: type, *, listed: bool = False) -> Function:
    """A function that takes its `first`, if it wants one, by position, and all that a model fills in by keyword.

    With `listed`, a generator gives a list.
    """
    parameters = parameters_of(owner, function)
    supplied = _supplied(owner, function, parameters, first)
    asked = [each for each in parameters if each.name not in supplied]
    for each in asked:
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            raise InvalidInput(
                f'{owner} takes "{each}". A model needs every parameter to have its own name. '
                "If a decorator hides them, give it functools.wraps."
            )
    wants = first in supplied.values()

    def call(*given: object, **arguments: object) -> Any:
        arguments |= {name: given[0] if kind is first else None for name, kind in supplied.items()}
        # Also the context, where it leads: a decorator may look for it there.
        leading = [
            arguments.pop(each.name)
            for position, each in enumerate(parameters)
            if each.kind is each.POSITIONAL_ONLY
            or (position == 0 and each.name in supplied and each.kind is not each.KEYWORD_ONLY)
        ]
        value = function(*leading, **arguments)
        if listed and inspect.isasyncgen(value):
            return first_of(value, STREAMED_ITEMS)
        return list(islice(value, STREAMED_ITEMS)) if listed and inspect.isgenerator(value) else value

    async def call_async(*given: object, **arguments: object) -> Any:
        return await call(*given, **arguments)

    made: Any = functools.update_wrapper(call_async if is_async(function) else call, _inner(function), updated=())
    hints = {each.name: hint_of(function, each.name, each.annotation) for each in asked}
    shown = [each.replace(kind=each.KEYWORD_ONLY, annotation=hints[each.name]) for each in asked]
    leader = [Parameter(next(iter(supplied)), Parameter.POSITIONAL_ONLY, annotation=first)] if wants else []
    made.__signature__ = inspect.Signature([*leader, *shown])
    result: Function = made
    return result


async def first_of(members: AsyncIterable[object], count: int) -> list[object]:
    found: list[object] = []
    async for member in members:
        found.append(member)
        if len(found) >= count:
            break
    return found


def _supplied(owner: str, function: Function, parameters: list[Parameter], first: type) -> Mapping[str, type]:
    """The parameters that ask for a Context or a Delivery, wherever they stand. A model must never fill these in."""
    found: dict[str, type] = {}
    for position, each in enumerate(parameters):
        # The annotation first, because it may name a Context that only a type checker imports.
        hint = first if _asks_for(each.annotation, first) else hint_of(function, each.name, each.annotation)
        if _asks_for(hint, first) or (position == 0 and _is_named_for(each, first)):
            found[each.name] = first
        elif _asks_for(hint, other := Delivery if first is Context else Context):
            if NoneType not in get_args(hint):
                raise InvalidInput(
                    f'{owner} takes "{each.name}: {other.__name__}". '
                    f"Its first parameter may be a {first.__name__}; the others come from the model."
                )
            found[each.name] = other
    return found
