//! The plugin `pulumi-resource-pki`: the tls provider, with three hooks.
//!
//!     cargo build --example hooks
//!     pulumi plugin install resource pki 1.0.0 --file target/debug/examples/hooks

use std::process::ExitCode;

use pulumi_tfbridge::Plugin;
use serde_json::{Map, Value};

const MANIFEST: &str = r#"
name = "pki"
version = "1.0.0"

[[provider]]
source = "registry.terraform.io/hashicorp/tls"
version = "4.3.0"

[settings]
proxy.flatten = true
"#;

fn main() -> ExitCode {
    Plugin::new(MANIFEST)
        .compute_id("tls_private_key", ["algorithm", "public_key_fingerprint_md5"], |[algorithm, print]| {
            Some(format!("{}/{}", algorithm.as_str()?, print.as_str()?))
        })
        // Renew a certificate when a third of its life is left.
        .compute_default(
            "tls_self_signed_cert",
            "early_renewal_hours",
            ["validity_period_hours"],
            |[hours]| Some((hours.as_u64()? / 3).into()),
        )
        .adjust_config(complete_proxy)
        .serve()
}

/// Lets a proxy be given as `HOST:PORT`, unless a password would then travel in the clear.
fn complete_proxy(settings: &mut Map<String, Value>) -> Result<(), String> {
    for proxy in settings.get_mut("proxy").and_then(Value::as_array_mut).into_iter().flatten() {
        let Some(address) = proxy["url"].as_str().filter(|url| !url.contains("://")) else { continue };
        if !proxy["password"].is_null() {
            return Err("a proxy with a password needs a URL with its scheme".to_owned());
        }
        proxy["url"] = format!("http://{address}").into();
    }
    Ok(())
}
