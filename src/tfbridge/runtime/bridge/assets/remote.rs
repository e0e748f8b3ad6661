//! Fetching the assets and archives that a program names by URL.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::shim::install::{Environment, Report, client_builder};
use crate::tfbridge::pulumi::property::Property;

const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// By URL, the file or what went wrong.
pub(super) type Downloads = HashMap<String, Result<NamedTempFile, String>>;

pub(super) async fn download_all(inputs: &Property) -> Downloads {
    let (mut downloads, mut left) = (Downloads::new(), vec![inputs]);
    while let Some(property) = left.pop() {
        left.extend(property.items().iter().chain(property.members().values()));
        let (Property::Asset(source) | Property::Archive(source)) = property.plain() else { continue };
        left.extend(source.get("assets"));
        let url =
            source.get("uri").and_then(Property::as_str).filter(|uri| uri.to_lowercase().starts_with("http"));
        if let Some(url) = url.filter(|url| !downloads.contains_key(*url)) {
            // A URL may hold a token, so the error is told without it.
            let explain = |error: anyhow::Error| match error.downcast::<reqwest::Error>() {
                Ok(error) => format!("{:#}", anyhow::Error::new(error.without_url())),
                Err(error) => error.to_string(),
            };
            downloads.insert(url.to_owned(), download(url).await.map_err(explain));
        }
    }
    downloads
}

async fn download(url: &str) -> anyhow::Result<NamedTempFile> {
    // The engine has fetched it already, under the same settings, and has said what is wrong with them.
    let report: Report = Arc::new(|_| {});
    let client = client_builder(&Environment::of_process()?, &report)?
        .connect_timeout(STALL_TIMEOUT)
        .read_timeout(STALL_TIMEOUT)
        .build()?;
    let (mut response, mut file) = (client.get(url).send().await?.error_for_status()?, NamedTempFile::new()?);
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
    }
    Ok(file)
}
