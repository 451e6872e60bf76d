//! Encoding a long text a part at a time: to count it, to stop early, or to share it among threads.

use rayon::prelude::*;

use crate::engine::{Cut, Cuts};
use crate::spec::Part;
use crate::{EncodeOptions, Error, Tokenizer};

/// Bytes of text that one thread takes at a time. Less than this in all is not worth waking a thread for.
const SHARE: usize = 64 << 10;
/// A text from this length on is shared among threads.
const LONG: usize = 4 * SHARE;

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

    /// The ids of each text, worked out on rayon's current thread pool. A long text is shared among threads too.
    /// The result is the same at any thread count.
    pub fn encode_batch<S: AsRef<str> + Sync>(
        &self,
        texts: &[S],
        options: &EncodeOptions,
    ) -> Result<Vec<Vec<u32>>, Error> {
        let encode = |buffer: &mut Vec<u32>, (index, text): (usize, &S)| {
            let (text, mut long) = (text.as_ref(), Vec::new());
            buffer.clear();
            let ids = match text.len() < LONG {
                // Fresh memory costs more than a copy does, so each result takes just what it needs.
                true => self.encode_into(text, options, buffer).map(|()| buffer.clone()),
                false => self.encode_parallel_into(text, options, &mut long).map(|()| long),
            };
            ids.map_err(|error| Error::InBatch { index, error: Box::new(error) })
        };
        if texts.iter().map(|text| text.as_ref().len()).sum::<usize>() < SHARE {
            let mut buffer = Vec::new();
            return texts.iter().enumerate().map(|text| encode(&mut buffer, text)).collect();
        }
        // Collected in two steps, so that the error is always the first text's.
        texts.par_iter().enumerate().map_init(Vec::new, encode).collect::<Vec<_>>().into_iter().collect()
    }

    /// [`encode_into`](Self::encode_into), which shares a long text among the threads of rayon's current pool.
    pub fn encode_parallel_into(
        &self,
        text: &str,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
    ) -> Result<(), Error> {
        match text.len() < LONG {
            true => self.encode_into(text, options, ids),
            false => self.in_template(options, ids, |ids| self.encode_shared(text, options, ids)),
        }
    }

    fn encode_shared(&self, text: &str, options: &EncodeOptions, ids: &mut Vec<u32>) -> Result<(), Error> {
        let parts: Vec<TextPart<'_>> = self.parts(text, options, SHARE).collect();
        let encode = |(&part, buffer): (&TextPart<'_>, &mut Vec<u32>)| {
            buffer.clear();
            self.encode_part(part, options, buffer)
        };
        // In rounds, so that the parts' buffers are few and stay warm. One thread appends a round's ids while the
        // others start on the next.
        let size = parts.len().clamp(1, 16 * rayon::current_num_threads());
        let (mut buffers, mut ready, mut count) = (vec![Vec::new(); size], vec![Vec::new(); size], 0);
        for round in parts.chunks(size).chain([&[][..]]) {
            let (_, results) = rayon::join(
                || ready[..count].iter().for_each(|buffer| ids.extend_from_slice(buffer)),
                || round.par_iter().zip(&mut buffers).with_max_len(1).map(encode).collect::<Vec<_>>(),
            );
            results.into_iter().collect::<Result<(), _>>()?;
            (buffers, ready, count) = (ready, buffers, round.len());
        }
        Ok(())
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
