//! A path in `ignoreChanges`. What parses also prints as a path to the same place.
#![no_main]

use pulumi_tfbridge::tfbridge::pulumi::property::PropertyPath;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(path) = String::from_utf8_lossy(bytes).parse::<PropertyPath>() {
        assert_eq!(path.to_string().parse(), Ok(path));
    }
});
