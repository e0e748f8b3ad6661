//! What a manifest says about its SDKs.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, tools};

fn schema(sandbox: &Sandbox, tables: &str) -> Run {
    sandbox.link("terraform-provider-sdk", &tools::fixture("sdk"));
    let head = "name = 'my-zoo'\nversion = '1.0.0'\nprovider = [{ source = './terraform-provider-sdk' }]";
    sandbox.write("tfbridge.toml", format!("{head}\n{tables}"));
    sandbox.tfbridge(&["schema", "tfbridge.toml"])
}

fn names(schema: &Value) -> Value {
    let keys = [
        "python/packageName",
        "nodejs/packageName",
        "go/importBasePath",
        "java/basePackage",
        "csharp/rootNamespace",
    ];
    json!(keys.map(|key| schema["language"].pointer(&format!("/{key}"))))
}

#[test]
fn names_follow_the_namespace_unless_a_language_has_its_own() {
    let sandbox = Sandbox::new();
    let peers = "github.com/pulumi/pulumi-terraform-provider/sdks/go/my-zoo/my-zoo";
    assert_eq!(names(&schema(&sandbox, "").json()), json!([null, null, peers, "", null]));

    let about = "[about]\nnamespace = 'big-acme'\nrepository = 'https://git.test/acme/zoo.git'\n";
    let go = "git.test/acme/zoo/sdk/go/myzoo";
    assert_eq!(names(&schema(&sandbox, about).json()), json!([null, null, go, "com.bigacme", null]));

    let own = "[language]\npython.packageName = 'zoo'\nnodejs.packageName = '@a/z'\ngo.importBasePath = 'a.test/z'\n\
               java.basePackage = 'test.a'\ncsharp.rootNamespace = 'A.B'";
    let given = schema(&sandbox, &format!("{about}{own}")).json();
    assert_eq!(names(&given), json!(["zoo", "@a/z", "a.test/z", "test.a", "A.B"]));
    assert_eq!(given["language"]["python"]["pyproject"]["enabled"], true);
}

#[test]
fn a_parameter_has_neither_the_readme_nor_the_named_plugins_address() {
    use base64::Engine;
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "Lions and owls");
    let about = "[about]\nreadme = 'README.md'\nlogo_url = 'https://a.test/l.png'\nplugin_download_url = 'https://a.test'";
    let schema = schema(&sandbox, about).json();
    assert_eq!(
        [&schema["language"]["nodejs"]["readme"], &schema["logoUrl"]],
        ["Lions and owls", "https://a.test/l.png"]
    );
    assert_eq!(schema.get("pluginDownloadURL"), None);
    let parameter =
        base64::prelude::BASE64_STANDARD.decode(schema["parameterization"]["parameter"].as_str().unwrap());
    assert!(!String::from_utf8(parameter.unwrap()).unwrap().contains("Lions"));
}

#[test]
fn a_name_that_would_be_code_or_a_path_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("latin.md", b"caf\xe9");
    sandbox.write("huge.md", vec![b'a'; (1 << 20) + 1]);
    for (line, message) in [
        ("about.namespace = 'Acme'", "about.namespace: use lower-case"),
        ("about.readme = 'gone.md'", "give a Markdown file's path"),
        ("about.readme = 'latin.md'", "is not UTF-8"),
        ("about.readme = 'huge.md'", "past the limit of 1 MiB"),
        ("language.python.package_name = 'a'", "did you mean `packageName`?"),
        ("language.python.packageName = '../a'", "language.python.packageName: use letters"),
        ("language.nodejs.packageName = '@a/b/c'", "language.nodejs.packageName: use lower-case"),
        ("language.go.importBasePath = 'a.test/../z'", "language.go.importBasePath: give a path"),
        ("language.java.basePackage = 'a;b'", "language.java.basePackage: use names"),
        ("language.csharp.namespaces.my-zoo = 'A {'", "language.csharp.namespaces.my-zoo: use a name"),
        ("language.typescript.packageName = 'a'", "the keys here are csharp, go, java, nodejs, python"),
        ("resource.sdk_thing.aliases = ['a:b:c\"']", "is no token"),
    ] {
        schema(&sandbox, line).failure(message).failure("tfbridge.toml:4: ");
    }
}
