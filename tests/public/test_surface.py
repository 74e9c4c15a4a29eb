"""The public names: they stay, they agree with each other, and the reference has them all."""

import inspect
import re
from pathlib import Path

import click
import pytest
from surface import commands, openapi, surface
from tools import ROOT

import lsdbs

REFERENCE = (ROOT / "docs/reference.md").read_text()


def test_nothing_is_lost_or_added_unawares():
    """A line of surface.txt is a promise. Add to it, but never change or remove one."""
    promised = Path(__file__).with_name("surface.txt").read_text().splitlines()
    assert sorted(surface()) == sorted(promised)


@pytest.mark.parametrize("name", commands())
def test_a_command_and_its_function_have_the_same_options(name):
    parameters = inspect.signature(getattr(lsdbs, name)).parameters
    shared = {"quiet", "progress", "threads", "device", "memory"}
    assert {each.name for each in commands()[name].params} - shared == set(parameters) - shared
    for each in commands()[name].params:
        if isinstance(each, click.Option):
            assert f"--{each.name.replace('_', '-')}" in each.opts
            assert any(
                re.search(rf"{flag}\b(?!-)", REFERENCE) for flag in each.opts + each.secondary_opts
            )


@pytest.mark.parametrize("kind", ["search", "msa"])
def test_a_request_has_the_functions_names_and_defaults(kind):
    fields = openapi()["components"]["schemas"][f"{kind.title()}Request"]["properties"]
    parameters = inspect.signature(getattr(lsdbs, kind)).parameters
    for name in set(fields) - {"fasta", "names"}:
        assert fields[name].get("default") == parameters[name].default


def test_the_docs_list_every_name_and_route():
    assert [name for name in lsdbs.__all__ if f"`{name}" not in REFERENCE] == []
    guide = (ROOT / "docs/service.md").read_text()
    for route, methods in openapi()["paths"].items():
        assert all(f"`{method.upper()} {route}`" in guide for method in methods)


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("search", "SearchResults"),
        ("distance", "Distances"),
        ("msa", "Alignment"),
        ("align", "ReadHits"),
        ("epistasis", "Interactions"),
    ],
)
def test_a_signature_has_the_declared_options_and_their_defaults(name, results):
    parameters = inspect.signature(getattr(lsdbs, name)).parameters
    for each in getattr(lsdbs, results)._KIND.options.declared():
        assert parameters[each.name].default == each.default
