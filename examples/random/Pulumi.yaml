name: random-example
description: The official pulumi-random SDK on a plugin that is made of tfbridge.toml.
runtime: python
main: values.py
