//! What processes have used, from Linux's /proc.

use crate::figures::{Cost, Metric};

fn field(file: &str, name: &str) -> Option<String> {
    let text = fs_err::read_to_string(file).ok()?;
    let (_, value) = text.lines().find(|line| line.starts_with(name))?.split_once(':')?;
    Some(value.trim().to_owned())
}

fn bytes(file: &str, name: &str) -> Option<f64> {
    Some(field(file, name)?.strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

fn entries(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The seconds for which the process's living threads have run.
pub fn cpu(pid: u32) -> f64 {
    let nanoseconds = |thread| {
        let text = fs_err::read_to_string(format!("/proc/{pid}/task/{thread}/schedstat")).ok()?;
        text.split(' ').next()?.parse::<f64>().ok()
    };
    entries(&format!("/proc/{pid}/task")).filter_map(nanoseconds).sum::<f64>() / 1e9
}

/// The most memory that the process has had resident, mapped files included.
pub fn peak(pid: u32) -> Option<f64> {
    bytes(&format!("/proc/{pid}/status"), "VmHWM")
}

/// The peaks of the providers that the process runs.
pub fn peak_of_providers(parent: u32) -> f64 {
    let is_provider = |pid: &u32| {
        let status = format!("/proc/{pid}/status");
        field(&status, "PPid") == Some(parent.to_string())
            && field(&status, "Name").is_some_and(|name| name.starts_with("terraform-prov"))
    };
    entries("/proc").filter(is_provider).filter_map(peak).sum()
}

pub fn memory(pid: u32) -> Cost {
    let own = peak(pid).expect("the benchmark needs Linux");
    let anonymous = bytes(&format!("/proc/{pid}/status"), "RssAnon").unwrap();
    let together = own + peak_of_providers(pid);
    [(Metric::Peak, own), (Metric::Anonymous, anonymous), (Metric::PeakWithProvider, together)].into()
}

pub fn machine() -> String {
    format!(
        "{} cores of {}, {:.0} GB, Linux {}; load {} at the start.",
        std::thread::available_parallelism().unwrap(),
        field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into()),
        bytes("/proc/meminfo", "MemTotal").expect("the benchmark needs Linux") / 1e9,
        fs_err::read_to_string("/proc/sys/kernel/osrelease").unwrap().split(['-', '\n']).next().unwrap(),
        fs_err::read_to_string("/proc/loadavg").unwrap().split(' ').next().unwrap(),
    )
}
