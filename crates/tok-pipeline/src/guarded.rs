//! The ids of a text that is partly someone else's, without the offsets that [`Tokenizer::encode_segments`] works out.

use std::ops::Range;

use crate::engine::{Call, Trust};
use crate::output::Output;
use crate::{EncodeOptions, Error, Tokenizer};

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
        if untrusted.iter().any(Range::is_empty) || !untrusted.is_sorted_by(|a, b| a.end <= b.start) {
            return Err(Error::Options("the untrusted ranges must be in order, and not empty".into()));
        }
        let trust = if options.trusted { Trust::Except(untrusted) } else { Trust::Nothing };
        let call = Call { text, trust, markers: &self.markers(trust, options) };
        let mut out = Output { ids: Vec::with_capacity(text.len() / 3 + 8), ..Output::default() };
        self.pool.with(|scratch| self.inner.engine.encode::<false>(call, scratch, &mut out))?;
        Ok(out.ids)
    }
}
