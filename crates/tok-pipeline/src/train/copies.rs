//! Text that is kept for later.

use crate::sections::Section;

/// Copies of sections of texts, in one buffer.
#[derive(Default)]
pub(super) struct Sections {
    pub(super) text: String,
    /// Each section's end, and the length of its context.
    ends: Vec<(usize, usize)>,
}

impl Sections {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::new() }
    }

    #[inline]
    pub(super) fn push(&mut self, section: Section<'_>) {
        if !section.text.is_empty() {
            self.text.push_str(section.text);
            self.ends.push((self.text.len(), section.context));
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Section<'_>> {
        self.ends.iter().scan(0, |start, &(end, context)| {
            Some(Section { text: &self.text[std::mem::replace(start, end)..end], context })
        })
    }
}
