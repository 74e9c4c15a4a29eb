"""Lists all that a program can rely on, a line each. Run it to print them."""

import inspect
from types import SimpleNamespace

import click

import lsdbs
from lsdbs.analyses.hmm.flags import PROGRAMS, RESOURCES, flags_of
from lsdbs.cli import group
from lsdbs.cli.blast import blast_command
from lsdbs.service.api import create_app


def commands():
    context = click.Context(group)
    return {name: group.get_command(context, name) for name in group.list_commands(context)}


def openapi():
    return create_app(SimpleNamespace(validator=SimpleNamespace(databases={}))).openapi()


def _function(name, function):
    yield f"python {name}()"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = "" if each.kind == each.KEYWORD_ONLY else f"{place}: "
        default = "" if each.default is each.empty else f"={each.default!r}"
        if each.name != "self":
            yield f"python {name}({where}{each.name}{default})"


def _python():
    for name in lsdbs.__all__:
        value = getattr(lsdbs, name)
        if inspect.isfunction(value):
            yield from _function(name, value)
        elif isinstance(value, type) and issubclass(value, Exception):
            yield f"python {name}, a kind of {value.__base__.__name__}"
        elif isinstance(value, type):
            for member, each in inspect.getmembers(value):
                if member in ("__len__", "__getitem__") or not member.startswith("_"):
                    is_method = inspect.isfunction(each)
                    label = f"{name}.{member}"
                    yield from _function(label, each) if is_method else [f"python {label}"]
        else:
            yield f"python {name}"


def _flags():
    for name, command in commands().items():
        for place, each in enumerate(command.params):
            if isinstance(each, click.Argument):
                yield f"command {name} {place}: {each.name.upper()}"
                continue
            for flag in (*each.opts, *each.secondary_opts):
                for choice in getattr(each.type, "choices", [""]):
                    yield f"command {name} {flag} {choice}".strip()


def _blast_flags():
    """A flag that is refused or has no effect is hidden, and is no promise."""
    for program in "blastp", "blastx":
        for each in blast_command(program).params:
            yield from (f"program lsdbs-{program} {flag}" for flag in each.opts if not each.hidden)


def _hmmer_flags():
    for program in PROGRAMS:
        yield from (f"program lsdbs-{program} {flag}" for flag in (*flags_of(program), *RESOURCES))


def _routes():
    schema = openapi()
    for route, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {route}"
            for each in operation.get("parameters", []):
                if each["in"] == "query":
                    yield f"route {method.upper()} {route}?{each['name']}"
    for name, model in schema["components"]["schemas"].items():
        if "Validation" not in name:
            yield from (f"field {name}.{field}" for field in model["properties"])


def surface():
    return [*_python(), *_flags(), *_blast_flags(), *_hmmer_flags(), *_routes()]


if __name__ == "__main__":
    print(*surface(), sep="\n")
