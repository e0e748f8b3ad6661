//! Secrets for the fixture `echo`, and a check of what it has said about them.

use fastrand::Rng;

/// The same on every run, unless `ECHO_SEED` is set.
pub fn random() -> Rng {
    Rng::with_seed(std::env::var("ECHO_SEED").map_or(1, |seed| seed.parse().expect("a number")))
}

/// A number, a short word, or lines of any characters with blanks around them. What encoders escape is frequent.
pub fn any_secret(random: &mut Rng) -> String {
    const AWKWARD: [&str; 20] = [
        "\\",
        "\"",
        "'",
        "&",
        "<",
        ">",
        "%",
        "%41",
        "+",
        " ",
        "/",
        "\\n",
        "&amp;",
        "\t",
        "\u{1b}",
        "\u{a0}",
        "e\u{301}",
        "\u{e9}",
        "\u{2028}",
        "\u{1f98a}",
    ];
    let line = |random: &mut Rng| {
        let mut line = String::new();
        for _ in 0..random.usize(3..8) {
            line.push(random.alphanumeric());
            match random.u8(..4) {
                0 => line.push(random.char('\u{80}'..)),
                1 => line.push(random.char('\u{80}'..'\u{3400}')),
                _ => line.push_str(AWKWARD[random.usize(..AWKWARD.len())]),
            }
            line.push(random.alphanumeric());
        }
        line
    };
    let body = match random.u8(..6) {
        0 => random.u32(1000..100_000).to_string(),
        1 => (0..random.usize(3..7)).map(|_| random.alphanumeric()).chain(['7']).collect(),
        _ => (0..random.usize(1..4)).map(|_| line(random)).collect::<Vec<_>>().join("\n"),
    };
    let [before, after] = [["", "", " "], ["", "\n", " \r\n"]].map(|blanks| blanks[random.usize(..3)]);
    format!("{before}{body}{after}")
}

/// Asserts that there are echoes, and that nothing is left in them but what a form adds: punctuation, escaped or
/// not, and a few digits of base64. A log has each line by itself, with its own words before it.
#[track_caller]
pub fn assert_redacted(text: &str) {
    const ADDED: [&str; 16] = [
        "[secret]", "%22", "%20", "%0D", "%0A", "%5Cn", "%5Cr", "\\n", "\\r", "Ojo", "Oi", "Oj", "Ok", "Ol",
        "Om", "On",
    ];
    let mut count = 0;
    for framed in text.split("<<").skip(1) {
        let Some((echo, _)) = framed.split_once(">>") else { continue };
        for line in echo.lines() {
            let line = line.split_once(" echo: ").map_or(line, |(_, said)| said);
            let left = ADDED.iter().fold(line.to_owned(), |left, added| left.replace(added, ""));
            let telling = left.chars().filter(|letter| letter.is_alphanumeric()).count();
            assert!(telling <= if line.contains("[secret]") { 6 } else { 0 }, "{line:?} in <<{echo}>>");
        }
        count += 1;
    }
    assert!(count > 10, "there are no echoes in:\n{text}");
}
