//! Draws the headline rows as pairs of bars, in SVG.

use super::race::{Measure, Outcome};

const LEFT: f64 = 130.0;
const BAR_WIDTH: f64 = 480.0;
const ROW_HEIGHT: usize = 32;

pub fn draw(rows: &[(String, Outcome)]) -> String {
    let speed = |score| 1.0 / Measure::Speed.cost(score);
    let pairs =
        || rows.iter().filter_map(|(name, outcome)| Some((name, [&outcome.ours, outcome.others.first()?])));
    let fastest = pairs().flat_map(|(_, pair)| pair).map(speed).fold(0.0, f64::max);

    let height = 44 + rows.len() * ROW_HEIGHT;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        r#"<text x="10" y="20" font-size="14">Encoding on one thread, cold: tok and the fastest peer</text>"#
            .to_owned(),
    ];
    for ((name, pair), top) in pairs().zip((36..).step_by(ROW_HEIGHT)) {
        lines.push(format!(r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#, LEFT - 8.0, top + 17));
        for ((score, colour), top) in pair.into_iter().zip(["#1f6feb", "#9aa4af"]).zip([top, top + 13]) {
            let (width, figure) = (BAR_WIDTH * speed(score) / fastest, Measure::Speed.show(score));
            lines.push(format!(
                r#"<rect x="{LEFT}" y="{top}" width="{width:.1}" height="12" fill="{colour}"/>"#
            ));
            lines.push(format!(
                r#"<text x="{:.1}" y="{}" font-size="11">{} {figure}</text>"#,
                LEFT + width + 5.0,
                top + 10,
                score.name
            ));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}
