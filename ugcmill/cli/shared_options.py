"""Options that several commands have are written once, as the parameters of a function."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

Command: TypeAlias = Callable[..., Any]


def shared(name: str | None, gather: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of `gather`, whose result it takes as its parameter `name`."""
    options = inspect.signature(gather).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> Any:
            gathered = gather(**{option: given.pop(option) for option in options})
            return command(**given, **({name: gathered} if name else {}))

        own = (p for p in inspect.signature(command).parameters.values() if p.name != name)
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *options.values())]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
