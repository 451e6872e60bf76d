//! Stages for whitespace and for the edges of the text.

use crate::source_map::Recorder;
use crate::writer::Writer;

pub(crate) fn strip(left: bool, right: bool, writer: &mut Writer<'_, impl Recorder>) {
    let text = writer.source();
    let start = if left { text.len() - text.trim_start().len() } else { 0 };
    let end = if right { text.trim_end().len().max(start) } else { text.len() };
    writer.replace(0..start, "");
    writer.replace(end..text.len(), "");
}

pub(crate) fn collapse(writer: &mut Writer<'_, impl Recorder>) {
    let text = writer.source();
    let mut end = 0;
    while let Some(distance) = text[end..].find(char::is_whitespace) {
        let start = end + distance;
        end = text.len() - text[start..].trim_start().len();
        writer.replace(start..end, if start == 0 || end == text.len() { "" } else { " " });
    }
}

/// The prefix counts as part of the first character.
pub(crate) fn prepend(prefix: &str, writer: &mut Writer<'_, impl Recorder>) {
    if let Some(first) = writer.source().chars().next().filter(|_| !prefix.is_empty()) {
        writer.replace_with(0..first.len_utf8(), |out| {
            out.push_str(prefix);
            out.push(first);
        });
    }
}
