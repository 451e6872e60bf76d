//! Many texts' ids in the layout that numpy takes over without a copy.

use pyo3::PyResult;
use tok::{EncodeOptions, Error, Tokenizer};

use crate::convert::Texts;
use crate::error::invalid;
use crate::work::Stop;

/// Bytes of text between two looks for Ctrl-C.
const SLAB: usize = 32 << 20;

pub struct Rows {
    pub ids: Vec<u32>,
    /// 0, and then where each text's ids end.
    pub boundaries: Vec<i64>,
}

pub fn encode(tokenizer: &Tokenizer, texts: &Texts, options: &EncodeOptions, stop: &Stop) -> PyResult<Rows> {
    let (mut ids, mut ends, mut rest) = (Vec::with_capacity(texts.size / 3), vec![0], &texts.texts[..]);
    while !rest.is_empty() {
        stop.check()?;
        let mut sizes =
            rest.iter().scan(0, |size, text| Some(std::mem::replace(size, *size + text.len() + 1)));
        let (slab, later) = rest.split_at(sizes.position(|before| before >= SLAB).unwrap_or(rest.len()));
        let done = ends.len() - 1;
        tokenizer.encode_batch_into(slab, options, &mut ids, &mut ends).map_err(|error| match error {
            Error::InBatch { index, error } => invalid(Error::InBatch { index: done + index, error }),
            error => invalid(error),
        })?;
        rest = later;
    }
    ids.shrink_to_fit();
    Ok(Rows { ids, boundaries: ends.into_iter().map(|end| end as i64).collect() })
}
