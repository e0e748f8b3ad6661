//! Where providers' schemas are cached, and which variables tell one entry from another.

use std::ffi::OsString;
use std::path::PathBuf;

use super::source::own_folder;
use crate::shim::install::Environment;
use crate::shim::plugin::SchemaCache;
use crate::shim::variables;

/// In `$TFBRIDGE_SCHEMA_CACHE`, which may be `off`, or else under Pulumi's home.
pub(super) fn schema_cache(verified_hash: Option<String>) -> Option<SchemaCache> {
    let environment = Environment::of_process().ok()?;
    let folder = match environment.get("TFBRIDGE_SCHEMA_CACHE") {
        Some(setting) if setting.eq_ignore_ascii_case("off") => return None,
        Some(folder) => PathBuf::from(folder),
        None => own_folder(&environment)?.join("schemas"),
    };
    let variables = variables::all().iter().filter(|(name, _)| may_shape_a_schema(name)).cloned().collect();
    Some(SchemaCache { folder, variables, verified_hash })
}

/// All but those that Pulumi, shells, terminals and machines change from run to run, and that every program mentions.
fn may_shape_a_schema(name: &OsString) -> bool {
    let prefixes = "PULUMI_ TF_LOG TF_CLI_ TF_PLUGIN_CACHE_ TF_TOKEN_ OTEL_ SSH_AUTH_ SSH_AGENT_ TERM_ TMUX";
    let names =
        "_ PWD OLDPWD SHLVL COLUMNS LINES TRACEPARENT TMPDIR TMP TEMP TERM PATH HOME USER LOGNAME HOSTNAME";
    let name = name.to_string_lossy();
    !names.split(' ').any(|it| it == name) && !prefixes.split(' ').any(|prefix| name.starts_with(prefix))
}
