//! What `tfbridge package` writes, for which platforms, and what it refuses.

use std::os::unix::fs::PermissionsExt;

use pulumi_tfbridge::shim::install::Platform;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, tools};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MIRROR: &str = "mirror/example.test/acme/sdk/1.2.3";

/// The header of a program, which is all that packing looks at, and then a mark.
fn program_for(platform: &str, mark: &str) -> Vec<u8> {
    let head: &[&[u8]] = match platform {
        "darwin_arm64" => &[b"\xcf\xfa\xed\xfe\x0c\0\0\x01\0\0\0\0\x02\0\0\0"],
        "windows_arm64" => &[b"MZ", &[0; 58], b"\x40\0\0\0PE\0\0\x64\xaa", &[0; 18]],
        _ => unreachable!("no header for {platform}"),
    };
    [&head.concat(), mark.as_bytes()].concat()
}

/// A project whose manifest has this provider. `bin/terraform-provider-sdk` and the mirror's build are scripts.
fn author(provider: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let in_mirror = format!("{MIRROR}/{}/terraform-provider-sdk_v1.2.3", Platform::current());
    for file in ["bin/terraform-provider-sdk", "stand-in", &in_mirror] {
        let script = sandbox.write(file, format!("#!/bin/sh\nexec '{}'\n", tools::fixture("sdk").display()));
        fs_err::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
        fs_err::write(script.with_file_name("LICENSE"), "terms").unwrap();
    }
    let mirror = json!(sandbox.project().join("mirror"));
    let settings = format!("provider_installation {{\nfilesystem_mirror {{ path = {mirror} }}\n}}\n");
    sandbox.write(sandbox.path("terraformrc"), settings);
    sandbox.write("tfbridge.toml", format!("name = 'zoo'\nversion = '2.1.0'\nprovider = [{provider}]"));
    for platform in ["darwin_arm64", "windows_arm64"] {
        sandbox.write(platform, program_for(platform, "bridge"));
    }
    sandbox
}

fn package(sandbox: &Sandbox, flags: &str) -> Run {
    sandbox.tfbridge(&["package", "--out", "dist"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>())
}

fn listing(sandbox: &Sandbox, archive: &str) -> String {
    sandbox.run("tar", &["-tzf", archive]).success().stdout
}

fn member(sandbox: &Sandbox, archive: &str, file: &str) -> String {
    sandbox.run("tar", &["-xzOf", archive, file]).success().stdout
}

fn provider_entry(sandbox: &Sandbox, archive: &str) -> Value {
    toml::from_str::<Value>(&member(sandbox, archive, "pulumi-resource-zoo.toml")).unwrap()["provider"][0]
        .take()
}

#[test]
fn a_released_provider_is_pinned_or_bundled_for_each_platform() {
    let sandbox = author("{ source = 'example.test/acme/sdk', version = '~> 1.0' }");
    let only_archive = |flags: &str| package(&sandbox, flags).success().stdout.trim().to_owned();
    let archive = only_archive("--binary stand-in");
    let pinned = provider_entry(&sandbox, &archive);
    assert_eq!((&pinned["version"], pinned["hashes"].as_array().unwrap().len()), (&json!("1.2.3"), 1));
    assert_eq!(
        listing(&sandbox, &archive).split_whitespace().collect::<Vec<_>>().join(" "),
        "pulumi-resource-zoo.toml pulumi-resource-zoo.json pulumi-resource-zoo LICENSE licenses/tfbridge/LICENSE schema.json.gz"
    );
    let bytes = |archive: &str| fs_err::read(sandbox.project().join(archive)).unwrap();
    assert!(bytes(&archive) == bytes(&only_archive("--binary stand-in")));

    package(&sandbox, "--binary windows_arm64").failure("windows_arm64");
    let build = "windows_arm64/terraform-provider-sdk_v1.2.3.exe";
    sandbox.write(format!("{MIRROR}/{build}"), program_for("windows_arm64", "provider"));
    let archive = only_archive("--binary windows_arm64 --platform windows_arm64");
    assert_eq!(archive, "dist/pulumi-resource-zoo-v2.1.0-windows-arm64.tar.gz");
    assert_eq!(provider_entry(&sandbox, &archive)["hashes"].as_array().unwrap().len(), 2);
    assert!(member(&sandbox, &archive, "pulumi-resource-zoo.exe").ends_with("bridge"));

    let archives = only_archive("--binary stand-in --binary windows_arm64 --bundle");
    let (here, windows) = archives.split_once('\n').unwrap();
    let folder = "providers/0/example.test/acme/sdk/1.2.3";
    assert_eq!(provider_entry(&sandbox, windows), json!({"source": format!("./{folder}/{build}")}));
    assert!(member(&sandbox, windows, &format!("{folder}/{build}")).ends_with("provider"));
    assert_eq!(member(&sandbox, here, &format!("{folder}/{}/LICENSE", Platform::current())), "terms");

    // A mirror can hold the wrong build under a platform's name.
    sandbox.write(
        format!("{MIRROR}/darwin_arm64/terraform-provider-sdk_v1.2.3"),
        program_for("windows_arm64", ""),
    );
    package(&sandbox, "--binary darwin_arm64 --bundle").failure("is a program for windows_arm64");
}

#[test]
fn a_release_of_tfbridge_and_a_folder_of_builds_make_an_archive_for_each_platform() {
    let sandbox = author("{ source = './bin/terraform-provider-sdk' }");
    for (platform, program) in [("darwin_arm64", "tfbridge"), ("windows_arm64", "tfbridge.exe")] {
        sandbox.write(format!("unpacked/{program}"), program_for(platform, "bridge"));
        sandbox.write("unpacked/THIRD-PARTY-LICENSES", format!("crates of {platform}"));
        let name =
            format!("release/pulumi-resource-tfbridge-v{VERSION}-{}.tar.gz", platform.replace('_', "-"));
        sandbox.write(&name, "");
        sandbox.run("tar", &["-czf", &name, "-C", "unpacked", program, "THIRD-PARTY-LICENSES"]).success();
        sandbox.write(
            format!("builds/{platform}_v8/terraform-provider-sdk_v1.0.0"),
            program_for(platform, platform),
        );
        sandbox.write(format!("builds/terraform-provider-sdk_1.0.0_{platform}.zip"), "PK");
    }
    package(&sandbox, "--binary release").failure("cannot be packed for windows_arm64");
    assert_eq!(fs_err::read_dir(sandbox.project().join("dist")).unwrap().count(), 0);

    let run = package(&sandbox, "--binary release --provider-binary builds").success();
    assert!(run.mentions("set `plugin_download_url`") && !run.mentions("THIRD-PARTY"), "{}", run.text());
    let archives: Vec<_> = run.stdout.lines().collect();
    let folder = "providers/0/registry.terraform.io/hashicorp/sdk/0.0.0";
    for (archive, platform, suffix) in
        [(archives[0], "darwin_arm64", ""), (archives[1], "windows_arm64", ".exe")]
    {
        let build = format!("{folder}/{platform}/terraform-provider-sdk_v1.0.0{suffix}");
        assert_eq!(provider_entry(&sandbox, archive)["source"], format!("./{build}"));
        assert!(member(&sandbox, archive, &build).ends_with(platform));
        assert_eq!(member(&sandbox, archive, &format!("{folder}/{platform}/LICENSE")), "terms");
        assert_eq!(
            member(&sandbox, archive, "licenses/tfbridge/THIRD-PARTY-LICENSES"),
            format!("crates of {platform}")
        );
        assert!(member(&sandbox, archive, "licenses/tfbridge/LICENSE").contains("Apache License"));
    }

    // A later run adds to the checksums.
    assert!(package(&sandbox, "--binary stand-in").success().mentions("has no THIRD-PARTY-LICENSES"));
    let checked = sandbox.run("sh", &["-c", "cd dist && sha256sum --check SHA256SUMS"]).success();
    assert_eq!(checked.count(": OK"), 4);
    let one =
        package(&sandbox, "--binary release --provider-binary builds --platform darwin_arm64").success();
    assert_eq!(one.stdout.trim(), archives[0]);
}

#[test]
fn what_would_not_run_is_refused() {
    let sandbox = author("{ source = './bin/terraform-provider-sdk' }");
    let cut = format!("pulumi-resource-tfbridge-v{VERSION}-linux-amd64.tar.gz");
    sandbox.write(&cut, b"\x1f\x8b\x08\0");
    sandbox.write("pulumi-resource-tfbridge-v0.0.1-linux-amd64.tar.gz", "");
    sandbox.write("copy", program_for("darwin_arm64", ""));
    sandbox.link("native", &tools::fixture("sdk"));
    for folder in ["a", "b"] {
        sandbox.write(format!("twice/{folder}/terraform-provider-sdk"), program_for("darwin_arm64", ""));
    }
    for (flags, message) in [
        (
            "--binary native --platform darwin_arm64",
            "no --binary is for darwin_arm64: native is a program for linux_",
        ),
        ("--binary stand-in --platform windows-amd64,darwin_arm64", "stand-in is a script"),
        ("--binary LICENSE --platform windows_amd64", "LICENSE is no program for Linux, macOS or Windows"),
        ("--binary gone", "gone"),
        ("--binary bin/terraform-provider-sdk", "is a Terraform provider; --binary takes"),
        ("--binary bin", "bin holds no pulumi-resource-tfbridge-v"),
        (&format!("--binary {cut}"), "cannot be unpacked; download it again"),
        ("--binary pulumi-resource-tfbridge-v0.0.1-linux-amd64.tar.gz", "is no archive of this release"),
        ("--binary copy --binary darwin_arm64", "both copy and darwin_arm64 are for darwin_arm64"),
        ("--binary darwin_arm64 --provider-binary copy", "has no program with the name of a provider"),
        (
            "--binary darwin_arm64 --provider-binary twice",
            "twice/b/terraform-provider-sdk are for darwin_arm64",
        ),
    ] {
        package(&sandbox, flags).failure(message);
    }
    for (file, content) in
        [("schema.json", r#"{"name":"x","version":"1.0.0"}"#), ("SHA256SUMS", "0a  other.zip")]
    {
        let foreign = sandbox.write(format!("dist/{file}"), content);
        package(&sandbox, "--binary stand-in").failure("would be overwritten; choose another folder");
        assert_eq!(fs_err::read_dir(foreign.parent().unwrap()).unwrap().count(), 1);
        fs_err::remove_file(foreign).unwrap();
    }
}

#[test]
fn an_archive_of_an_earlier_schema_is_not_vouched_for() {
    let sandbox = author("{ source = './bin/terraform-provider-sdk' }");
    let run = package(&sandbox, "--binary darwin_arm64").success();
    assert!(run.mentions("darwin_arm64 does not seem to be a build of tfbridge"), "{}", run.text());
    let manifest = fs_err::read_to_string(sandbox.project().join("tfbridge.toml")).unwrap();
    sandbox.write("tfbridge.toml", format!("include = ['sdk_thing']\n{manifest}"));
    let run = package(&sandbox, "--binary stand-in").success();
    assert!(run.mentions("darwin-arm64.tar.gz has another version or schema"), "{}", run.text());
    let checked = sandbox.run("sh", &["-c", "cd dist && sha256sum --check SHA256SUMS"]).success();
    assert_eq!((checked.count(": OK"), checked.mentions("darwin")), (2, false));
}

#[test]
fn what_the_packages_users_could_not_install_is_refused() {
    let sandbox = author("{ source = 'example.test/acme/sdk', version = '1.2.3' }");
    let archive = package(&sandbox, "--binary stand-in").success().stdout;
    let hashes = provider_entry(&sandbox, archive.trim())["hashes"].take();
    let provider = format!("{{ source = 'example.test/acme/sdk', version = '1.2.3', hashes = {hashes} }}");
    sandbox.write("tfbridge.toml", format!("name = 'zoo'\nversion = '2.1.0'\nprovider = [{provider}]"));
    sandbox.write(
        format!("{MIRROR}/darwin_arm64/terraform-provider-sdk_v1.2.3"),
        program_for("darwin_arm64", ""),
    );
    package(&sandbox, "--binary darwin_arm64").failure("add that build's hash");

    let folder = json!(sandbox.project().join("bin"));
    let overrides =
        format!("provider_installation {{\ndev_overrides {{ \"example.test/acme/sdk\" = {folder} }}\n}}");
    sandbox.write(sandbox.path("terraformrc"), overrides);
    for flags in ["--binary stand-in", "--binary stand-in --bundle"] {
        package(&sandbox, flags).failure("puts another program in the place of example.test/acme/sdk");
    }
}
