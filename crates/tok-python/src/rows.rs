//! Many texts' ids in the layout that numpy takes over without a copy.

use std::ops::Range;

use pyo3::PyResult;
use rayon::prelude::*;
use tok::{EncodeOptions, Error, Tokenizer};

use crate::convert::{Text, Texts};
use crate::error::invalid;
use crate::work::Stop;

/// Bytes of text that one thread takes at a time.
const SHARE: usize = 32 << 10;
/// The shares in a round, for each thread.
const ROUND: usize = 32;

#[derive(Default)]
pub struct Rows {
    pub ids: Vec<u32>,
    /// Where each text's ids end. The whole result has a 0 before those.
    pub boundaries: Vec<i64>,
}

/// Works in rounds, whose buffers stay in the cache. While one is encoded, the last joins the result.
pub fn encode(tokenizer: &Tokenizer, texts: &Texts, options: &EncodeOptions, stop: &Stop) -> PyResult<Rows> {
    let fill = |rows: &mut Rows, share: &Range<usize>| {
        for index in share.clone() {
            let outcome = tokenizer.encode_parallel_into(&texts.texts[index], options, &mut rows.ids);
            outcome.map_err(|error| invalid(Error::InBatch { index, error: error.into() }))?;
            rows.boundaries.push(rows.ids.len() as i64);
        }
        PyResult::Ok(())
    };
    let (mut all, shares) = (Rows { ids: Vec::new(), boundaries: vec![0] }, shares(&texts.texts));
    all.ids.reserve(texts.size / 3);
    if let [] | [_] = &shares[..] {
        shares.iter().try_for_each(|share| fill(&mut all, share))?;
    } else {
        let (mut done, mut next) = (Vec::new(), Vec::new());
        for round in shares.chunks(ROUND * rayon::current_num_threads()) {
            stop.check()?;
            next.resize_with(round.len(), Rows::default);
            let pairs = next.par_iter_mut().zip(round).with_max_len(1);
            let work = || pairs.map(|(rows, share)| fill(rows, share)).collect::<Vec<_>>();
            // Collected in two steps, so that the error is always the first text's.
            rayon::join(|| all.take(&mut done), work).1.into_iter().collect::<PyResult<()>>()?;
            std::mem::swap(&mut done, &mut next);
        }
        all.take(&mut done);
    }
    all.ids.shrink_to_fit();
    Ok(all)
}

impl Rows {
    fn take(&mut self, others: &mut [Self]) {
        for other in others {
            self.boundaries.extend(other.boundaries.drain(..).map(|end| self.ids.len() as i64 + end));
            self.ids.append(&mut other.ids);
        }
    }
}

fn shares(texts: &[Text]) -> Vec<Range<usize>> {
    let (mut shares, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (end, text) in (1..).zip(texts) {
        bytes += text.len() + 1;
        if bytes >= SHARE || end == texts.len() {
            shares.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    shares
}
