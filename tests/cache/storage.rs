//! Whatever is wrong with the cache's folder costs time only.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::support::{Sandbox, tools};
use crate::{Loaded, files, load, sandbox};

/// A provider, and its schema as it is without a cache.
fn uncached(sandbox: &mut Sandbox) -> (PathBuf, String) {
    let provider = sandbox.link_provider("raw", &tools::fixture("raw"));
    sandbox.env("TFBRIDGE_SCHEMA_CACHE", "off");
    let schema = load(sandbox, &provider).fresh();
    sandbox.env("TFBRIDGE_SCHEMA_CACHE", sandbox.path("cache"));
    (provider, schema)
}

#[test]
fn the_cache_is_under_pulumis_home_and_can_be_turned_off() {
    let mut sandbox = sandbox();
    let (provider, schema) = uncached(&mut sandbox);
    assert_eq!((files(&sandbox.path("home")), files(&sandbox.project())), (vec![], vec![]));

    sandbox.remove_env("TFBRIDGE_SCHEMA_CACHE");
    load(&sandbox, &provider).fresh();
    assert_eq!(load(&sandbox, &provider).cached(), schema);
    assert_eq!(files(&sandbox.path("home/.pulumi/tfbridge/schemas")).len(), 1);
    sandbox.env("TFBRIDGE_SCHEMA_CACHE", "OFF");
    load(&sandbox, &provider).fresh();
}

#[test]
fn a_damaged_entry_is_replaced() {
    let mut sandbox = sandbox();
    let (provider, schema) = uncached(&mut sandbox);
    load(&sandbox, &provider).fresh();
    let entry = files(&sandbox.path("cache")).remove(0);
    let whole = fs_err::read(&entry).unwrap();

    let mut random = fastrand::Rng::with_seed(8);
    // The tag, the checksum, the protocol, the length, a letter that would still decode, and anywhere.
    let letter = whole.windows(10).position(|word| word == b"raw_shapes").unwrap();
    let places = [0, 9, 12, 13, letter, random.usize(..whole.len()), whole.len() - 1];
    let flipped = places.map(|place| [&whole[..place], &[whole[place] ^ 1], &whole[place + 1..]].concat());
    let cut = [0, 10, whole.len() / 2].map(|length| whole[..length].to_vec());
    for damaged in flipped.into_iter().chain(cut).chain([whole.repeat(2), vec![0; whole.len()]]) {
        fs_err::write(&entry, damaged).unwrap();
        assert_eq!(load(&sandbox, &provider).fresh(), schema);
        assert_eq!(load(&sandbox, &provider).cached(), schema);
    }

    fs_err::remove_file(&entry).unwrap();
    fs_err::create_dir(&entry).unwrap();
    assert_eq!(load(&sandbox, &provider).fresh(), schema);
    assert_eq!(files(&sandbox.path("cache")), [entry]);
}

#[test]
fn a_folder_that_cannot_be_written_is_done_without() {
    let mut sandbox = sandbox();
    let (provider, schema) = uncached(&mut sandbox);
    let read_only = sandbox.path("cache");
    load(&sandbox, &provider).fresh();
    fs_err::set_permissions(&read_only, PermissionsExt::from_mode(0o555)).unwrap();
    assert_eq!(load(&sandbox, &provider).cached(), schema);
    sandbox.env("RAW_ANOTHER", "entry");
    assert_eq!(load(&sandbox, &provider).fresh(), schema);
    fs_err::set_permissions(&read_only, PermissionsExt::from_mode(0o755)).unwrap();

    // Permissions do not stop root, but this does.
    sandbox.env("TFBRIDGE_SCHEMA_CACHE", sandbox.write("file", "").join("cache"));
    for _ in 0..2 {
        assert_eq!(load(&sandbox, &provider).fresh(), schema);
    }
}

#[test]
fn a_disk_that_fills_up_half_way_is_left_as_it_was() {
    let mut sandbox = sandbox();
    sandbox.env("FIXTURE_PADDING", "100");
    let (provider, schema) = uncached(&mut sandbox);
    // Writes past the first block of a file fail, as they do on a full disk.
    let mut limited = sandbox.command("sh");
    limited.args([
        "-c",
        r#"trap "" XFSZ; ulimit -f 1; exec "$0" schema "$1""#,
        env!("CARGO_BIN_EXE_tfbridge"),
    ]);
    let output = limited.arg(&provider).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("the schema was not cached"));
    assert_eq!(Loaded::from_output(output).fresh(), schema);
    assert_eq!(files(&sandbox.path("cache")).len(), 0);
}

#[test]
fn writers_and_readers_at_once_all_get_the_schema() {
    let mut sandbox = sandbox();
    sandbox.env("FIXTURE_PADDING", "100");
    let (provider, schema) = uncached(&mut sandbox);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..2).for_each(|_| assert_eq!(load(&sandbox, &provider).schema, schema)));
        }
    });
    assert_eq!(load(&sandbox, &provider).cached(), schema);
    assert_eq!(files(&sandbox.path("cache")).len(), 1);
}

#[test]
fn old_entries_make_way_and_other_files_stay() {
    let mut sandbox = sandbox();
    let (provider, _) = uncached(&mut sandbox);
    let [entry, foreign] = ["cache/0.tfschema", "cache/holiday.mp4"].map(|name| {
        let path = sandbox.write(sandbox.path(name), "");
        let file = fs_err::File::create(&path).unwrap().into_file();
        file.set_len(200 << 20).and_then(|()| file.set_modified(SystemTime::UNIX_EPOCH)).unwrap();
        path
    });
    load(&sandbox, &provider).fresh();
    load(&sandbox, &provider).cached();
    assert_eq!((entry.exists(), foreign.exists()), (false, true));
}
