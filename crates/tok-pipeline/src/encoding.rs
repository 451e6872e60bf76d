//! Ids with their places in the text.

use std::ops::Range;

use crate::chars::CharIndex;
use crate::output::Output;

/// The tokens of a text or a pair, with what is known about each. It can be reused from call to call.
#[derive(Clone, Debug, Default)]
pub struct Encoding {
    pub(crate) tokens: Output,
    /// The template's parts as they were laid out.
    pub(crate) parts: Vec<Laid>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Laid {
    pub(crate) end: usize,
    pub(crate) type_id: u32,
    /// Which text the tokens are from, or `None` for the template's own.
    pub(crate) text: Option<usize>,
}

impl Encoding {
    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.tokens.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.tokens.ids.is_empty()
    }

    /// The ids.
    pub fn ids(&self) -> &[u32] {
        &self.tokens.ids
    }

    /// Each token's bytes in its own text, on character boundaries and with starts that never decrease.
    /// A token covers every character that went into it. The template's tokens get `0..0`.
    pub fn offsets(&self) -> &[Range<usize>] {
        &self.tokens.spans
    }

    /// The offsets counted in characters. `texts` is what was encoded: one text, or the two of a pair.
    pub fn char_offsets(&self, texts: &[&str]) -> Vec<Range<usize>> {
        let mut offsets = self.tokens.spans.clone();
        for (tokens, part) in self.laid() {
            let Some(text) = part.text.and_then(|which| texts.get(which)) else { continue };
            let mut convert = Self::chars_before(text);
            offsets[tokens].iter_mut().for_each(|span| *span = convert(span.start)..convert(span.end));
        }
        offsets
    }

    /// A function from a byte's position in `text` to the number of characters before it.
    ///
    /// ```
    /// let positions = [2, 3, 7, 0].map(tok_pipeline::Encoding::chars_before("é 🦀"));
    /// assert_eq!(positions, [1, 2, 3, 0]);
    /// ```
    pub fn chars_before(text: &str) -> impl FnMut(usize) -> usize + '_ {
        let mut index = CharIndex::default();
        index.read(text);
        move |position| index.before(position)
    }

    /// For each token, which word of its text it is from, counting the pieces that gave tokens.
    /// The template's tokens get `None`.
    pub fn word_indices(&self) -> Vec<Option<usize>> {
        let indices = self.laid().flat_map(|(tokens, part)| {
            self.tokens.starts_piece[tokens].iter().scan(0, move |words, &starts_word| {
                *words += starts_word as usize;
                Some(part.text.map(|_| words.saturating_sub(1)))
            })
        });
        indices.collect()
    }

    /// For each token, the type id that the template gives it.
    pub fn type_ids(&self) -> Vec<u32> {
        self.for_each_token(|part| part.type_id)
    }

    /// For each token, whether the template added it.
    pub fn special_tokens_mask(&self) -> Vec<bool> {
        self.for_each_token(|part| part.text.is_none())
    }

    /// For each token, 0 if it is from the first text and 1 if from the second. The template's tokens get `None`.
    pub fn text_indices(&self) -> Vec<Option<usize>> {
        self.for_each_token(|part| part.text)
    }

    fn for_each_token<T: Clone>(&self, value: impl Fn(Laid) -> T) -> Vec<T> {
        self.laid().flat_map(|(tokens, part)| std::iter::repeat_n(value(part), tokens.len())).collect()
    }

    pub(crate) fn laid(&self) -> impl Iterator<Item = (Range<usize>, Laid)> + '_ {
        self.parts.iter().scan(0, |start, &part| Some((std::mem::replace(start, part.end)..part.end, part)))
    }
}
