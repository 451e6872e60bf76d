//! What a template wrote, and where each byte of it came from.

use std::ops::Range;

use crate::text::{Buffer, Provenance};

/// One pass through a loop's body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pass {
    /// The number of the pass that it ran inside, or 0.
    pub parent: u32,
    /// The message that the loop was at, if the item was a message. The source of the item's `role` tells which.
    pub message: Option<u32>,
}

/// The output of a template.
#[derive(Debug)]
pub struct Rendering {
    pub(crate) text: Buffer,
    pub(crate) passes: Vec<Pass>,
}

impl Rendering {
    /// The text.
    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, without a copy.
    pub fn into_text(self) -> String {
        self.text.into_string()
    }

    /// Each run of bytes that have the same provenance, in order. Together they cover the text.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Provenance)> {
        self.text.runs()
    }

    /// The passes through loops, by their number. The first stands for all that is outside any loop.
    #[inline]
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// Keeps at most `length` bytes of the text, and no part of a character.
    pub fn truncate(&mut self, length: usize) {
        let end = (0..=length.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at));
        self.text.truncate(end.unwrap_or(0));
    }
}
