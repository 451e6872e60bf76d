//! Keeps the ids of a growing text up to date, by encoding only its end again.

use crate::sections::Section;
use crate::{EncodeOptions, Error, Tokenizer};

/// The ids of a text that grows at its end, such as a conversation. They are always those of encoding all of it,
/// without the template.
///
/// Each [`push`](Self::push) encodes from the last place where the pipeline lets text be cut, which is usually the
/// last word. With no such place it encodes everything again.
#[derive(Clone, Debug)]
pub struct Appender {
    tokenizer: Tokenizer,
    options: EncodeOptions,
    ids: Vec<u32>,
    /// How many ids are from before the last cut.
    settled: usize,
    /// The text after that cut, behind `context` bytes from before it.
    tail: String,
    context: usize,
}

impl Tokenizer {
    /// An [`Appender`] with no text yet.
    pub fn appender(&self, options: &EncodeOptions) -> Appender {
        Appender {
            tokenizer: self.clone(),
            options: self.with_one_draw(options),
            ids: Vec::new(),
            settled: 0,
            tail: String::new(),
            context: 0,
        }
    }
}

impl Appender {
    /// Adds text, and returns how many of the earlier ids are unchanged. After an error nothing has changed.
    ///
    /// # Errors
    /// As for [`Tokenizer::encode_into`].
    pub fn push(&mut self, text: &str) -> Result<usize, Error> {
        let Self { tokenizer, options, .. } = self;
        let tail = [&self.tail, text].concat();
        let cut =
            tokenizer.cuts(options).and_then(|cuts| cuts.last(&tail)).filter(|cut| cut.at > self.context);

        let mut ids = Vec::new();
        let end = cut.map_or(tail.len(), |cut| cut.at);
        tokenizer.encode_section(Section { text: &tail[..end], context: self.context }, options, &mut ids)?;
        let (start, newly_settled) = cut.map_or((0, 0), |cut| (cut.context, ids.len()));
        if let Some(cut) = cut {
            tokenizer.encode_section(
                Section { text: &tail[start..], context: cut.at - start },
                options,
                &mut ids,
            )?;
            self.context = cut.at - start;
        }

        let unchanged = self.settled
            + self.ids[self.settled..].iter().zip(&ids).take_while(|(old, new)| old == new).count();
        self.ids.truncate(self.settled);
        self.ids.extend(ids);
        self.settled += newly_settled;
        self.tail = tail[start..].to_owned();
        Ok(unchanged)
    }

    /// The ids of all the text so far.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }
}
