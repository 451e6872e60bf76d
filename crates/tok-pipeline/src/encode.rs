//! Encoding a text or a pair on the calling thread: the template, and the trimming of offsets.

use std::ops::Range;

use tok_models::Sampler;

use crate::encoding::Laid;
use crate::engine::{Call, Trust};
use crate::output::Output;
use crate::spec::{Model, Part};
use crate::{EncodeOptions, Encoding, Error, Sampling, Tokenizer};

/// A stretch of a text that is put together from trusted and untrusted parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    /// The caller's own text, in which special tokens match.
    Trusted(&'a str),
    /// Someone else's text. No special token or [marker](EncodeOptions::markers) matches in it, even in part.
    Untrusted(&'a str),
}

impl EncodeOptions {
    pub(crate) fn trust(&self) -> Trust<'static> {
        if self.trusted { Trust::All } else { Trust::Nothing }
    }
}

impl Tokenizer {
    /// The ids of `text`, with the template's special tokens.
    ///
    /// # Errors
    /// If some of the text has no token and the model has no unknown token, a pattern that has no automaton reaches the
    /// backtracking engine's limits, or a user's own stage fails.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mut ids = Vec::with_capacity(text.len() / 3 + 8);
        self.encode_into(text, &EncodeOptions::new(), &mut ids)?;
        Ok(ids)
    }

    /// Appends the ids of `text` to `ids`. After an error `ids` is as it was.
    ///
    /// # Errors
    /// As for [`encode`](Self::encode), and if the options ask for sampling with an `alpha` out of range.
    pub fn encode_into(&self, text: &str, options: &EncodeOptions, ids: &mut Vec<u32>) -> Result<(), Error> {
        self.in_template(options, ids, |ids| self.encode_bare(text, options, ids))
    }

    /// The tokens of `text` with their offsets, word indices and masks.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into).
    pub fn encode_full(&self, text: &str, options: &EncodeOptions) -> Result<Encoding, Error> {
        let mut encoding = Encoding::default();
        self.encode_full_into(text, options, &mut encoding)?;
        Ok(encoding)
    }

    /// [`encode_full`](Self::encode_full), into the memory of an earlier result, which it replaces.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into).
    pub fn encode_full_into(
        &self,
        text: &str,
        options: &EncodeOptions,
        encoding: &mut Encoding,
    ) -> Result<(), Error> {
        self.lay_out(&self.spec().template.single, &[text], options.trust(), options, encoding)
    }

    /// The tokens of two texts in the template for pairs. Each token's offsets are into its own text.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into).
    pub fn encode_pair(&self, first: &str, second: &str, options: &EncodeOptions) -> Result<Encoding, Error> {
        let mut encoding = Encoding::default();
        self.lay_out(&self.spec().template.pair, &[first, second], options.trust(), options, &mut encoding)?;
        Ok(encoding)
    }

    /// Encodes the text that `segments` make together, with no control token from an untrusted one. Offsets are
    /// into the joined text.
    ///
    /// Also returns each token's segment: the one that holds its last character, so that a word keeps the space
    /// before it. The template's tokens get `None`.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into).
    pub fn encode_segments(
        &self,
        segments: &[Segment<'_>],
        options: &EncodeOptions,
    ) -> Result<(Encoding, Vec<Option<usize>>), Error> {
        let (mut text, mut ends, mut untrusted) = (String::new(), Vec::new(), Vec::new());
        for segment in segments {
            let (Segment::Trusted(part) | Segment::Untrusted(part)) = segment;
            if matches!(segment, Segment::Untrusted(_)) && !part.is_empty() {
                untrusted.push(text.len()..text.len() + part.len());
            }
            text.push_str(part);
            ends.push(text.len());
        }
        let trust = if options.trusted { Trust::Except(&untrusted) } else { Trust::Nothing };
        let mut encoding = Encoding::default();
        self.lay_out(&self.spec().template.single, &[&text], trust, options, &mut encoding)?;

        let segment_of = |(at, span): (usize, &Range<usize>)| {
            // An added token belongs where its own text is, whatever whitespace it took after that.
            let takes_space =
                self.inner.engine.added.get(encoding.ids()[at]).is_some_and(|token| token.rstrip);
            let end = if takes_space {
                text[..span.end].trim_end().len().max(span.start + 1)
            } else {
                span.end.max(1)
            };
            ends.partition_point(|&segment_end| segment_end < end).min(ends.len().saturating_sub(1))
        };
        let found = encoding.offsets().iter().enumerate().map(segment_of);
        let indices =
            found.zip(encoding.text_indices()).map(|(segment, text)| text.map(|_| segment)).collect();
        Ok((encoding, indices))
    }

    /// Appends the template for one text, with `body` called to append that text's ids.
    #[inline]
    pub(crate) fn in_template(
        &self,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
        mut body: impl FnMut(&mut Vec<u32>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let first = ids.len();
        for part in &self.spec().template.single {
            match *part {
                Part::Special { id, .. } => ids.extend(options.template.then_some(id)),
                _ => body(ids).inspect_err(|_| ids.truncate(first))?,
            }
        }
        Ok(())
    }

    /// Appends the ids of `text` alone.
    #[inline]
    pub(crate) fn encode_bare(
        &self,
        text: &str,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
    ) -> Result<(), Error> {
        let mut out = Output { ids: std::mem::take(ids), ..Output::default() };
        let result = self.run::<false>(text, options.trust(), options, &mut out);
        *ids = out.ids;
        result
    }

    /// The tokens of `text` alone, with their offsets.
    pub(crate) fn encode_bare_full(
        &self,
        text: &str,
        options: &EncodeOptions,
        encoding: &mut Encoding,
    ) -> Result<(), Error> {
        self.lay_out(&[Part::First { type_id: 0 }], &[text], options.trust(), options, encoding)
    }

    /// The sampling that the call or the file asks for.
    #[inline]
    pub(crate) fn sampling(&self, options: &EncodeOptions) -> Option<Sampling> {
        options.sampling.or_else(|| match self.spec().model {
            Model::Bpe { dropout, .. } if dropout != 0.0 => Some(Sampling::unseeded(dropout)),
            _ => None,
        })
    }

    /// The options with one draw of a stored dropout, for work that encodes the same text more than once.
    pub(crate) fn with_one_draw(&self, options: &EncodeOptions) -> EncodeOptions {
        EncodeOptions { sampling: self.sampling(options), ..options.clone() }
    }

    #[inline]
    fn run<const SPANS: bool>(
        &self,
        text: &str,
        trust: Trust<'_>,
        options: &EncodeOptions,
        out: &mut Output,
    ) -> Result<(), Error> {
        let engine = &self.inner.engine;
        let call = Call { text, trust, markers: &self.markers(trust, options) };
        let Some(Sampling { seed, alpha, nbest }) = self.sampling(options) else {
            return self.pool.with(|scratch| engine.encode::<SPANS>(call, scratch, out));
        };
        let mut sampler = Sampler::new(seed, alpha)?;
        sampler.stir(text.as_bytes());
        let sampler = if let Some(n) = nbest { sampler.among_best(n) } else { sampler };
        self.pool.with(|scratch| engine.sample::<SPANS>(call, sampler, scratch, out))
    }

    pub(crate) fn lay_out(
        &self,
        parts: &[Part],
        texts: &[&str],
        trust: Trust<'_>,
        options: &EncodeOptions,
        encoding: &mut Encoding,
    ) -> Result<(), Error> {
        let Encoding { tokens, parts: laid } = encoding;
        tokens.truncate(0);
        laid.clear();
        for &part in parts {
            let (text, type_id) = match part {
                Part::First { type_id } => (Some(0), type_id),
                Part::Second { type_id } => (Some(1), type_id),
                Part::Special { .. } if !options.template => continue,
                Part::Special { id, type_id } => {
                    tokens.ids.push(id);
                    tokens.spans.push(0..0);
                    tokens.starts_piece.push(0);
                    (None, type_id)
                }
            };
            if let Some(text) = text.map(|which| texts[which]) {
                let first = tokens.ids.len();
                self.run::<true>(text, trust, options, tokens)?;
                for &trim in &self.spec().template.trim_offsets {
                    self.trim_offsets(trim, text, &tokens.ids[first..], &mut tokens.spans[first..]);
                }
            }
            laid.push(Laid { end: tokens.ids.len(), type_id, text });
        }
        Ok(())
    }
}
