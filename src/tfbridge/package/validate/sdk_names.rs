//! The names that a manifest gives to its SDKs, which become folders and code.

use super::{Validator, is_identifier};
use crate::tfbridge::package::manifest::Manifest;
use crate::tfbridge::schema::is_go_path;

impl Validator {
    pub(super) fn sdk_names(&mut self, manifest: &Manifest) {
        let languages = &manifest.language;
        let mut check = |keys: &[&str], name: Option<&String>, is_sound: fn(&str) -> bool, advice: &str| {
            if name.is_some_and(|name| !is_sound(name)) {
                self.refuse(keys, advice);
            }
        };
        let advice = "use lower-case letters, digits and single hyphens, as in \"my-company\"";
        check(&["about", "namespace"], manifest.about.namespace.as_ref(), is_namespace, advice);
        let advice = "use letters, digits and underscores, as in \"acme_zoo\", since programs import it";
        check(
            &["language", "python", "packageName"],
            languages.python.package_name.as_ref(),
            is_identifier,
            advice,
        );
        let advice = "use lower-case letters, digits and hyphens, as in \"@acme/zoo\" or \"acme-zoo\"";
        check(
            &["language", "nodejs", "packageName"],
            languages.nodejs.package_name.as_ref(),
            is_npm_name,
            advice,
        );
        let advice = "give a path that ends in a name, as in \"github.com/acme/pulumi-zoo/sdk/go/zoo\"";
        check(
            &["language", "go", "importBasePath"],
            languages.go.import_base_path.as_ref(),
            is_go_package,
            advice,
        );
        let advice = "use names with dots between them, as in \"com.acme\"";
        check(&["language", "java", "basePackage"], languages.java.base_package.as_ref(), is_dotted, advice);
        let advice = "use a name, or names with dots between them, as in \"Acme.Cloud\"";
        check(
            &["language", "csharp", "rootNamespace"],
            languages.csharp.root_namespace.as_ref(),
            is_dotted,
            advice,
        );
        for (module, name) in languages.csharp.namespaces.iter().flatten() {
            check(&["language", "csharp", "namespaces", module], Some(name), is_dotted, advice);
        }
    }
}

fn is_lower_or_digit(letter: char) -> bool {
    letter.is_ascii_lowercase() || letter.is_ascii_digit()
}

/// Pulumi's rule.
fn is_namespace(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.split('-').all(|word| !word.is_empty() && word.chars().all(is_lower_or_digit))
}

fn is_npm_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(is_lower_or_digit)
            && part.chars().all(|it| is_lower_or_digit(it) || "-._".contains(it))
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(name),
    }
}

/// The generator names the Go package after the last part, without its hyphens.
fn is_go_package(path: &str) -> bool {
    is_go_path(path) && path.rsplit('/').next().is_some_and(|last| is_identifier(&last.replace('-', "")))
}

fn is_dotted(name: &str) -> bool {
    name.split('.').all(is_identifier)
}
