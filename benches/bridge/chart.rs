//! The headline rows as bars in an SVG. Each row has its own scale, which starts at zero.

use crate::figures::{Row, Who};
use crate::table::quantity;

const WIDTH: usize = 800;
const COLUMNS: usize = 2;
const PANEL_HEIGHT: usize = 116;
const LONGEST_BAR: f64 = 210.0;
const BARS: [(Who, &str, &str); 3] = [
    (Who::Bridge, "pulumi-tfbridge", "#1a66d2"),
    (Who::Terraform, "Terraform", "#9aa3ad"),
    (Who::Peer, "the peer", "#9aa3ad"),
];

pub fn draw(rows: &[Row]) -> String {
    let headlines = rows.iter().filter_map(|row| Some((row.headline?, row)));
    let panels: Vec<_> =
        headlines.enumerate().map(|(place, (title, row))| panel(place, title, row)).collect();
    let height = panels.len().div_ceil(COLUMNS) * PANEL_HEIGHT + 12;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>Median time and memory; shorter is better</title>
<rect width="{WIDTH}" height="{height}" rx="6" fill="#ffffff"/>
{}
</svg>
"##,
        panels.join("\n")
    )
}

fn panel(place: usize, title: &str, row: &Row) -> String {
    let (left, top) = (16 + place % COLUMNS * (WIDTH / COLUMNS), 28 + place / COLUMNS * PANEL_HEIGHT);
    let bars = BARS.iter().filter_map(|&(who, name, colour)| Some((name, colour, row.median(who)?)));
    let longest = bars.clone().map(|(_, _, value)| value).fold(0.0, f64::max);
    let bars = bars.enumerate().map(|(line, (name, colour, value))| {
        let (y, width) = (12 + 22 * line, LONGEST_BAR * value / longest);
        let (baseline, end, figure) = (y + 13, 111.0 + width, quantity(row.metric, value));
        format!(
            r#"<text y="{baseline}">{name}</text><rect x="105" y="{y}" width="{width:.1}" height="16" fill="{colour}"/><text x="{end:.1}" y="{baseline}">{figure}</text>"#
        )
    });
    let bars = bars.collect::<Vec<_>>().join("\n");
    format!("<g transform=\"translate({left} {top})\"><text font-weight=\"600\">{title}</text>\n{bars}</g>")
}
