//! The outline of source code in any language. A block is a line with what its brackets enclose, the deeper lines
//! after it, and what closes it.

mod heads;
mod lines;
mod quotes;

use std::ops::Range;

use self::lines::Line;
use super::outline::Builder;

/// A block that may still go on.
struct Open {
    /// Its own first line.
    head: Range<usize>,
    /// Where the decorators before that start, and where the comments before those do.
    decorated: usize,
    commented: usize,
    indent: usize,
    /// How many brackets are open around it. Indentation is compared only among lines that have as many.
    depth: usize,
    /// Whether one of its own lines opens a brace.
    is_braced: bool,
}

struct Reader<'a, 'b> {
    out: &'b mut Builder<'a>,
    open: Vec<Open>,
    /// The end of the last line of code.
    code_end: usize,
}

impl Reader<'_, '_> {
    /// Ends the innermost blocks while `is_over` says so, and gives the last of them.
    fn close_while(&mut self, is_over: impl Fn(&Open) -> bool) -> Option<Open> {
        let mut last = None;
        while let Some(block) = self.open.pop_if(|block| is_over(block)) {
            self.out.block(block.head.start..self.code_end, true);
            if block.decorated < block.head.start {
                self.out.block(block.decorated..self.code_end, true);
            }
            if self.code_end > block.head.end
                && let Some(title) = heads::definition(content(self.out.text, &block.head), block.is_braced)
            {
                self.out.heading(block.commented..self.code_end, title);
            }
            last = Some(block);
        }
        last
    }

    /// `depth` counts the brackets that are open all through the line. `commented` is the start of its comments.
    fn read_code(&mut self, line: &Line, depth: usize, commented: usize) {
        let (text, start, indent) = (self.out.text, line.range.start, line.indent);
        let (code, is_closing) = (content(text, &line.range), line.closes > 0);
        let goes_on = is_closing || heads::goes_on(&text[..self.code_end], code);
        let before = self.close_while(|block| {
            let is_no_deeper = indent < block.indent || indent == block.indent && !goes_on;
            block.depth > depth || block.depth == depth && !is_closing && is_no_deeper
        });
        self.out.block(line.range.clone(), true);

        let is_level = |block: &Open| block.depth == depth && block.indent == indent;
        if let Some(block) = self.open.last_mut().filter(|block| is_closing || is_level(block)) {
            block.is_braced |= line.opens_brace && block.depth == depth;
            return;
        }
        let (head, is_braced) = (line.range.clone(), line.opens_brace);
        let mut block = Open { head, decorated: start, commented, indent, depth, is_braced };
        if let Some(before) = before {
            let earlier = content(text, &(before.head.start..self.code_end));
            let is_next_line = matches!(&text[self.code_end..start], "\n" | "\r\n" | "\r");
            let introduces =
                heads::is_decorator(earlier) || is_next_line && heads::starts_signature(earlier, code);
            if is_level(&before) && introduces {
                self.out.tie(before.head.start..start);
                (block.decorated, block.commented) = (before.decorated, before.commented);
            }
        } else if let Some(outer) = self.open.last_mut() {
            // As after `throws` on a line of its own.
            outer.is_braced |= is_braced && outer.depth == depth && code.starts_with("throws ");
            if outer.head.end == self.code_end {
                // A block's first line stays with the line that opens it.
                self.out.tie(outer.head.start..start);
            }
        }
        self.open.push(block);
    }
}

fn content<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    text[range.clone()].trim_start_matches('\u{FEFF}').trim()
}

pub(super) fn read(out: &mut Builder<'_>) {
    let (text, mut reader) = (out.text, Reader { out, open: Vec::new(), code_end: 0 });
    // The comments right before this line start here.
    let (mut comments, mut depth) = (None::<usize>, 0);
    for line in lines::read(text) {
        let (code, start) = (content(text, &line.range), line.range.start);
        let commented = comments.take().unwrap_or(start);
        if code.is_empty() {
            continue;
        }
        if commented < start {
            reader.out.tie(commented..start);
        }
        // A comment's indentation says nothing: it may be commented-out code.
        if heads::is_comment(code) && line.opens + line.closes == 0 {
            reader.out.block(line.range, true);
            comments = Some(commented);
            continue;
        }
        depth -= line.closes;
        reader.read_code(&line, depth, commented);
        depth += line.opens;
        reader.code_end = line.range.end;
    }
    reader.close_while(|_| true);
}
