//! The names that a manifest gives to its SDKs, which become folders and code.

use super::{Validator, is_identifier};
use crate::tfbridge::mapping::languages::Languages;
use crate::tfbridge::package::manifest::Manifest;
use crate::tfbridge::schema::is_go_path;

/// Whether a name is sound, and what to do if not.
type Rule = (fn(&str) -> bool, &'static str);

const NAMESPACE: Rule =
    (is_namespace, "use lower-case letters, digits and single hyphens, as in \"my-company\"");
const PYTHON: Rule = (
    |name| is_identifier(name) && name != "pulumi",
    "use letters, digits and underscores, as in \"acme_zoo\", since programs import it",
);
const NPM: Rule = (
    |name| is_npm_name(name) && name != "@pulumi/pulumi",
    "use lower-case letters, digits and hyphens, as in \"@acme/zoo\" or \"acme-zoo\"",
);
const GO: Rule = (
    is_go_package,
    "give a path that ends in a name that is no keyword, as in \"github.com/acme/pulumi-zoo/sdk/go/zoo\"",
);
const JAVA: Rule = (is_dotted, "use names with dots between them, as in \"com.acme\"");
const CSHARP: Rule = (is_dotted, "use a name, or names with dots between them, as in \"Acme.Cloud\"");

impl Validator {
    pub(super) fn sdk_names(&mut self, manifest: &Manifest) {
        let Languages { csharp, go, java, nodejs, python } = &manifest.language;
        let mut check = |keys: &[&str], name: Option<&String>, (is_sound, advice): Rule| {
            if name.is_some_and(|name| !is_sound(name)) {
                self.refuse(keys, advice);
            }
        };
        check(&["about", "namespace"], manifest.about.namespace.as_ref(), NAMESPACE);
        check(&["language", "python", "packageName"], python.package_name.as_ref(), PYTHON);
        check(&["language", "nodejs", "packageName"], nodejs.package_name.as_ref(), NPM);
        check(&["language", "go", "importBasePath"], go.import_base_path.as_ref(), GO);
        check(&["language", "java", "basePackage"], java.base_package.as_ref(), JAVA);
        check(&["language", "csharp", "rootNamespace"], csharp.root_namespace.as_ref(), CSHARP);
        for (module, name) in csharp.namespaces.iter().flatten() {
            check(&["language", "csharp", "namespaces", module], Some(name), CSHARP);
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
    let keywords = "break case chan const continue default defer else fallthrough for func go goto if import interface \
        map package range return select struct switch type var";
    let is_name = |name: &str| is_identifier(name) && !keywords.split(' ').any(|word| word == name);
    is_go_path(path) && path.rsplit('/').next().is_some_and(|last| is_name(&last.replace('-', "")))
}

fn is_dotted(name: &str) -> bool {
    name.split('.').all(is_identifier)
}
