"""Every test tool, its pinned version, and the groups that are installed together."""

from __future__ import annotations

from .folder import Tool
from .npm import NodeModules, NpmCache
from .sources import (
    CHECKOUT,
    RATTLER,
    CondaPrefix,
    CondaPrograms,
    GoProgram,
    LanguageHosts,
    PreferPath,
    Provider,
    Venv,
    Wheels,
)

PULUMI_VERSION = "3.277.0"  # As in tools/pulumi/go.mod.
TERRAFORM_VERSION = "1.15.5"
OPENTOFU_VERSION = "1.11.5"
AWS_SDK_VERSION = "7.31.0"

PROVIDERS = {
    "archive": "2.8.0",
    "aws": "6.46.0",
    "cloudinit": "2.4.0",
    "dns": "3.5.0",
    "external": "2.4.0",
    "http": "3.6.0",
    "kubernetes": "3.1.0",
    "local": "2.9.0",
    "null": "3.3.0",
    "postgresql": "1.26.0",
    "random": "3.9.0",
    "restapi": "3.0.0",
    "template": "2.2.0",
    "time": "0.14.0",
    "tls": "4.3.0",
}
OLD_RANDOM = ("2.3.0", "3.1.0", "3.4.3")
LARGE_PROVIDERS = {
    "azurerm": "4.74.0",
    "docker": "4.2.0",
    "github": "5.45.0",
    "gitlab": "16.4.1",
    "google": "7.33.0",
    "grafana": "4.29.0",
    "helm": "3.1.2",
    "keycloak": "5.7.0",
    "vault": "5.9.0",
}

_PYTHON_SDK = "pulumi==3.272.0"
_NODE = CondaPrefix("nodejs", "22.22.3", ("node",))
_NODE_PACKAGES = ("@pulumi/pulumi@3.276.0", "typescript@5.9.3", "@types/node@22.20.8")

_PYTHON = Venv(
    "python",
    (
        _PYTHON_SDK,
        "pulumi-random==4.21.4",
        "pulumi-tls==5.6.2",
        "PyYAML==6.0.5",
        "ruff==0.17.8",
        "mypy==2.5.0",
        RATTLER,  # For its types.
    ),
    programs=("python", "python3", "ruff", "mypy"),
)
_TYPESCRIPT = NodeModules("typescript", _NODE, _NODE_PACKAGES)
# What generated SDKs need in order to be built and installed. The ranges are the generator's.
_WHEELS = Wheels("wheels", _PYTHON, (_PYTHON_SDK, "setuptools==80.9.0", "wheel==0.45.1"))
_NPM_CACHE = NpmCache(
    "npm-cache", _NODE, (_NODE_PACKAGES, ("typescript@^4.7.0", "@types/node@^20"))
)


def _pulumi() -> list[Tool]:
    stamp = f"-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v{PULUMI_VERSION}"
    cli = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi"
    yaml = "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml"
    built = GoProgram("bin/pulumi", "tools/pulumi", cli, linker_flags=f"-s -w {stamp}")
    return [
        PreferPath("pulumi", PULUMI_VERSION, built),
        GoProgram("bin/pulumi-language-yaml", "tools/pulumi-yaml", yaml),
    ]


def _codegen() -> list[Tool]:
    host = GoProgram("envs/hosts/host", "tools/pulumi", "./host", ("host", "generators"))
    return [
        GoProgram("bin/pulumi-codegen", "tools/pulumi", "./codegen", ("codegen", "generators")),
        LanguageHosts("language-hosts", host, ("python", "nodejs", "go")),
    ]


def _fixtures() -> list[Tool]:
    module = "testdata/providers"
    names = sorted(main.parent.name for main in (CHECKOUT / module).glob("*/main.go"))
    return [
        GoProgram(f"fixtures/terraform-provider-{name}", module, f"./{name}", (name, "internal"))
        for name in names
    ]


def _static() -> list[Tool]:
    sources = ("main.go", "schema.json", "mapping", "../providers/sdk", "../providers/internal")
    return [GoProgram("fixtures/pulumi-resource-sdk", "testdata/static", ".", sources)]


def _aws_sdk() -> list[Tool]:
    return [
        Venv(
            "aws-python",
            (_PYTHON_SDK, f"pulumi-aws=={AWS_SDK_VERSION}", "pulumi-postgresql==3.17.0"),
        ),
        NodeModules("aws-typescript", _NODE, (*_NODE_PACKAGES, f"@pulumi/aws@{AWS_SDK_VERSION}")),
    ]


def _released(*kinds: str) -> list[Tool]:
    return [Provider("mirror", kind, PROVIDERS[kind]) for kind in kinds]


def groups() -> dict[str, list[Tool]]:
    parts: dict[str, list[Tool]] = {
        "terraform": [
            PreferPath(program, version, CondaPrograms(package, version))
            for program, package, version in (
                ("terraform", "terraform", TERRAFORM_VERSION),
                ("tofu", "opentofu", OPENTOFU_VERSION),
            )
        ],
        "providers": [
            *_released(*PROVIDERS),
            *(Provider("mirror-old", "random", old, only_version=False) for old in OLD_RANDOM),
        ],
        "python": [_PYTHON, _WHEELS],
        "typescript": [_TYPESCRIPT, _NPM_CACHE],
        "servers": [
            CondaPrefix("postgresql", "18.6", ("initdb", "postgres", "psql")),
            Venv("moto", ("moto[server]==5.2.7",), programs=("moto_server",)),
        ],
        "fixtures": _fixtures(),
        "pulumi": _pulumi(),
        "codegen": _codegen(),
        "static": _static(),
    }
    return {
        "test": [tool for part in parts.values() for tool in part],
        "example": [*_released("random", "tls", "local"), *_pulumi()],
        "lint": [_PYTHON, CondaPrefix("shellcheck", "0.11.0", ("shellcheck",))],
        "large": [Provider("mirror-large", *pin) for pin in LARGE_PROVIDERS.items()],
        "aws-sdk": _aws_sdk(),
        **parts,
    }
