name: tls-example
description: The official pulumi-tls SDK on a plugin that is made of tfbridge.toml.
runtime: python
main: certificates.py
