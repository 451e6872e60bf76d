//! Text that is kept for later.

use crate::parts::TextPart;

/// Copies of parts of texts, in one buffer.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) text: String,
    /// Each part's end, and the length of its context.
    ends: Vec<(usize, usize)>,
}

impl Parts {
    pub(super) fn push(&mut self, part: TextPart<'_>) {
        if !part.text.is_empty() {
            self.text.push_str(part.text);
            self.ends.push((self.text.len(), part.context));
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = TextPart<'_>> {
        self.ends.iter().scan(0, |start, &(end, context)| {
            Some(TextPart { text: &self.text[std::mem::replace(start, end)..end], context })
        })
    }
}
