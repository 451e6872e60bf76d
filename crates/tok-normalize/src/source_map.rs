//! The way back from normalized text to its source: one list of edits for each stage that changed anything.

use std::ops::Range;

/// Maps ranges of a normalizer's output to ranges of its input.
///
/// [`Normalizer::normalize_mapped_into`](crate::Normalizer::normalize_mapped_into) fills it, and reuses its
/// memory.
///
/// ```
/// let (text, map) = tok_normalize::Normalizer::replace("&", "and").normalize_mapped("R&D")?;
/// assert_eq!((&text[1..4], map.to_source(1..4)), ("and", 1..2));
/// # Ok::<(), tok_normalize::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// Kept to widen ranges to whole characters.
    source: String,
    /// The edits of every stage, in order. Text between two edits of a stage was copied.
    edits: Vec<Edit>,
    /// Where each finished stage's edits end.
    stage_ends: Vec<usize>,
}

/// Every byte of `output` came from all of `source`. Within a stage, no bound ever decreases.
#[derive(Clone, Debug)]
struct Edit {
    source: Range<usize>,
    output: Range<usize>,
}

impl SourceMap {
    /// The bytes of the source that went into these bytes of the output.
    ///
    /// The result lies on character boundaries, even if `range` doesn't. Text that was deleted at either edge
    /// is left out. A later start never gives an earlier one, and an empty range gives an empty one.
    pub fn to_source(&self, mut range: Range<usize>) -> Range<usize> {
        for (stage, &end) in self.stage_ends.iter().enumerate().rev() {
            let edits = &self.edits[stage.checked_sub(1).map_or(0, |before| self.stage_ends[before])..end];
            let start = source_start(edits, range.start);
            range = start..if range.is_empty() { start } else { source_end(edits, range.end) };
        }
        let mut start = range.start.min(self.source.len());
        while !self.source.is_char_boundary(start) {
            start -= 1;
        }
        let mut end = if range.is_empty() { start } else { range.end.min(self.source.len()) };
        while !self.source.is_char_boundary(end) {
            end += 1;
        }
        start..end
    }

    /// Makes this the map of a normalizer that leaves `source` alone.
    pub(crate) fn reset(&mut self, source: &str) {
        source.clone_into(&mut self.source);
        self.edits.clear();
        self.stage_ends.clear();
    }

    fn stage_start(&self) -> usize {
        self.stage_ends.last().copied().unwrap_or(0)
    }
}

fn source_start(edits: &[Edit], start: usize) -> usize {
    match edits[..edits.partition_point(|edit| edit.output.start <= start)].last() {
        Some(edit) if start < edit.output.end => edit.source.start,
        Some(edit) => edit.source.end.saturating_add(start - edit.output.end),
        None => start,
    }
}

fn source_end(edits: &[Edit], end: usize) -> usize {
    match edits[..edits.partition_point(|edit| edit.output.start < end)].last() {
        Some(edit) => edit.source.end.saturating_add(end.saturating_sub(edit.output.end)),
        None => end,
    }
}

/// Hears of a stage's edits. `()` ignores them, so that text without offsets pays nothing.
pub(crate) trait Recorder {
    /// `source` became `output`.
    fn edit(&mut self, _source: Range<usize>, _output: Range<usize>) {}

    /// The output was cut to `len` bytes, and then got `added` more that have no source.
    fn replace_tail(&mut self, _len: usize, _added: usize) {}

    /// Forgets the edits of the stage under way.
    fn discard_stage(&mut self) {}

    /// Later edits are to this stage's output.
    fn finish_stage(&mut self) {}
}

impl Recorder for () {}

impl Recorder for SourceMap {
    #[inline]
    fn edit(&mut self, source: Range<usize>, output: Range<usize>) {
        self.edits.push(Edit { source, output });
    }

    fn replace_tail(&mut self, len: usize, added: usize) {
        let first = self.stage_start();
        let stage = &self.edits[first..];
        let position = if len == 0 { source_start(stage, 0) } else { source_end(stage, len) };
        let kept = stage.partition_point(|edit| edit.output.start < len);
        self.edits.truncate(first + kept);
        self.edit(position..position, len..len + added);
    }

    fn discard_stage(&mut self) {
        self.edits.truncate(self.stage_start());
    }

    fn finish_stage(&mut self) {
        if self.edits.len() > self.stage_start() {
            self.stage_ends.push(self.edits.len());
        }
    }
}
