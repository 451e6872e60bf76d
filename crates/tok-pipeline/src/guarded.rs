//! The tokens of a text that is partly someone else's, for a caller that has it in one piece and not as [segments](Tokenizer::encode_segments).

use std::ops::Range;

use crate::engine::{Call, Trust};
use crate::output::Output;
use crate::{EncodeOptions, Encoding, Error, Tokenizer};

impl Tokenizer {
    /// The ids of `text`, of which no special token or [marker](EncodeOptions::markers) overlaps an `untrusted` range of
    /// bytes. They are the same each time, with no template and no sampling.
    ///
    /// # Errors
    /// As for [`encode`](Self::encode), and if the ranges are empty or out of order.
    pub fn encode_guarded(
        &self,
        text: &str,
        untrusted: &[Range<usize>],
        options: &EncodeOptions,
    ) -> Result<Vec<u32>, Error> {
        let trust = trust(untrusted, options)?;
        let call = Call { text, trust, markers: &self.markers(trust, options) };
        let mut out = Output { ids: Vec::with_capacity(text.len() / 3 + 8), ..Output::default() };
        self.pool.with(|scratch| self.inner.engine.encode::<false>(call, scratch, &mut out))?;
        Ok(out.ids)
    }

    /// [`encode_full`](Self::encode_full), with no special token or marker that overlaps an `untrusted` range of bytes.
    ///
    /// # Errors
    /// As for [`encode_guarded`](Self::encode_guarded).
    pub fn encode_guarded_full(
        &self,
        text: &str,
        untrusted: &[Range<usize>],
        options: &EncodeOptions,
    ) -> Result<Encoding, Error> {
        let mut encoding = Encoding::default();
        let expected = text.len() / 3 + 8;
        encoding.tokens.ids.reserve(expected);
        encoding.tokens.spans.reserve(expected);
        encoding.tokens.starts_piece.reserve(expected);
        self.lay_out(
            &self.spec().template.single,
            &[text],
            trust(untrusted, options)?,
            options,
            &mut encoding,
        )?;
        Ok(encoding)
    }
}

fn trust<'a>(untrusted: &'a [Range<usize>], options: &EncodeOptions) -> Result<Trust<'a>, Error> {
    if untrusted.iter().any(Range::is_empty) || !untrusted.is_sorted_by(|a, b| a.end <= b.start) {
        return Err(Error::Options("the untrusted ranges must be in order, and not empty".into()));
    }
    Ok(if options.trusted { Trust::Except(untrusted) } else { Trust::Nothing })
}
