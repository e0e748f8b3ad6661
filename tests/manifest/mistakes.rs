//! What an author is told about a manifest that is wrong.

use pulumi_tfbridge::tfbridge::package::UnresolvedManifest;
use pulumi_tfbridge::tfbridge::package::manifest::Manifest;

use crate::support::Sandbox;
use crate::write_manifest;

fn complaint(sandbox: &Sandbox, file: &str) -> String {
    sandbox.tfbridge(&["schema", "--manifest", file]).failure("error: ").stderr
}

#[test]
fn a_file_that_is_no_manifest_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    let head = "name = 'zoo'\nversion = '1.0.0'\n";
    let after_provider = |text: &str| format!("{head}[[provider]]\nsource = './x'\n{text}").into_bytes();
    let files = [
        Vec::new(),
        b"Name = 'zoo'".to_vec(),
        b"name = 'zoo'\nversion = 1.0".to_vec(),
        "name = “zoo”".into(),
        "name =\u{a0}'zoo'".into(),
        b"```toml\nname = 'zoo'".to_vec(),
        b"name = 'zoo'\n# caf\xe9".to_vec(),
        b"name = 'My Zoo'\nversion = 'v1'\nprovider = []\ninclude = ['a', '[']\nexclude = ['a']".to_vec(),
        format!("{head}[provider]\nsource = './x'").into(),
        format!("{head}\n[[provider]]\nsource = \".\\sdk\"").into(),
        after_provider("version = 'latest'\nhashes = ['abc']\n[[module]]\nname = 'a b'\nmatch = []"),
        after_provider("exclude = ['x']"),
        after_provider("[resources.x]"),
        after_provider("[resource.x]\n[resource.x]"),
        after_provider("[resource.x]\nid = 'name'"),
        after_provider("[resource.x]\nreplace = 'delete_first'"),
        after_provider("[resource.x]\nauto_name = 'name'"),
        after_provider("[resource.x.auto_name]\n\nmaxLength = 3"),
        after_provider("[resource.x]\nfields.a.secret = 'true'"),
        after_provider("[resource.x]\nfields.a.default = 3"),
        after_provider("[resource.x]\nfields.a = 'b'"),
        vec![b' '; (32 << 20) + 1],
    ];
    let complaints = files.map(|text| {
        sandbox.write("m.toml", text);
        complaint(&sandbox, "m.toml")
    });
    insta::assert_snapshot!(complaints.concat());

    sandbox.write("m.toml", after_provider(""));
    assert!(
        complaint(&sandbox, "m.toml")
            .contains("m.toml:4: provider.source: there is no provider binary at ./x")
    );
    assert!(complaint(&sandbox, "gone.toml").contains("`tfbridge init SOURCE` writes a manifest"));
    sandbox.tfbridge(&["schema", "random", "--manifest", "m.toml"]).failure("leave out random");
    sandbox.tfbridge(&["schema", "m.toml", "--provider-name", "x"]).failure("leave out --provider-name");
}

#[test]
fn each_override_that_matches_nothing_or_does_not_fit_is_named() {
    let sandbox = Sandbox::new();
    let entities = r#"
[[module]]
name = "a"
match = ["sdk_thng"]
[[module]]
name = "b"
match = ["sdk_cage"]
strip = "aws_"
[resource.sdk_thin]
[resource.tank]
[resource.sdk_secret]
[resource.sdk_thing]
token = "other:index:Pen"
id = ["token", "items", "serail"]
aliases = ["Thing", "zoo:index/script:Script"]
auto_name.field = "width"
[resource.sdk_named]
token = "zoo:b/cage:cage"
auto_name.max_length = 8
[resource.sdk_script]
auto_name = true
[data.sdk_secret]
replace = "create-first"
"#;
    let fields = r#"
[settings]
regoin.name = "x"
port.name = "version"
token.default.value = "t"
retry.default.value = { password = "p" }
[resource.sdk_thing.fields]
oldLabel.omit = true
label = { integer = true, flatten = true, name = "my label" }
width = { integer = true, as_string = true, asset = "text" }
site.name = "depth"
ratio.default.value = "wide"
colour.default.value = 2020-01-01
enabled.default = {}
zone.default.env = ["$ZONE"]
serial.default.value = "s"
key.name = "thingId"
notes.fields.a.secret = true
[resource.sdk_script.fields]
body.omit = true
"#;
    // Apart, since a message lists only so many mistakes.
    let nested = r#"
[resource.sdk_blocks.fields]
gate.fields.sid.name = "x"
roof.default.value = { materal = "tin" }
"#;
    let complaints = [entities, fields, nested].map(|rules| {
        write_manifest(&sandbox, "sdk", rules.trim_start());
        complaint(&sandbox, "pkg/tfbridge.toml")
    });
    insta::assert_snapshot!(complaints.join("\n"));
}

#[test]
fn a_damaged_manifest_is_refused_with_a_line_or_is_stored_without_loss() {
    let whole = format!(
        "name = 'zoo'\nversion = '1.0.0'\nprovider = [{{ source = './x' }}]\n{}",
        crate::overrides::RULES
    );
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..1000 {
        let mut bytes = whole.clone().into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len() - 8);
            let stray = random.choice(*b"[]{}=.,'\"#\n\r\\ 1e\xff\xc3\0");
            bytes.splice(at..at + random.usize(..8), stray);
        }
        match UnresolvedManifest::parse("m.toml", &bytes, "".as_ref()) {
            Ok(draft) => {
                let stored = Manifest::to_stored(&draft.document.table);
                let read: Manifest = Manifest::from_stored(&stored).unwrap();
                assert_eq!(format!("{read:?}"), format!("{:?}", draft.document.manifest));
                accepted += 1;
            }
            Err(error) => {
                let text = error.to_string();
                let line = text
                    .strip_prefix("m.toml:")
                    .and_then(|rest| rest.split(':').next()?.parse::<usize>().ok());
                assert!(line.is_some(), "{text}");
            }
        }
    }
    assert!(accepted > 10, "{accepted}");
}

#[test]
fn a_stored_key_from_a_later_release_is_not_ignored() {
    let stored = serde_json::json!({"name": "zoo", "version": "1.0.0", "provider": [], "later": true});
    let stored = serde_json::value::to_raw_value(&stored).unwrap();
    assert!(<Manifest>::from_stored(&stored).unwrap_err().to_string().contains("install that release"));
}
