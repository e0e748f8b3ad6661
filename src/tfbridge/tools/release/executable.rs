//! Which platforms a file can run on, by its header.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use crate::shim::install::Platform;

/// Holds the headers of all three formats.
const HEAD_SIZE: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    /// Never empty. A universal binary of macOS has several.
    Native(Vec<Platform>),
    /// It starts with `#!`.
    Script,
    Other,
}

impl Format {
    pub fn of_file(file: &Path) -> io::Result<Self> {
        let mut head = Vec::new();
        fs_err::File::open(file)?.take(HEAD_SIZE).read_to_end(&mut head)?;
        Ok(Self::of(&head))
    }

    fn of(head: &[u8]) -> Self {
        let found = match head {
            [b'#', b'!', ..] => return Self::Script,
            [0x7f, b'E', b'L', b'F', ..] => elf(head),
            [b'M', b'Z', ..] => portable_executable(head),
            [0xcf, 0xfa, 0xed, 0xfe, ..] => mach_o(head),
            [0xca, 0xfe, 0xba, 0xbe, ..] => universal(head, 20),
            [0xca, 0xfe, 0xba, 0xbf, ..] => universal(head, 32),
            _ => None,
        };
        let platforms: Vec<Platform> = found.iter().flatten().filter_map(|name| name.parse().ok()).collect();
        if platforms.is_empty() { Self::Other } else { Self::Native(platforms) }
    }

    pub fn runs_on(&self, platform: &Platform) -> bool {
        match self {
            Self::Native(platforms) => platforms.contains(platform),
            Self::Script => !is_windows(platform),
            Self::Other => false,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native(platforms) => write!(f, "a program for {}", listed(platforms)),
            Self::Script => f.write_str("a script"),
            Self::Other => f.write_str("no program"),
        }
    }
}

pub fn listed<'a>(platforms: impl IntoIterator<Item = &'a Platform>) -> String {
    platforms.into_iter().map(Platform::to_string).collect::<Vec<_>>().join(", ")
}

fn is_windows(platform: &Platform) -> bool {
    platform.to_string().starts_with("windows_")
}

/// The name that a program needs in order to start on the platform.
pub fn program_name(name: &str, platform: &Platform) -> String {
    let has_suffix = Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("exe"));
    [name, if is_windows(platform) && !has_suffix { ".exe" } else { "" }].concat()
}

fn bytes<const N: usize>(head: &[u8], at: usize) -> Option<[u8; N]> {
    head.get(at..)?.first_chunk().copied()
}

fn elf(head: &[u8]) -> Option<Vec<String>> {
    let [class, order, _, abi] = bytes(head, 4)?;
    let (is_wide, is_little) = (class == 2, order == 1);
    let half = |at| bytes(head, at).map(if is_little { u16::from_le_bytes } else { u16::from_be_bytes });
    let os = match abi {
        0 | 3 => "linux",
        2 => "netbsd",
        6 => "solaris",
        9 => "freebsd",
        12 => "openbsd",
        _ => return None,
    };
    let arch = match (half(18)?, is_wide) {
        (3, false) => "386",
        (21, true) if is_little => "ppc64le",
        (21, true) => "ppc64",
        (22, true) => "s390x",
        (40, false) => "arm",
        (62, true) => "amd64",
        (183, true) => "arm64",
        (243, true) => "riscv64",
        (258, true) => "loong64",
        _ => return None,
    };
    // At a fixed address or at any. The other kinds are object files and core dumps.
    matches!(half(16)?, 2 | 3).then(|| vec![format!("{os}_{arch}")])
}

fn portable_executable(head: &[u8]) -> Option<Vec<String>> {
    const LIBRARY: u16 = 0x2000;
    let start = usize::try_from(u32::from_le_bytes(bytes(head, 0x3c)?)).ok()?;
    let header = head.get(start..)?.strip_prefix(b"PE\0\0")?;
    let arch = match u16::from_le_bytes(bytes(header, 0)?) {
        0x014c => "386",
        0x8664 => "amd64",
        0xaa64 => "arm64",
        _ => return None,
    };
    (u16::from_le_bytes(bytes(header, 18)?) & LIBRARY == 0).then(|| vec![format!("windows_{arch}")])
}

fn mach_o(head: &[u8]) -> Option<Vec<String>> {
    const EXECUTABLE: u32 = 2;
    let word = |at| bytes(head, at).map(u32::from_le_bytes);
    (word(12)? == EXECUTABLE).then_some(vec![darwin(word(4)?)?])
}

/// A Java class starts alike, but then names no processor.
fn universal(head: &[u8], entry_size: usize) -> Option<Vec<String>> {
    let count = usize::try_from(u32::from_be_bytes(bytes(head, 4)?)).ok()?;
    let entries = head.get(8..)?.chunks(entry_size).take(count);
    Some(entries.filter_map(|entry| darwin(u32::from_be_bytes(bytes(entry, 0)?))).collect())
}

fn darwin(processor: u32) -> Option<String> {
    match processor {
        0x0100_0007 => Some("darwin_amd64".into()),
        0x0100_000c => Some("darwin_arm64".into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    /// Zeros, but for these bytes at these places.
    fn head(parts: &[(usize, &[u8])]) -> Vec<u8> {
        let mut head = vec![0; 256];
        for (at, part) in parts {
            head[*at..at + part.len()].copy_from_slice(part);
        }
        head
    }

    fn samples() -> Vec<(Vec<u8>, &'static str)> {
        let elf = |abi: u8, rest: &[u8]| head(&[(0, b"\x7fELF\x02\x01"), (7, &[abi]), (16, rest)]);
        let windows =
            |flags: u8| head(&[(0, b"MZ"), (0x3c, &[0x80]), (0x80, b"PE\0\0\x64\xaa"), (0x97, &[flags])]);
        let mac = |kind: u8| head(&[(0, b"\xcf\xfa\xed\xfe\x0c\0\0\x01"), (12, &[kind])]);
        vec![
            (elf(0, &[3, 0, 62]), "a program for linux_amd64"),
            (elf(3, &[2, 0, 183]), "a program for linux_arm64"),
            (elf(9, &[2, 0, 62]), "a program for freebsd_amd64"),
            (elf(0, &[1, 0, 62]), "no program"),
            (head(&[(0, b"\x7fELF\x02\x02"), (16, &[0, 2, 0, 22])]), "a program for linux_s390x"),
            (windows(0), "a program for windows_arm64"),
            (windows(0x20), "no program"),
            (mac(2), "a program for darwin_arm64"),
            (mac(6), "no program"),
            (
                head(&[(0, b"\xca\xfe\xba\xbe\0\0\0\x02\x01\0\0\x07"), (28, b"\x01\0\0\x0c")]),
                "a program for darwin_amd64, darwin_arm64",
            ),
            (head(&[(0, b"\xca\xfe\xba\xbe\0\0\0\x3d")]), "no program"),
            (b"#!/bin/sh\n".to_vec(), "a script"),
            (b"MZ is how this text starts".to_vec(), "no program"),
            (Vec::new(), "no program"),
        ]
    }

    #[test]
    fn a_header_tells_the_platforms() {
        for (head, expected) in samples() {
            assert_eq!(Format::of(&head).to_string(), expected, "{head:x?}");
        }
        assert!(Format::of_file(&std::env::current_exe().unwrap()).unwrap().runs_on(&Platform::current()));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_header_that_is_cut_short_names_no_other_platform(
            (head, _) in prop::sample::select(samples()),
            length in 0..256_usize,
        ) {
            if let Format::Native(platforms) = Format::of(&head[..length.min(head.len())]) {
                prop_assert!(platforms.iter().all(|platform| Format::of(&head).runs_on(platform)));
            }
        }
    }
}
