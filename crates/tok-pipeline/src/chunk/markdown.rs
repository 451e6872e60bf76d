//! The outline of CommonMark with GitHub's extensions.

mod extensions;

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::outline::Builder;

/// Blocks inside this many others are left out. Finding a block's end can read a whole line, and one line can open
/// any number of quotations.
const MAX_NESTING: usize = 64;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

fn is_inline(tag: TagEnd) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    matches!(tag, Emphasis | Strong | Strikethrough | Link | Image)
}

struct Section {
    level: HeadingLevel,
    start: usize,
    title: String,
}

struct Reader<'a, 'b> {
    out: &'b mut Builder<'a>,
    /// Where each line starts.
    lines: Vec<usize>,
    /// The sections that are open.
    sections: Vec<Section>,
    /// A table whose first row after the header is still to come.
    table: Option<Range<usize>>,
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
        while let Some(Section { start, title, .. }) = self.sections.pop_if(|open| open.level >= level) {
            self.out.block(start..end, false);
            self.out.heading(start..end, &title);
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
        if let Tag::Table(_) = tag {
            self.table = Some(start..end);
        } else if let Some(table) = self.table.take_if(|_| *tag == Tag::TableRow) {
            self.out.table(table.start..start, table.end);
        } else if let Tag::Heading { level, .. } = *tag {
            let next = text.len() - text[end..].trim_start().len();
            self.out.tie(start..if next < text.len() { self.line_start(next) } else { next });
            // One inside a list or a quotation starts no section.
            if self.open.is_empty() {
                self.close_sections(level, start);
                self.sections.push(Section { level, start, title: String::new() });
            }
        }
    }

    fn end_words(&mut self) {
        if let Some(words) = self.words.take() {
            self.out.sentences(self.line_start(words.start), words);
        }
    }

    fn inline(&mut self, event: &Event<'_>, range: Range<usize>) {
        match (&self.open[..], self.sections.last_mut()) {
            ([TagEnd::Heading(_)], Some(Section { title, .. })) => {
                let more = match event {
                    Event::Text(words) | Event::Code(words) => words,
                    Event::SoftBreak | Event::HardBreak => " ",
                    _ => "",
                };
                title.push_str(more);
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
    let matter_end = text.len() - body.len() + extensions::front_matter(body);
    out.block(0..matter_end, true);
    let body = &text[matter_end..];
    let later_lines = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|at| at + 1);
    let lines = [0].into_iter().chain(later_lines).collect();
    let mut reader = Reader { out, lines, sections: Vec::new(), table: None, open: Vec::new(), words: None };
    let formulas = extensions::formulas(body);
    for formula in &formulas {
        let start = reader.line_start(matter_end + formula.start);
        reader.out.block(start..matter_end + formula.end, true);
    }
    for (event, range) in Parser::new_ext(&extensions::masked(body, &formulas), OPTIONS).into_offset_iter() {
        let range = matter_end + range.start..matter_end + range.end;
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
