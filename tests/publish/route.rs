//! From a manifest to a stranger's first update, by the commands of docs/publishing.md.

use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, Stack, WebServer, tools};

fn manifest(url: &str) -> String {
    format!(
        r#"
name = "luck"
version = "2.1.0"
provider = [{{ source = "registry.terraform.io/hashicorp/random", version = "3.9.0" }}]
include = ["random_pet"]

[resource.random_pet]
fields.separator.default.value = "\\n'"

[about]
namespace = "acme"
display_name = "Luck"
keywords = ["chance"]
license = "MIT"
readme = "docs/sdk.md"
plugin_download_url = "{url}/v${{VERSION}}"

[language.nodejs]
packageName = "@acme/pulumi-luck"
"#
    )
}

/// A machine with no plugin and no provider, on which Pulumi downloads from loopback and nowhere else.
fn stranger(mut stack: Stack) -> Stack {
    stack.remove_env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    stack.env("PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", "^(https|git).*=offline://plugins");
    let nothing = "provider_installation {\nfilesystem_mirror { path = \"/nonexistent\" }\n}\n";
    stack.write(stack.path("terraformrc"), nothing);
    stack
}

#[track_caller]
fn deploy(stack: &Stack, file: &str, program: &str) {
    stack.write(file, program);
    assert!(!stack.path("pulumi-home/plugins/resource-luck-v2.1.0").exists());
    stack.up().changed(&[("pet", "create")]);
    assert_eq!(stack.outputs()["name"].as_str().unwrap().split("\\n'").count(), 3);
    stack.destroy().changed(&[("pet", "delete")]);
}

#[track_caller]
fn shell(sandbox: &Sandbox, script: &str, argument: &Path) -> String {
    sandbox.run("sh", &["-ec", script, argument.to_str().unwrap()]).success().stdout
}

#[test]
fn a_wheel_and_an_npm_package_bring_their_plugin() {
    let mut author = Stack::sandbox();
    author.offline_packages();
    let web = WebServer::start(&author.project());
    author.write("tfbridge.toml", manifest(&web.url));
    author.write("docs/sdk.md", "\u{feff}# Luck\r\n\r\nNames for \"pets\" & more.\r\n");
    author.write("LICENSE", "Acme's terms");
    let packaged = author.tfbridge(&["package", "--bundle", "--out", "v2.1.0"]).success();
    let archive = packaged.stdout.trim().to_owned();
    shell(&author, "cd $0 && sha256sum --check SHA256SUMS", "v2.1.0".as_ref());
    for language in ["python", "nodejs", "go"] {
        let pulumi = tools::program("pulumi");
        author.run(pulumi, &["package", "gen-sdk", "v2.1.0/schema.json", "--language", language]).success();
    }
    let go = fs_err::read_to_string(author.project().join("sdk/go/luck/pet.go")).unwrap();
    assert!(go.contains("\"github.com/acme/pulumi-luck/sdk/v2/go/luck/internal\""), "{go}");

    shell(
        &author,
        "cp sdk/python/acme_luck/README.md sdk/python; python -m pip wheel --no-deps --wheel-dir $0 ./sdk/python",
        ".".as_ref(),
    );
    let python = stranger(Stack::new().python());
    let wheel = author.project().join("acme_luck-2.1.0-py3-none-any.whl");
    let shown = shell(
        &python,
        "python -m venv venv; venv/bin/pip install $0; cat venv/lib/*/*/acme_luck-*/METADATA",
        &wheel,
    );
    for part in ["Keywords: chance", "# Luck\n\nNames for \"pets\" & more."] {
        assert!(shown.contains(part), "{shown}");
    }
    let program = "import pulumi, acme_luck\npulumi.export('name', acme_luck.Pet('pet', length=3).id)\n";
    deploy(&python, "__main__.py", program);

    // The tools' own packages stand in for the author's `npm install`.
    author.link("sdk/nodejs/node_modules", &tools::installed("envs/typescript/node_modules"));
    let build =
        "cd sdk/nodejs; npm run build; cp package.json README.md bin; npm pack ./bin --pack-destination $0";
    shell(&author, build, &author.project());
    let node = stranger(Stack::new().typescript());
    shell(&node, "npm install $0", &author.project().join("acme-pulumi-luck-2.1.0.tgz"));
    let program = "import * as luck from '@acme/pulumi-luck';\nexport const name = new luck.Pet('pet', { length: 3 }).id;\n";
    deploy(&node, "index.ts", program);

    // The plugin answers with the schema that the SDKs came from.
    let served = node.pulumi(&["package", "get-schema", "luck@2.1.0"]).json();
    let written = fs_err::read(author.project().join("v2.1.0/schema.json")).unwrap();
    let written: Value = serde_json::from_slice(&written).unwrap();
    assert_eq!([&served["displayName"], &served["namespace"]], ["Luck", "acme"]);
    assert_eq!(served["language"], written["language"]);

    let log = web.stop();
    let requests: Vec<_> = log.lines().filter_map(|line| line.split('"').nth(1)).collect();
    assert_eq!(requests, [&format!("GET /{archive} HTTP/1.1"); 2], "{log}");
}
