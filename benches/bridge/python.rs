//! Previews of Python programs in which nothing has changed: one with the whole SDK, and a large one.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::aws::{FirstPlan, subject};
use crate::figures::{Costs, Metric, Row, Who};
use crate::support::{Stack, Terraform};
use crate::work::{prepared, pulumi_inputs, pulumi_type, time_terraform};
use crate::{Plan, sdks};

/// A type, and its arguments. `NAME` stands for a name that no other resource has.
type Kind = (&'static str, &'static str);

const VARIED: [Kind; 6] = [
    ("aws_s3_bucket", r#"{"bucket": "NAME"}"#),
    ("aws_vpc", r#"{"cidr_block": "10.0.0.0/16", "tags": {"Name": "NAME"}}"#),
    ("aws_security_group", r#"{"name": "NAME"}"#),
    ("aws_iam_user", r#"{"name": "NAME"}"#),
    ("aws_ssm_parameter", r#"{"name": "NAME", "type": "String", "value": "on"}"#),
    ("aws_cloudwatch_log_group", r#"{"name": "NAME", "retention_in_days": 7}"#),
];
/// The mock makes these quickly.
const QUICK: [Kind; 2] = [
    ("aws_iam_user", r#"{"name": "NAME", "tags": {"team": "a"}}"#),
    ("aws_cloudwatch_log_group", r#"{"name": "NAME", "tags": {"team": "a"}}"#),
];

struct Program {
    kinds: &'static [Kind],
    count: usize,
    /// Whether the peer has an SDK of all types too, and not just of those in use.
    is_whole: bool,
}

impl Program {
    /// The contenders share one mock, so each names its objects after itself.
    fn prefix(&self, who: Who) -> String {
        format!("{}-{}", who.name().to_lowercase(), self.count)
    }

    fn stack(&self, who: Who) -> Stack {
        let mut stack = prepared(Stack::with_plugin(who.plugin()));
        stack.program(json!({"runtime": "python"}));
        stack.env("PULUMI_PYTHON_CMD", sdks::python());
        let mut code = String::from("import pulumi\n");
        if who != Who::Floor {
            let kinds = self.kinds.iter().map(|(kind, _)| *kind).collect::<Vec<_>>().join(",");
            let is_cut = who == Who::Peer && !self.is_whole;
            let schema = if is_cut {
                sdks::schema_for_peer(who.plugin(), &["--include", &kinds])
            } else {
                sdks::whole_schema(who)
            };
            stack.declare_package(&schema);
            stack.env("PYTHONPATH", sdks::generated(&schema, "python"));
            for (name, value) in pulumi_inputs(&subject().settings).as_object().unwrap() {
                stack.config(&format!("aws:{name}"), value);
            }
            code += "import pulumi_aws as aws\n";
        }
        writeln!(code, "for n in range({}):", self.count / self.kinds.len()).unwrap();
        for (kind, config) in self.kinds {
            let config = config.replace("\"NAME\"", &format!("f\"{}-{{n}}\"", self.prefix(who)));
            let (name, stem) = (format!("f'{kind}-{{n}}'"), &kind["aws_".len()..]);
            let service = stem.split('_').next().unwrap();
            let call = match who {
                // The engine and Pulumi's library have as many resources to handle, but no plugin is asked.
                Who::Floor => format!("pulumi.ComponentResource('floor:index:Thing', {name}, {config})"),
                Who::Peer => format!("aws.{}({name}, **{config})", pulumi_type(kind)),
                _ => format!(
                    "aws.{service}.{}({name}, **{config})",
                    pulumi_type(if stem == service { kind } else { stem })
                ),
            };
            writeln!(code, "    {call}").unwrap();
        }
        stack.write("__main__.py", code);
        // It would write the whole state again after each resource.
        stack.env("PULUMI_SKIP_CHECKPOINTS", "true");
        stack.pulumi(&["up", "--non-interactive", "--yes", "--skip-preview"]).success();
        stack
    }

    fn terraform(&self) -> Terraform {
        let (terraform, name) = (subject().terraform(), self.prefix(Who::Terraform) + "-${count.index}");
        let block = |(kind, config): &Kind| {
            let mut config: Json = serde_json::from_str(&config.replace("NAME", &name)).unwrap();
            config["count"] = (self.count / self.kinds.len()).into();
            (*kind, json!({ "r": config }))
        };
        terraform.config(&subject().terraform_config(&self.kinds.iter().map(block).collect()));
        terraform.apply().success();
        terraform
    }

    async fn previews(&self, plan: &Plan, rounds: u8, terraform_plan: &[&str]) -> Costs {
        let floor = FirstPlan::rehearse().await;
        let terraform = plan.contenders.contains(&Who::Terraform).then(|| self.terraform());
        let under_pulumi = plan.contenders.iter().filter(|&&who| who != Who::Terraform);
        let stacks: BTreeMap<_, _> = under_pulumi.map(|&who| (who, self.stack(who))).collect();
        let round = async |who| {
            let Some(stack) = stacks.get(&who) else {
                return time_terraform(terraform.as_ref()?, terraform_plan, Duration::MAX);
            };
            let provider = if who == Who::Floor { floor.time(false).await[&Metric::Wall] } else { 0.0 };
            let began = Instant::now();
            stack.pulumi(&["preview", "--non-interactive", "--expect-no-changes"]).success();
            Some([(Metric::Wall, provider + began.elapsed().as_secs_f64())].into())
        };
        Costs::interleaved(&plan.contenders, plan.rounds(rounds), round).await
    }
}

pub async fn everyday(plan: &Plan) -> Vec<Row> {
    let costs = Program { kinds: &VARIED, count: 30, is_whole: true }.previews(plan, 5, &["plan"]).await;
    let row = costs.row("aws in Python, whole provider: preview of 30 unchanged resources", Metric::Wall);
    vec![
        row.target(Who::Peer, 0.25)
            .target(Who::Terraform, 0.75)
            .headline("AWS in Python: preview of 30 resources"),
    ]
}

pub async fn large(plan: &Plan) -> Vec<Row> {
    let program = Program { kinds: &QUICK, count: 1_000, is_whole: false };
    let costs = program.previews(plan, 3, &["plan", "-refresh=false", "-detailed-exitcode"]).await;
    let row = costs.row("aws in Python: preview of 1,000 unchanged resources", Metric::Wall);
    vec![row.target(Who::Peer, 0.5).target(Who::Terraform, 0.5)]
}
