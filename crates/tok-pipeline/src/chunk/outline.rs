//! A document as nested blocks, whatever its kind.

use std::ops::Range;

use tok_pretokenize::words::ranges;

use super::places::floor;
use super::sentences::sentences;

/// Blocks deeper than this are left out, which bounds the work for each chunk.
const MAX_DEPTH: usize = 32;
/// Each chunk has a copy of its titles, so a longer one is cut short.
const MAX_TITLE: usize = 1000;

/// A part that isn't cut if it fits.
pub(super) struct Block {
    /// With the line break after it, but no blank lines.
    pub range: Range<usize>,
    /// Whether to keep it whole even if that parts it from its heading or its comment.
    pub is_firm: bool,
    parent: Option<usize>,
    depth: usize,
}

/// The title of a section or a definition.
struct Heading {
    /// All that it is the title of.
    range: Range<usize>,
    parent: Option<usize>,
    title: String,
}

struct Table {
    /// The rows that name the columns, which end where the others start.
    header: Range<usize>,
    end: usize,
}

#[derive(Default)]
pub(super) struct Outline {
    /// By their starts, and the outer before the inner.
    pub blocks: Vec<Block>,
    /// From the start of what introduces something to the start of that thing. They are in order and don't touch.
    ties: Vec<Range<usize>>,
    /// In the order of the blocks.
    headings: Vec<Heading>,
    tables: Vec<Table>,
}

impl Outline {
    /// The indices of the blocks that a cut here would divide, outermost first, and the latest start or end of any
    /// block before it.
    pub fn around(&self, place: usize) -> (Vec<usize>, usize) {
        let last = self.blocks.partition_point(|block| block.range.start < place).checked_sub(1);
        let (mut divided, mut edge) = (Vec::new(), 0);
        for index in std::iter::successors(last, |&index| self.blocks[index].parent) {
            let Range { start, end } = self.blocks[index].range;
            divided.extend((place < end).then_some(index));
            edge = edge.max(if place < end { start } else { end });
        }
        divided.reverse();
        (divided, edge)
    }

    /// Where a cut must go instead of `place`, if it would part something from what introduces it.
    pub fn untied(&self, place: usize) -> usize {
        let tie = self.ties.get(self.ties.partition_point(|tie| tie.end < place));
        tie.map_or(place, |tie| tie.start.min(place))
    }

    /// The first start of an outermost block among those that start in `within`.
    pub fn best_start(&self, within: Range<usize>) -> Option<usize> {
        let later = &self.blocks[self.blocks.partition_point(|block| block.range.start < within.start)..];
        let starts = later.iter().map(|it| (it.depth, it.range.start)).take_while(|it| it.1 < within.end);
        starts.filter(|&(_, start)| self.untied(start) == start).min().map(|(_, start)| start)
    }

    /// The titles of the sections or definitions that a place is in, outermost first.
    pub fn headings(&self, place: usize) -> Vec<String> {
        let last = self.headings.partition_point(|heading| heading.range.start <= place).checked_sub(1);
        let path = std::iter::successors(last, |&index| self.headings[index].parent);
        let around = path.map(|index| &self.headings[index]).filter(|heading| place < heading.range.end);
        let mut titles: Vec<String> = around.map(|heading| heading.title.clone()).collect();
        titles.reverse();
        titles
    }

    /// The header of the table among whose other rows a place is.
    pub fn table_header(&self, place: usize) -> Option<Range<usize>> {
        let table = self.tables[..self.tables.partition_point(|table| table.header.end <= place)].last()?;
        (place < table.end).then(|| table.header.clone())
    }
}

pub(super) struct Builder<'a> {
    pub text: &'a str,
    outline: Outline,
}

impl<'a> Builder<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, outline: Outline::default() }
    }

    /// Adds a block, in any order. Whitespace at its end is ignored.
    pub fn block(&mut self, range: Range<usize>, is_firm: bool) {
        let end = range.start + self.text[range.clone()].trim_end().len();
        let rest = self.text[end..].trim_start_matches([' ', '\t']);
        let after = ["\r\n", "\n", "\r"].iter().find_map(|ending| rest.strip_prefix(ending));
        if range.start < end {
            let range = range.start..after.map_or(end, |after| self.text.len() - after.len());
            self.outline.blocks.push(Block { range, is_firm, parent: None, depth: 0 });
        }
    }

    /// Gives a title to a part of the text, in any order.
    pub fn heading(&mut self, range: Range<usize>, title: &str) {
        let title = title[..floor(title, MAX_TITLE)].to_owned();
        self.outline.headings.push(Heading { range, parent: None, title });
    }

    /// Adds a table, whose header stays with its first row. Calls must come in the text's order.
    pub fn table(&mut self, header: Range<usize>, end: usize) {
        self.tie(header.clone());
        self.outline.tables.push(Table { header, end });
    }

    /// Forbids a cut after the start of `range`, up to and at its end. Calls must come in the order of those ends.
    pub fn tie(&mut self, mut range: Range<usize>) {
        while let Some(last) = self.outline.ties.pop_if(|last| range.start <= last.end) {
            range = range.start.min(last.start)..range.end.max(last.end);
        }
        self.outline.ties.push(range);
    }

    /// Adds the sentences in `range`. The first starts at `first`, which may be earlier.
    pub fn sentences(&mut self, first: usize, range: Range<usize>) {
        for (index, sentence) in sentences(&self.text[range.clone()]).into_iter().enumerate() {
            let start = range.start + sentence.start;
            // With the indentation of its line, or the marks of a quotation.
            let before = self.text[..start].trim_end_matches([' ', '\t', '>']);
            let start = if before.ends_with(['\n', '\r']) { before.len() } else { start };
            self.block(if index == 0 { first } else { start }..range.start + sentence.end, false);
        }
    }

    /// Reads the text as prose.
    pub fn paragraphs(&mut self) {
        for paragraph in ranges::paragraphs(self.text) {
            let start = self.text[..paragraph.start].trim_end_matches([' ', '\t']).len();
            self.block(start..paragraph.end, false);
            self.sentences(start, paragraph);
        }
    }

    pub fn finish(self) -> Outline {
        let mut outline = self.outline;
        let mut all = std::mem::take(&mut outline.blocks);
        all.sort_by_key(|block| (block.range.start, std::cmp::Reverse(block.range.end), !block.is_firm));
        all.dedup_by_key(|block| block.range.clone());
        let mut open = Vec::<usize>::new();
        for mut block in all {
            while open.pop_if(|outer| outline.blocks[*outer].range.end <= block.range.start).is_some() {}
            (block.parent, block.depth) = (open.last().copied(), open.len());
            if open.len() < MAX_DEPTH {
                open.push(outline.blocks.len());
                outline.blocks.push(block);
            }
        }
        outline.headings = nested(outline.headings);
        outline
    }
}

/// The headings in order, each with its parent.
fn nested(mut all: Vec<Heading>) -> Vec<Heading> {
    all.sort_by_key(|heading| (heading.range.start, std::cmp::Reverse(heading.range.end)));
    let (mut headings, mut open) = (Vec::<Heading>::new(), Vec::<usize>::new());
    for heading in all {
        while open.pop_if(|outer| headings[*outer].range.end <= heading.range.start).is_some() {}
        if open.len() < MAX_DEPTH {
            headings.push(Heading { parent: open.last().copied(), ..heading });
            open.push(headings.len() - 1);
        }
    }
    headings
}
