"""Declares a command's options once, as the fields of a dataclass.

The command line, the service's schema, the stored options and the checkpoint's identity are all
derived from these declarations.
"""

import inspect
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cache, wraps
from typing import Any, ParamSpec, Self, TypeVar

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.wording import either

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)(?: (\w+)\b(?![.,]\d))?(?![\w/]|\.\w)")
_SIZE = re.compile(r"\d+[MG]")


class Scope(Enum):
    """How far an option travels."""

    STORED = auto()  # to the service, into results files, and into the checkpoint's identity
    RECORDED = auto()  # into results files and the checkpoint's identity, but not to the service
    SERVED = auto()  # only to the service: it changes no result, or is stored in another form
    UPLOADED = auto()  # it names a file, whose text goes to the service
    LOCAL = auto()  # it cannot be used with a service

    @property
    def is_stored(self) -> bool:
        return self in (Scope.STORED, Scope.RECORDED)

    @property
    def is_served(self) -> bool:
        return self not in (Scope.LOCAL, Scope.RECORDED)


@dataclass(frozen=True)
class Range:
    """Checks that a number lies between two limits, which are both allowed."""

    least: float
    most: float
    meaning: str = ""  # what the message says that the number must be, if not the limits
    whole: bool = False

    def __call__(self, given: Any) -> float:
        try:
            number = given if isinstance(given, int) else float(given)  # so "inf" will do
        except (TypeError, ValueError):
            number = math.nan
        if not self.least <= number <= self.most:
            raise ValueError(self.meaning or f"from {self.least:,} to {self.most:,}")
        if self.whole and number % 1:
            raise ValueError(self.meaning or "a whole number")
        return int(number) if self.whole else float(number)


@dataclass(frozen=True)
class Option:
    """One option of a command."""

    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    # Returns the value as it is used, or raises a ValueError that says what it must be.
    check: Callable[[Any], Any] | None = None
    scope: Scope = Scope.STORED
    automatic: bool = False  # a user's default is None, and the value then suits the other options
    multiple: bool = False  # its flag may be repeated
    accepts: Any = None  # the type that users may give, if that is wider than the field's
    name: str = ""  # this and `default` come from the field
    default: Any = None

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    def parse(self, value: Any) -> Any:
        """Returns a value that a user gave as it is used, or raises a UsageError."""
        try:
            if self.choices and value not in self.choices:
                raise ValueError(either(self.choices))
            check = bool if self.accepts is bool else self.check
            return check(value) if check else value
        except ValueError as error:
            shown = repr(value) if isinstance(value, str) else value
            raise UsageError(f"{self.flag} must be {error}, not {shown}") from None


def option(default: Value, help: str, metavar: str | None = None, **details: Any) -> Value:
    """Declares a field as an option. A results file that predates it reads as `default`."""
    return field(
        default=default, kw_only=True, metadata={"option": Option(help, metavar, **details)}
    )


@dataclass(frozen=True, eq=False)
class Options:
    """The base of each command's options. A field that is not an `option` is no user's choice."""

    @classmethod
    @cache
    def declared(cls) -> list[Option]:
        """Returns the options in their order, each with the default that a user sees."""
        return [
            replace(
                declared,
                name=each.name,
                accepts=declared.accepts or each.type,
                default=None if declared.automatic else each.default,
            )
            for each in fields(cls)
            if (declared := each.metadata.get("option"))
        ]

    @classmethod
    def given(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the options among a function's arguments that are not None, checked."""
        return {
            each.name: each.parse(value)
            for each in cls.declared()
            if (value := arguments.get(each.name)) is not None
        }

    @classmethod
    def restore(cls, stored: Mapping[str, Any], **others: Any) -> Self:
        """Undoes `stored`. An option that is lacking gets its field's default."""
        names = (each.name for each in cls.declared() if each.scope.is_stored)
        found = {name: stored[name] for name in names if name in stored}
        return cls(**others, **{k: tuple(v) if type(v) is list else v for k, v in found.items()})

    def stored(self) -> dict[str, Any]:
        """Returns the values that a results file keeps, by name."""
        return {o.name: getattr(self, o.name) for o in self.declared() if o.scope.is_stored}

    def identity(self) -> dict[str, object]:
        """Returns the values that must not change when a run resumes, by flag."""
        values = {o.flag: getattr(self, o.name) for o in self.declared() if o.scope.is_stored}
        return {flag: ("off", "on")[v] if isinstance(v, bool) else v for flag, v in values.items()}


def naming_keywords(
    options: type[Options] = Options,
) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Decorates a public function, so that its errors say `mode="hybrid"` for `--mode hybrid`."""

    def decorate(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        def spell(flag: re.Match[str]) -> str:
            name, word = flag[1].replace("-", "_"), flag[2] or ""
            if name not in inspect.signature(function).parameters:
                return flag[0]
            declared = next((o for o in options.declared() if o.name == name), Option(""))
            if word.isdecimal():
                return f"{name}={word}"
            if word in declared.choices or _SIZE.fullmatch(word) or flag[0] == "--device gpu":
                return f'{name}="{word}"'
            is_switch = declared.accepts is bool and word not in ("on", "off")
            return f"{name}{'=True' * is_switch} {word}".rstrip()

        @wraps(function)
        def call(*positional: Arguments.args, **named: Arguments.kwargs) -> Value:
            try:
                return function(*positional, **named)
            except LsdbsError as error:
                given = [*positional, *named.values()]  # a file's name stays as it is
                paths = [os.fspath(each) for each in given if isinstance(each, str | os.PathLike)]
                if not any("--" in path and path in str(error) for path in paths):
                    error._in_python = _FLAG.sub(spell, str(error))
                raise

        return call

    return decorate
