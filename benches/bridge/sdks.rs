//! SDKs of aws, and what a program pays to load one.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::Plan;
use crate::figures::{Cost, Costs, Metric, Row, Who};
use crate::support::{Plugin, Sandbox, Stack, tools};

/// The Python that has Pulumi's library and the official SDK. A generated one comes first through `PYTHONPATH`.
pub fn python() -> PathBuf {
    tools::installed("envs/aws-python/bin/python")
}

/// The peer's own SDK of all of aws has ten times as many types as this one, which its plugin serves as well.
pub fn whole_schema(who: Who) -> Json {
    if who == Who::Peer {
        schema_for_peer(Plugin::drop_in(), &["--share-types"])
    } else {
        schema(Plugin::bridge(), &tools::provider("aws"), &["--modules"])
    }
}

/// The peer names a package after the whole of its binary's name, which in the mirror has a version.
pub fn schema_for_peer(plugin: Plugin, flags: &[&str]) -> Json {
    let link = Path::new(env!("CARGO_TARGET_TMPDIR")).join("terraform-provider-aws");
    Sandbox::new().link(&link, &tools::provider("aws"));
    schema(plugin, &link, flags)
}

fn schema(plugin: Plugin, binary: &Path, flags: &[&str]) -> Json {
    Stack::with_plugin(plugin).get_schema(&[&[binary.to_str().unwrap()], flags].concat()).json()
}

/// A folder to import the SDK from. It takes minutes to make, so it is kept for later runs.
pub fn generated(schema: &Json, language: &str) -> PathBuf {
    let (text, sandbox) = (schema.to_string(), Sandbox::new());
    let name = format!("sdk-{language}-{}", hex::encode(&Sha256::digest(&text)[..8]));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let (file, path) = (sandbox.write("schema.json", text), folder.to_str().unwrap());
    if folder.join("done").exists() {
        return folder;
    }
    // Not through `Running`, whose patience these outlast on a busy machine.
    let run = |program: PathBuf, words: &[&str]| {
        assert!(sandbox.command(program).args(words).status().unwrap().success(), "{words:?}");
    };
    run(tools::program("pulumi-codegen"), &[language, file.to_str().unwrap(), path]);
    if language == "python" {
        // What pip would do.
        let metadata = "Metadata-Version: 2.1\nName: pulumi_aws\nVersion: 0.0.0\n";
        sandbox.write(folder.join("pulumi_aws-0.0.0.dist-info/METADATA"), metadata);
        run(python(), &["-m", "compileall", "-q", path]);
    } else {
        let [compiler, libraries] =
            ["typescript", "aws-typescript"].map(|it| tools::installed(&format!("envs/{it}/node_modules")));
        sandbox.link(folder.join("node_modules"), &libraries);
        let tsc = compiler.join("typescript/bin/tsc");
        run(tools::program("node"), &["--max-old-space-size=8192", tsc.to_str().unwrap(), "--project", path]);
        fs_err::copy(folder.join("package.json"), folder.join("bin/package.json")).unwrap();
    }
    fs_err::write(folder.join("done"), "").unwrap();
    folder
}

/// A class of each of three services.
fn classes(who: Who) -> &'static str {
    match who {
        Who::Bridge => "aws.s3.Bucket, aws.vpc.Vpc, aws.iam.Role",
        Who::Floor => "aws.s3.Bucket, aws.ec2.Vpc, aws.iam.Role",
        Who::Peer | Who::Terraform => "aws.S3Bucket, aws.Vpc, aws.IamRole",
    }
}

/// The program prints its peak memory in KiB.
fn load(sandbox: &Sandbox, program: PathBuf, words: &[&str]) -> Cost {
    let began = Instant::now();
    let output = sandbox.command(program).args(words).output().unwrap();
    let wall = began.elapsed().as_secs_f64();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let peak: f64 = String::from_utf8_lossy(&output.stdout).trim().parse().unwrap();
    [(Metric::Wall, wall), (Metric::Peak, peak * 1024.0)].into()
}

/// The official SDK stands where the floor does.
pub async fn measure(plan: &Plan) -> Vec<Row> {
    let with_sdk = plan.contenders.iter().filter(|who| [Who::Bridge, Who::Peer].contains(who));
    let in_python: Vec<_> = with_sdk.map(|&who| (who, generated(&whole_schema(who), "python"))).collect();
    let python = async |who| {
        let mut sandbox = Sandbox::new();
        if who != Who::Floor {
            sandbox.env("PYTHONPATH", &in_python.iter().find(|(its, _)| *its == who)?.1);
        }
        let peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])";
        Some(load(
            &sandbox,
            python(),
            &["-c", &format!("import pulumi_aws as aws; {}; {peak}", classes(who))],
        ))
    };
    let ours = generated(&whole_schema(Who::Bridge), "nodejs").join("bin");
    let typescript = async |who| {
        let sdk = match who {
            Who::Bridge => ours.clone(),
            Who::Floor => tools::installed("envs/aws-typescript/node_modules/@pulumi/aws"),
            Who::Peer | Who::Terraform => return None,
        };
        let peak = "console.log(fs.readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\\s*(\\d+)/)[1])";
        let program =
            format!("const aws = require({}); [{}].map(it => it.name); {peak}", json!(sdk), classes(who));
        Some(load(&Sandbox::new(), tools::program("node"), &["-e", &program]))
    };
    let python = Costs::interleaved(&plan.contenders, plan.rounds(7), python).await;
    let typescript = Costs::interleaved(&plan.contenders, plan.rounds(7), typescript).await;
    let rows = |(language, costs): (&str, Costs)| {
        let time =
            costs.row(format!("{language}: load the whole aws SDK and use three services"), Metric::Wall);
        [time, costs.row("The same: peak memory", Metric::Peak)].map(|row| row.target(Who::Floor, 1.25))
    };
    [("Python", python), ("TypeScript", typescript)].into_iter().flat_map(rows).collect()
}
