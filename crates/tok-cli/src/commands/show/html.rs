//! The page of `tok show --html`. It has no scripts, and its policy forbids them and every request.

use super::view::{Stretch, View};
use crate::terminal;

/// The playground shares the style.
pub const HEAD: &str = concat!(
    r#"<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tokens</title>
<style>
"#,
    include_str!("tokens.css"),
    r#"</style>
"#
);

/// Text that stays text, in an element or in a quoted attribute.
fn escape(text: &str) -> String {
    let text = terminal::escape_keeping_layout(text);
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// One document, with a column for each tokenizer.
pub fn document(views: &[View]) -> String {
    format!("<main>\n{}</main>\n", views.iter().map(column).collect::<String>())
}

fn column(view: &View) -> String {
    let (name, count, ratio) = (escape(&view.name), view.count, view.bytes_per_token());
    let text: String = view.stretches.iter().map(stretch).collect();
    let stage = |(name, pieces): &(String, Vec<String>)| {
        let pieces: Vec<String> =
            pieces.iter().map(|piece| format!("<span>{}</span>", escape(piece))).collect();
        format!("<dt>{}</dt><dd>{}</dd>", escape(name), pieces.join(" "))
    };
    let stages: String = view.stages.iter().map(stage).collect();
    format!(
        "<section><h2>{name}<small>{count} tokens, {ratio:.2} bytes a token</small></h2>\n<p>{text}</p><dl>{stages}</dl></section>\n"
    )
}

fn stretch(Stretch { text, range, tokens }: &Stretch) -> String {
    if tokens.is_empty() {
        return escape(text);
    }
    let about: String =
        tokens.iter().map(|(id, token)| format!("id {id}  {}\n", terminal::escape(token))).collect();
    let (about, class) =
        (escape(&format!("{about}bytes {range:?}")), if range.is_empty() { " class=\"added\"" } else { "" });
    let several = if tokens.len() > 1 { format!("<sup>×{}</sup>", tokens.len()) } else { String::new() };
    format!("<span{class} data-about=\"{about}\">{}{several}</span>", escape(text).replace('\n', "↵\n"))
}
