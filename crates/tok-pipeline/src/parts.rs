//! Encoding a long text a part at a time: to count it, or to stop early.

use rayon::prelude::*;

use crate::engine::{Cut, Cuts};
use crate::spec::Part;
use crate::{EncodeOptions, Error, Tokenizer};

/// Bytes of text that one thread takes at a time. Less than this in all is not worth waking a thread for.
pub(crate) const SHARE: usize = 64 << 10;
/// A text from this length on is shared among threads.
pub(crate) const LONG: usize = 4 * SHARE;

/// A part of a text, after `context` bytes that are encoded with it and whose tokens are dropped.
#[derive(Clone, Copy)]
pub(crate) struct TextPart<'a> {
    pub(crate) text: &'a str,
    pub(crate) context: usize,
}

impl Tokenizer {
    /// The number of ids that `text` has. Wherever the pipeline lets text be cut, it holds only a small part's ids
    /// at a time, and shares a long text among the threads of rayon's current pool.
    pub fn count(&self, text: &str, options: &EncodeOptions) -> Result<usize, Error> {
        let count_part = |ids: &mut Vec<u32>, part: TextPart<'_>| {
            ids.clear();
            self.encode_part(part, options, ids).map(|()| ids.len())
        };
        let count = if text.len() < LONG {
            count_part(&mut Vec::with_capacity(text.len() / 3), TextPart { text, context: 0 })?
        } else {
            let parts: Vec<TextPart<'_>> = self.parts(text, options, SHARE).collect();
            parts
                .into_par_iter()
                .map_init(Vec::new, count_part)
                .collect::<Vec<_>>()
                .into_iter()
                .sum::<Result<usize, _>>()?
        };
        let (special, texts) = self.template_size(options);
        Ok(special + texts * count)
    }

    /// The ids of `text`, cut to at most `max` with the template's tokens counted and kept.
    /// Wherever the pipeline lets text be cut, it reads only about as much as it needs.
    pub fn encode_first(&self, text: &str, max: usize, options: &EncodeOptions) -> Result<Vec<u32>, Error> {
        let (special, texts) = self.template_size(options);
        let too_few = || {
            Error::Options(format!("the template alone has {special} tokens, more than the maximum of {max}"))
        };
        let room = max.checked_sub(special).ok_or_else(too_few)? / texts.max(1);
        let mut ids = Vec::new();
        self.in_template(options, &mut ids, |ids| {
            let end = ids.len().saturating_add(room);
            let mut parts = self.parts(text, options, room.saturating_add(16).min(SHARE));
            while let Some(part) = parts.next().filter(|_| ids.len() < end) {
                self.encode_part(part, options, ids)?;
            }
            ids.truncate(end);
            Ok(())
        })?;
        Ok(ids)
    }

    /// How many special tokens the template adds, and how many times it holds the text.
    pub(crate) fn template_size(&self, options: &EncodeOptions) -> (usize, usize) {
        let parts = &self.spec().template.single;
        let special = parts.iter().filter(|part| matches!(part, Part::Special { .. })).count();
        (if options.template { special } else { 0 }, parts.len() - special)
    }

    /// Where text can be cut for this call. A random draw depends on the whole text.
    pub(crate) fn cuts(&self, options: &EncodeOptions) -> Option<&Cuts> {
        self.inner.engine.cuts.as_ref().filter(|_| self.sampling(options).is_none())
    }

    /// Cuts `text` into parts of at least `len` bytes.
    pub(crate) fn parts<'a>(
        &'a self,
        text: &'a str,
        options: &EncodeOptions,
        len: usize,
    ) -> impl Iterator<Item = TextPart<'a>> + use<'a> {
        let (cuts, mut next) = (self.cuts(options), Some(Cut::default()));
        std::iter::from_fn(move || {
            let start = next?;
            next = cuts.and_then(|cuts| cuts.next(text, start.at + len));
            Some(TextPart {
                text: &text[start.context..next.map_or(text.len(), |cut| cut.at)],
                context: start.at - start.context,
            })
        })
    }

    /// Appends the ids of a part. After an error `ids` is as it was.
    pub(crate) fn encode_part(
        &self,
        part: TextPart<'_>,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
    ) -> Result<(), Error> {
        let first = ids.len();
        if part.context > 0 {
            self.encode_bare(&part.text[..part.context], options, ids)?;
        }
        let dropped = ids.drain(first..).len();
        self.encode_bare(part.text, options, ids)?;
        ids.drain(first..ids.len().min(first + dropped));
        Ok(())
    }
}
