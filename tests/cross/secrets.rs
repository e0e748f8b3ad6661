//! What a provider says about a secret stays out of the report.

use serde_json::json;

use crate::case::Case;
use crate::support::echoes;

#[test]
fn no_form_of_any_secret_is_in_the_report() {
    let mut random = echoes::random();
    let mut config = json!({});
    for index in 0..3 {
        let password = echoes::any_secret(&mut random).replace("%{", "%%{").replace("${", "$${");
        config[format!("echo_text.r{index}")] = json!({"password": password, "fault": "error"});
    }
    echoes::assert_redacted(&Case::fixture("echo").apply(config, "").run().render(false));
}
