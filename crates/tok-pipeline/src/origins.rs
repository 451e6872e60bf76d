//! Where each token of a text, or of a list of words, came from: what labelling tokens needs.

use crate::chars::CharIndex;
use crate::{EncodeOptions, Encoding, Error, Tokenizer};

/// One sequence to encode.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// A text, which the tokenizer splits into words.
    Text(&'a str),
    /// Words that are already split. Each is encoded on its own, as with transformers' `is_split_into_words`.
    Words(&'a [&'a str]),
}

impl Input<'_> {
    /// Appends the ids of this input alone, with no template, and if asked where each came from.
    ///
    /// # Errors
    /// As for [`Tokenizer::encode_into`], and for the origins of a text of 4 GiB or more. Part of a list of
    /// words may have been appended.
    pub fn encode_into(
        self,
        tokenizer: &Tokenizer,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
        origins: Option<&mut Vec<Origin>>,
    ) -> Result<(), Error> {
        tokenizer.encode_input(self, options, ids, origins, &mut Located::default())
    }

    pub(crate) fn texts(&self) -> &[&str] {
        match self {
            Self::Text(text) => std::slice::from_ref(text),
            Self::Words(words) => words,
        }
    }
}

/// Where a token came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// Its first character in the text, or in its word if the words were given.
    pub start: u32,
    /// The character after its last.
    pub end: u32,
    /// The index of its word.
    pub word: u32,
}

/// Working memory for offsets in characters.
#[derive(Default)]
pub(crate) struct Located {
    pub(crate) encoding: Encoding,
    chars: CharIndex,
}

impl Located {
    /// Encodes `text` with the template if the options have it.
    pub(crate) fn encode(
        &mut self,
        tokenizer: &Tokenizer,
        text: &str,
        options: &EncodeOptions,
    ) -> Result<(), Error> {
        self.index(text)?;
        tokenizer.encode_full_into(text, options, &mut self.encoding)
    }

    fn index(&mut self, text: &str) -> Result<(), Error> {
        if u32::try_from(text.len()).is_err() {
            return Err(Error::Options(format!(
                "offsets in arrays are for texts under 4 GiB, not {} bytes",
                text.len()
            )));
        }
        self.chars.read(text);
        Ok(())
    }

    /// Each token's start and end in characters.
    pub(crate) fn offsets(&self) -> impl ExactSizeIterator<Item = [u32; 2]> {
        self.encoding
            .offsets()
            .iter()
            .map(|span| [span.start, span.end].map(|at| self.chars.before(at) as u32))
    }
}

impl Tokenizer {
    pub(crate) fn encode_input(
        &self,
        input: Input<'_>,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
        origins: Option<&mut Vec<Origin>>,
        located: &mut Located,
    ) -> Result<(), Error> {
        let Some(origins) = origins else {
            return input.texts().iter().try_for_each(|text| self.encode_bare(text, options, ids));
        };
        let counts_words = u32::from(matches!(input, Input::Text(_)));
        for (text, index) in input.texts().iter().zip(0u32..) {
            located.index(text)?;
            self.encode_bare_full(text, options, &mut located.encoding)?;
            ids.extend_from_slice(located.encoding.ids());
            let mut started = 0;
            origins.extend(located.offsets().zip(&located.encoding.tokens.starts_piece).map(
                |([start, end], starts_word)| {
                    started += starts_word * counts_words;
                    Origin { start, end, word: index + started.saturating_sub(1) }
                },
            ));
        }
        Ok(())
    }
}
