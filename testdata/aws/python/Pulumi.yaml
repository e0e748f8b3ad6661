# A program for the official pulumi-aws SDK. ../README.md lists the settings that it needs.
name: test
runtime: python
