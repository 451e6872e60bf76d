//! Encoding a long text a section at a time: to count it, or to stop early.

use rayon::prelude::*;

use crate::engine::{Cut, Cuts};
use crate::spec::Part;
use crate::{EncodeOptions, Encoding, Error, Tokenizer};

/// Bytes of text that one thread takes at a time. Less than this in all is not worth waking a thread for.
pub(crate) const SHARE: usize = 64 << 10;
/// A text from this length on is shared among threads.
pub(crate) const LONG: usize = 4 * SHARE;

/// A section of a text, after `context` bytes that are encoded with it and whose tokens are dropped.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub(crate) text: &'a str,
    pub(crate) context: usize,
}

/// The length of the sections in which to look for the first `room` tokens. A cut costs about what a line does to encode.
fn stride_for(room: usize) -> usize {
    room.saturating_add(128).min(SHARE)
}

impl Tokenizer {
    /// The number of ids that `text` has. Wherever the pipeline lets text be cut, it holds only a small section's ids
    /// at a time, and shares a long text among the threads of rayon's current pool.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into).
    pub fn count(&self, text: &str, options: &EncodeOptions) -> Result<usize, Error> {
        self.count_with(text, options, &mut Vec::with_capacity(text.len().min(LONG) / 3))
    }

    /// [`count`](Self::count), with `ids` as working memory.
    pub(crate) fn count_with(
        &self,
        text: &str,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
    ) -> Result<usize, Error> {
        let count_section = |ids: &mut Vec<u32>, section: Section<'_>| {
            ids.clear();
            self.encode_section(section, options, ids).map(|()| ids.len())
        };
        let count = if text.len() < LONG {
            count_section(ids, Section { text, context: 0 })?
        } else {
            let sections: Vec<Section<'_>> = self.sections(text, options, SHARE).collect();
            sections
                .into_par_iter()
                .map_init(Vec::new, count_section)
                .collect::<Vec<_>>()
                .into_iter()
                .sum::<Result<usize, _>>()?
        };
        let (special, texts) = self.template_size(options);
        Ok(special + texts * count)
    }

    /// The ids of `text`, cut to at most `max` with the template's tokens counted and kept.
    /// Wherever the pipeline lets text be cut, it reads only about as much as it needs.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into), and if the template alone has more than `max` tokens.
    pub fn encode_first(&self, text: &str, max: usize, options: &EncodeOptions) -> Result<Vec<u32>, Error> {
        let room = self.room(max, options)?;
        let mut ids = Vec::new();
        self.in_template(options, &mut ids, |ids| {
            let end = ids.len().saturating_add(room);
            let mut sections = self.sections(text, options, stride_for(room));
            while let Some(section) = sections.next().filter(|_| ids.len() < end) {
                self.encode_section(section, options, ids)?;
            }
            ids.truncate(end);
            Ok(())
        })?;
        Ok(ids)
    }

    /// The start of `text` that has at most `max` ids when it is encoded on its own, the template's included. It ends
    /// where one of the whole text's tokens does, and never inside a character. Like
    /// [`encode_first`](Self::encode_first), it reads only about as much as it needs.
    ///
    /// # Errors
    /// As for `encode_first`.
    pub fn truncate<'a>(&self, text: &'a str, max: usize, options: &EncodeOptions) -> Result<&'a str, Error> {
        let options = &self.with_one_draw(options);
        let room = self.room(max, options)?;
        let Some(head) = self.head_over(text, room, options)? else { return Ok(text) };
        let mut encoding = Encoding::default();
        self.encode_bare_full(head, options, &mut encoding)?;
        for neighbours in encoding.offsets().windows(2).take(room).rev() {
            // A character that two tokens share lies in both spans, and goes with the one that is dropped.
            let start = &text[..neighbours[0].end.min(neighbours[1].start)];
            // The end of a text may be tokenized otherwise than the same characters in its middle.
            if self.count(start, options)? <= max {
                return Ok(start);
            }
        }
        Ok(&text[..0])
    }

    /// The first sections of `text` that together have more than `room` tokens, unless all of it has no more.
    fn head_over<'a>(
        &self,
        text: &'a str,
        room: usize,
        options: &EncodeOptions,
    ) -> Result<Option<&'a str>, Error> {
        let (mut ids, mut end) = (Vec::new(), 0);
        for section in self.sections(text, options, stride_for(room)) {
            self.encode_section(section, options, &mut ids)?;
            end += section.text.len() - section.context;
            if ids.len() > room {
                return Ok(Some(&text[..end]));
            }
        }
        Ok(None)
    }

    /// How many of a text's tokens fit in `max` beside the template's.
    fn room(&self, max: usize, options: &EncodeOptions) -> Result<usize, Error> {
        let (special, texts) = self.template_size(options);
        let too_few = || {
            Error::Options(format!("the template alone has {special} tokens, more than the maximum of {max}"))
        };
        Ok(max.checked_sub(special).ok_or_else(too_few)? / texts.max(1))
    }

    /// How many special tokens the template adds, and how many times it holds the text.
    pub(crate) fn template_size(&self, options: &EncodeOptions) -> (usize, usize) {
        let items = &self.spec().template.single;
        let special = items.iter().filter(|item| matches!(item, Part::Special { .. })).count();
        (if options.template { special } else { 0 }, items.len() - special)
    }

    /// Where text can be cut for this call. A random draw depends on the whole text.
    pub(crate) fn cuts(&self, options: &EncodeOptions) -> Option<&Cuts> {
        self.inner.engine.cuts.as_ref().filter(|_| self.sampling(options).is_none())
    }

    /// Cuts `text` into sections of at least `len` bytes.
    pub(crate) fn sections<'a>(
        &'a self,
        text: &'a str,
        options: &EncodeOptions,
        len: usize,
    ) -> impl Iterator<Item = Section<'a>> + use<'a> {
        let (cuts, mut next) = (self.cuts(options), Some(Cut::default()));
        std::iter::from_fn(move || {
            let start = next?;
            next = cuts.and_then(|cuts| cuts.next(text, start.at + len));
            Some(Section {
                text: &text[start.context..next.map_or(text.len(), |cut| cut.at)],
                context: start.at - start.context,
            })
        })
    }

    /// Appends the ids of a section. After an error `ids` is as it was.
    pub(crate) fn encode_section(
        &self,
        section: Section<'_>,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
    ) -> Result<(), Error> {
        let first = ids.len();
        if section.context > 0 {
            self.encode_bare(&section.text[..section.context], options, ids)?;
        }
        let dropped = ids.drain(first..).len();
        self.encode_bare(section.text, options, ids)?;
        ids.drain(first..ids.len().min(first + dropped));
        Ok(())
    }
}
