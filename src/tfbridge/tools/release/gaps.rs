//! What a release for strangers would lack in its manifest. One for the author's own use needs none of it.

use crate::tfbridge::mapping::languages::Languages;
use crate::tfbridge::mapping::overrides::About;
use crate::tfbridge::schema::PLACEHOLDERS;

pub fn of_manifest(about: &About, languages: &Languages) -> Vec<String> {
    let mut gaps = Vec::new();
    match about.plugin_download_url.as_deref() {
        None => gaps.push(
            "set `plugin_download_url` under [about], or SDKs will look for the plugin among Pulumi's own"
                .to_owned(),
        ),
        Some(url)
            if PLACEHOLDERS
                .iter()
                .fold(url.to_owned(), |url, known| url.replace(known, ""))
                .contains('$') =>
        {
            gaps.push(format!("`plugin_download_url` has a `$` that is none of {}", PLACEHOLDERS.join(", ")));
        }
        Some(_) => {}
    }
    for (key, url) in [
        ("plugin_download_url", &about.plugin_download_url),
        ("logo_url", &about.logo_url),
        ("homepage", &about.homepage),
        ("repository", &about.repository),
    ] {
        if url.as_ref().is_some_and(|url| !url.contains("://")) {
            gaps.push(format!("write `{key}` as a whole address, such as https://HOST/PATH"));
        }
    }
    let unnamed = [
        ("Python", languages.python.package_name.is_none()),
        ("TypeScript", languages.nodejs.package_name.is_none()),
        ("Go", languages.go.import_base_path.is_none()),
        ("C#", languages.csharp.root_namespace.is_none()),
        ("Java", languages.java.base_package.is_none()),
    ];
    let unnamed: Vec<_> =
        unnamed.into_iter().filter_map(|(language, is_unset)| is_unset.then_some(language)).collect();
    if about.namespace.is_none() && !unnamed.is_empty() {
        gaps.push(format!(
            "set `namespace` under [about], or the SDKs for {} will have names that only Pulumi can publish",
            unnamed.join(", ")
        ));
    }
    let is_joined = |word: &str| ["AND", "OR", "WITH"].contains(&word.to_uppercase().as_str());
    if about
        .license
        .as_ref()
        .is_some_and(|text| text.split_whitespace().skip(1).step_by(2).any(|it| !is_joined(it)))
    {
        gaps.push(
            "write `license` as an SPDX expression, such as Apache-2.0, or Python's build refuses it"
                .to_owned(),
        );
    }
    gaps
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn each_slip_under_about_is_named() {
        for (key, value, want) in [
            ("license", "(MIT OR Apache-2.0)", ""),
            ("license", "Apache 2.0", "SPDX"),
            ("plugin_download_url", "https://x.test/v${VERSION}/${OS}", ""),
            ("plugin_download_url", "https://x.test/v$VERSION", "has a `$`"),
            ("plugin_download_url", "github.com/acme/zoo", "`plugin_download_url` as a whole address"),
            ("logo_url", "logo.png", "`logo_url` as a whole address"),
        ] {
            let mut about = json!({"namespace": "acme", "plugin_download_url": "https://x.test"});
            about[key] = value.into();
            let gaps =
                super::of_manifest(&serde_json::from_value(about).unwrap(), &super::Languages::default());
            assert!(gaps.len() == usize::from(!want.is_empty()) && gaps.concat().contains(want), "{gaps:?}");
        }
        let python = serde_json::from_value(json!({"python": {"packageName": "zoo"}})).unwrap();
        assert!(
            super::of_manifest(&super::About::default(), &python)[1].contains("for TypeScript, Go, C#, Java")
        );
    }
}
