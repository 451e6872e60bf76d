//! The page of `tok show --html`. It has no scripts, and its policy forbids them and every request.

use super::view::{Stretch, View};
use crate::terminal;

pub const HEAD: &str = r#"<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tokens</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 1.5em 1.5em 8em; color: #111; background: #fff }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(17em, 1fr)); gap: 1.5em; margin-bottom: 2em }
h2 { font-size: 1em; margin: 0 0 .5em; overflow-wrap: anywhere }
h2 small, dt { display: block; font-weight: normal; color: #666 }
p, dd { font: 15px/1.8 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; margin: 0 0 .5em }
span { position: relative; padding: .15em 0; background: #cfe5ff }
span:nth-of-type(5n+2) { background: #cdf3d0 }
span:nth-of-type(5n+3) { background: #fff1b0 }
span:nth-of-type(5n+4) { background: #ffd9dc }
span:nth-of-type(5n) { background: #e3dbff }
span:empty { padding: .15em .2em }
span.added, sup { color: #666 }
p span:hover { outline: 1px solid #111 }
p span:hover::after { content: attr(data-about); position: absolute; left: 0; top: 1.7em; z-index: 1; padding: .3em .6em;
  font-size: 13px; line-height: 1.4; white-space: pre; color: #fff; background: #222; border-radius: 4px }
</style>
"#;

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
