//! `tok chat --show`: a dialogue with its trained tokens highlighted.

use std::borrow::Cow;

use tok_chat::Marked;

use crate::terminal;

const BRACKETS: [&str; 2] = ["⟦", "⟧"];
const GREEN: [&str; 2] = ["\x1b[30;42m", "\x1b[0m"];

/// The text under a heading. In colour it is escaped here, since the output would escape the colours too.
pub fn highlight(number: u64, marked: &Marked, colour: bool) -> String {
    let mask = marked.encoded.assistant_mask();
    let trained = mask.iter().filter(|&&on| on).count();
    let (mut out, mut done) =
        (format!("# dialogue {number}: {trained} of {} tokens trained\n", mask.len()), 0);
    let escaped = |text| if colour { terminal::escape_keeping_layout(text) } else { Cow::Borrowed(text) };
    for run in &marked.trained {
        out += &escaped(&marked.text[done..run.start]);
        let text = escaped(&marked.text[run.clone()]);
        let [open, close] = if colour { GREEN } else { BRACKETS };
        // A line break has no colour of its own.
        let text = if colour { text.replace('\n', &format!("↵{close}\n{open}")).into() } else { text };
        out.extend([open, &text, close]);
        done = run.end;
    }
    out + &escaped(&marked.text[done..]) + "\n"
}
