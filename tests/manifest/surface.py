"""Prints the typed properties of each resource and result in pulumi-random and pulumi-tls."""

import inspect
import json
import re
import typing
from collections.abc import Mapping, Sequence

import pulumi
import pulumi_random
import pulumi_tls
from pulumi import _types

NAMES: dict[object, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    Mapping: "object",
}


def describe(hint: type) -> object:
    """As a schema names the type; in a list for an array; in a dictionary for an object."""
    origin: object = typing.get_origin(hint) or hint
    if origin in NAMES:
        return NAMES[origin]
    if origin is Sequence:
        return [describe(typing.get_args(hint)[0])]
    is_resource = issubclass(hint, pulumi.Resource)
    members = _types.resource_types(hint) if is_resource else _types.output_type_types(hint)
    return {name: describe(member) for name, member in members.items()}


surface = {}
for package in (pulumi_random, pulumi_tls):
    for _, module in inspect.getmembers(package, inspect.ismodule):
        if module.__name__.startswith(f"{package.__name__}."):
            for token, name in re.findall(r"'(\w+:index/\w+:(\w+))'", inspect.getsource(module)):
                described = f"G{name[1:]}Result" if name.startswith("get") else name
                surface[token] = describe(getattr(module, described))
print(json.dumps(surface))
