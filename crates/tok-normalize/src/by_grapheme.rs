//! A charsmap as tokenizer.json's `Precompiled` applies it: grapheme by grapheme.

use std::ops::Range;

use crate::charsmap::{CLUSTERS, Charsmap, REPLACED};
use crate::graphemes::graphemes;
use crate::memo::char_at;
use crate::source_map::Recorder;
use crate::writer::Writer;

/// The plain twin. A grapheme under six bytes is replaced whole if any key starts it. Any other is taken a
/// character at a time.
pub(crate) fn apply_plain(map: &Charsmap, range: Range<usize>, writer: &mut Writer<'_, impl Recorder>) {
    for (offset, grapheme) in graphemes(&writer.source()[range.clone()]) {
        let start = range.start + offset;
        if grapheme.len() < 6
            && let Some(replacement) = map.shortest(grapheme)
        {
            writer.replace(start..start + grapheme.len(), replacement);
            continue;
        }
        for (offset, c) in grapheme.char_indices() {
            replace_char(map, start + offset..start + offset + c.len_utf8(), writer);
        }
    }
}

/// Segments only around characters that cluster: between any two others, a grapheme ends.
pub(crate) fn apply(map: &Charsmap, writer: &mut Writer<'_, impl Recorder>) {
    let text = writer.source();
    let clusters = |c| map.traits(c) & CLUSTERS != 0;
    let mut position = 0;
    while let Some(&byte) = text.as_bytes().get(position) {
        if map.byte_traits(byte) & (REPLACED | CLUSTERS) == 0 {
            position += 1;
            continue;
        }
        let Some(c) = char_at(text, position) else { break };
        let traits = map.traits(c);
        let mut end = position + c.len_utf8();
        if traits & CLUSTERS != 0 || (traits & REPLACED != 0 && char_at(text, end).is_some_and(clusters)) {
            let before = text[..position].chars().next_back().filter(|_| traits & CLUSTERS != 0);
            let mut last = c;
            while let Some(next) = char_at(text, end).filter(|&next| clusters(last) || clusters(next)) {
                end += next.len_utf8();
                last = next;
            }
            apply_plain(map, position - before.map_or(0, char::len_utf8)..end, writer);
        } else if traits & REPLACED != 0 {
            replace_char(map, position..end, writer);
        }
        position = end;
    }
}

fn replace_char(map: &Charsmap, range: Range<usize>, writer: &mut Writer<'_, impl Recorder>) {
    if let Some(replacement) = map.shortest(&writer.source()[range.clone()]) {
        writer.replace(range, replacement);
    }
}
