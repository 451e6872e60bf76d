//! The outline of CommonMark with GitHub's extensions.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::outline::{Builder, Heading};

/// Each chunk has a copy of its titles, so a longer one is cut short.
const MAX_TITLE: usize = 1000;

/// Blocks inside this many others are left out. Finding a block's end can read a whole line, and one line can open
/// any number of quotations.
const MAX_NESTING: usize = 64;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);

fn is_inline(tag: TagEnd) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    matches!(tag, Emphasis | Strong | Strikethrough | Link | Image)
}

struct Reader<'a, 'b> {
    out: &'b mut Builder<'a>,
    /// Where each line starts.
    lines: Vec<usize>,
    /// The sections that are open, each with the index of its heading.
    sections: Vec<(HeadingLevel, usize)>,
    /// The blocks that are open.
    open: Vec<TagEnd>,
    /// The running text since the last edge of a block.
    words: Option<Range<usize>>,
}

impl Reader<'_, '_> {
    /// The start of a place's line, and so before the marks of any list or quotation.
    fn line_start(&self, place: usize) -> usize {
        self.lines[self.lines.partition_point(|&start| start <= place) - 1]
    }

    fn close_sections(&mut self, level: HeadingLevel, end: usize) {
        while let Some((_, heading)) = self.sections.pop_if(|open| open.0 >= level) {
            self.out.block(self.out.headings[heading].start..end, false);
        }
    }

    fn start(&mut self, tag: &Tag<'_>, range: Range<usize>) {
        let (text, start) = (self.out.text, self.line_start(range.start));
        let is_firm = matches!(tag, Tag::CodeBlock(_) | Tag::Table(_) | Tag::Item);
        // An item's range may reach into the marks of the next line.
        let last_line = self.line_start(range.end).max(range.start);
        let is_marks = text[last_line..range.end].bytes().all(|byte| b" \t>".contains(&byte));
        let end = if is_marks && last_line > range.start { last_line } else { range.end };
        self.out.block(start..end, is_firm);
        if let Tag::Heading { level, .. } = *tag {
            let next = text.len() - text[end..].trim_start().len();
            self.out.tie(start..if next < text.len() { self.line_start(next) } else { next });
            // One inside a list or a quotation starts no section.
            if self.open.is_empty() {
                self.close_sections(level, start);
                let parent = self.sections.last().map(|open| open.1);
                self.sections.push((level, self.out.headings.len()));
                self.out.headings.push(Heading { start, parent, title: String::new() });
            }
        }
    }

    fn end_words(&mut self) {
        if let Some(words) = self.words.take() {
            self.out.sentences(self.line_start(words.start), words);
        }
    }

    fn inline(&mut self, event: &Event<'_>, range: Range<usize>) {
        match (&self.open[..], self.out.headings.last_mut()) {
            ([TagEnd::Heading(_)], Some(Heading { title, .. })) => {
                let more = match event {
                    Event::Text(words) | Event::Code(words) => words,
                    Event::SoftBreak | Event::HardBreak => " ",
                    _ => "",
                };
                title.push_str(&more[..super::places::floor(more, MAX_TITLE.saturating_sub(title.len()))]);
            }
            ([.., TagEnd::Paragraph | TagEnd::Item], _) => {
                let words = self.words.get_or_insert(range.clone());
                words.end = words.end.max(range.end);
            }
            _ => {}
        }
    }
}

pub(super) fn read(out: &mut Builder<'_>) {
    let (text, body) = (out.text, out.text.trim_start_matches('\u{FEFF}'));
    let later_lines = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|at| at + 1);
    let lines = [0].into_iter().chain(later_lines).collect();
    let mut reader = Reader { out, lines, sections: Vec::new(), open: Vec::new(), words: None };
    for (event, range) in Parser::new_ext(body, OPTIONS).into_offset_iter() {
        let range = range.start + text.len() - body.len()..range.end + text.len() - body.len();
        match &event {
            Event::Start(tag) if !is_inline(tag.to_end()) => {
                reader.end_words();
                if !matches!(tag, Tag::TableCell) && reader.open.len() < MAX_NESTING {
                    reader.start(tag, range);
                }
                reader.open.push(tag.to_end());
            }
            Event::End(tag) if !is_inline(*tag) => {
                reader.end_words();
                reader.open.pop();
            }
            _ => reader.inline(&event, range),
        }
    }
    reader.close_sections(HeadingLevel::H1, text.len());
}
