//! Encoding on the threads of rayon's current pool. The result is the same at any thread count.

use std::ops::Range;

use rayon::prelude::*;

use crate::concatenate::concatenate;
use crate::origins::Located;
use crate::sections::{LONG, SHARE, Section};
use crate::{EncodeOptions, Error, Tokenizer};

/// How many shares a round has for each thread.
const ROUND: usize = 16;

/// Some ids, where each text ends among them, and their offsets if those are wanted.
#[derive(Default)]
struct Flat {
    ids: Vec<u32>,
    ends: Vec<usize>,
    offsets: Vec<[u32; 2]>,
    located: Located,
}

impl Tokenizer {
    /// The ids of each text, worked out on rayon's current thread pool. A long text is shared among threads too.
    /// The result is the same at any thread count.
    ///
    /// # Errors
    /// [`Error::InBatch`], for the first text on which [`encode_into`](Self::encode_into) would fail.
    pub fn encode_batch<S: AsRef<str> + Sync>(
        &self,
        texts: &[S],
        options: &EncodeOptions,
    ) -> Result<Vec<Vec<u32>>, Error> {
        let encode = |share: &Range<usize>| {
            let (mut ids, mut ends) = (Vec::new(), Vec::new());
            self.encode_in_turn(texts, share, options, &mut ids, &mut ends)?;
            // Fresh memory costs more than a copy does, so each result takes just what it needs.
            let rows =
                ends.iter().scan(0, |start, &end| Some(ids[std::mem::replace(start, end)..end].to_vec()));
            Ok(if share.len() == 1 { vec![ids] } else { rows.collect() })
        };
        Ok(map_shares(&shares(texts), encode)?.into_iter().flatten().collect())
    }

    /// [`encode_batch`](Self::encode_batch) into one buffer, which is quicker. It appends the ids of all the texts to
    /// `ids`, and to `ends` the length of `ids` after each text. After an error both are as they were.
    ///
    /// # Errors
    /// As for `encode_batch`.
    pub fn encode_batch_into<S: AsRef<str> + Sync>(
        &self,
        texts: &[S],
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
        ends: &mut Vec<usize>,
    ) -> Result<(), Error> {
        let (first_id, first_end) = (ids.len(), ends.len());
        let result = match &shares(texts)[..] {
            [] => Ok(()),
            [share] => self.encode_in_turn(texts, share, options, ids, ends),
            shares => in_rounds(
                shares,
                |share, Flat { ids, ends, .. }| self.encode_in_turn(texts, share, options, ids, ends),
                |round| append_ids(round, ids, ends),
            ),
        };
        result.inspect_err(|_| {
            ids.truncate(first_id);
            ends.truncate(first_end);
        })
    }

    /// [`encode_batch_into`](Self::encode_batch_into), which also appends to `offsets` each token's start and end in
    /// the characters of its own text. One text is not shared among threads.
    ///
    /// # Errors
    /// As for `encode_batch`, and for a text of 4 GiB or more. The buffers may then hold some earlier texts' tokens.
    pub fn encode_batch_offsets_into<S: AsRef<str> + Sync>(
        &self,
        texts: &[S],
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
        ends: &mut Vec<usize>,
        offsets: &mut Vec<[u32; 2]>,
    ) -> Result<(), Error> {
        let encode = |share: &Range<usize>, Flat { ids, ends, offsets, located }: &mut Flat| {
            share.clone().try_for_each(|index| {
                let encoded = located.encode(self, texts[index].as_ref(), options);
                encoded.map_err(|error| Error::InBatch { index, error: Box::new(error) })?;
                ids.extend_from_slice(located.encoding.ids());
                offsets.extend(located.offsets());
                ends.push(ids.len());
                Ok(())
            })
        };
        let mut append = |round: &[Flat]| {
            append_ids(round, ids, ends);
            concatenate(round, |flat| &flat.offsets, offsets);
        };
        match &shares(texts)[..] {
            [] => Ok(()),
            [share] => {
                let mut flat = Flat::default();
                encode(share, &mut flat).map(|()| append(&[flat]))
            }
            shares => in_rounds(shares, encode, append),
        }
    }

    /// The [`count`](Self::count) of each text, worked out on rayon's current thread pool.
    ///
    /// # Errors
    /// As for [`encode_batch`](Self::encode_batch).
    pub fn count_batch<S: AsRef<str> + Sync>(
        &self,
        texts: &[S],
        options: &EncodeOptions,
    ) -> Result<Vec<usize>, Error> {
        map_texts(texts, |text, ids| self.count_with(text, options, ids))
    }

    /// What [`truncate`](Self::truncate) keeps of each text, worked out on rayon's current thread pool.
    ///
    /// # Errors
    /// [`Error::InBatch`], for the first text on which `truncate` would fail.
    pub fn truncate_batch<'a, S: AsRef<str> + Sync>(
        &self,
        texts: &'a [S],
        max: usize,
        options: &EncodeOptions,
    ) -> Result<Vec<&'a str>, Error> {
        map_texts(texts, |text, _| self.truncate(text, max, options))
    }

    /// [`encode_into`](Self::encode_into), which shares a long text among the threads of rayon's current pool.
    ///
    /// # Errors
    /// As for `encode_into`.
    pub fn encode_parallel_into(
        &self,
        text: &str,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
    ) -> Result<(), Error> {
        if text.len() < LONG {
            return self.encode_into(text, options, ids);
        }
        let sections: Vec<Section<'_>> = self.sections(text, options, SHARE).collect();
        self.in_template(options, ids, |ids| {
            in_rounds(
                &sections,
                |&section, Flat { ids, .. }| self.encode_section(section, options, ids),
                |round| concatenate(round, |flat| &flat.ids, ids),
            )
        })
    }

    fn encode_in_turn(
        &self,
        texts: &[impl AsRef<str>],
        share: &Range<usize>,
        options: &EncodeOptions,
        ids: &mut Vec<u32>,
        ends: &mut Vec<usize>,
    ) -> Result<(), Error> {
        for index in share.clone() {
            let encoded = self.encode_parallel_into(texts[index].as_ref(), options, ids);
            encoded.map_err(|error| Error::InBatch { index, error: Box::new(error) })?;
            ends.push(ids.len());
        }
        Ok(())
    }
}

/// Appends the ids of each of `round`, and where its texts end among them.
fn append_ids(round: &[Flat], ids: &mut Vec<u32>, ends: &mut Vec<usize>) {
    let mut before = ids.len();
    for flat in round {
        ends.extend(flat.ends.iter().map(|end| before + end));
        before += flat.ids.len();
    }
    concatenate(round, |flat| &flat.ids, ids);
}

/// Runs of texts, each enough for a thread to take at a time.
fn shares(texts: &[impl AsRef<str>]) -> Vec<Range<usize>> {
    shares_of(texts.iter().map(|text| text.as_ref().len()))
}

/// The same for inputs of these sizes in bytes.
pub(crate) fn shares_of(sizes: impl ExactSizeIterator<Item = usize>) -> Vec<Range<usize>> {
    let (mut shares, mut start, mut bytes, count) = (Vec::new(), 0, 0, sizes.len());
    for (end, size) in (1..).zip(sizes) {
        bytes += size + 1;
        if bytes >= SHARE || end == count {
            shares.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    shares
}

/// The result of each text, in order. `work` is also lent a buffer for ids.
fn map_texts<'a, T: Send>(
    texts: &'a [impl AsRef<str> + Sync],
    work: impl Fn(&'a str, &mut Vec<u32>) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let of_share = |share: &Range<usize>| {
        let mut ids = Vec::new();
        let of_text = |index: usize| {
            let result = work(texts[index].as_ref(), &mut ids);
            result.map_err(|error| Error::InBatch { index, error: Box::new(error) })
        };
        share.clone().map(of_text).collect::<Result<Vec<T>, _>>()
    };
    Ok(map_shares(&shares(texts), of_share)?.into_iter().flatten().collect())
}

/// The result of each share, in order. One share alone stays on the calling thread.
pub(crate) fn map_shares<T: Send>(
    shares: &[Range<usize>],
    work: impl Fn(&Range<usize>) -> Result<T, Error> + Sync + Send,
) -> Result<Vec<T>, Error> {
    if shares.len() < 2 {
        return shares.iter().map(work).collect();
    }
    // Collected in two steps, so that the error is always that of the first share that fails.
    let results: Vec<Result<T, Error>> = shares.par_iter().map(work).collect();
    results.into_iter().collect()
}

/// Encodes each share into a buffer, and appends the buffers in order. It works in rounds, so that the buffers are few
/// and stay warm. A round is appended while the next is encoded.
fn in_rounds<T: Sync>(
    shares: &[T],
    encode: impl Fn(&T, &mut Flat) -> Result<(), Error> + Sync,
    mut append: impl FnMut(&[Flat]) + Send,
) -> Result<(), Error> {
    let encode = |(share, buffer): (&T, &mut Flat)| {
        buffer.ids.clear();
        buffer.ends.clear();
        buffer.offsets.clear();
        encode(share, buffer)
    };
    // The scope keeps all rounds inside the pool, where a thread that waits helps out.
    rayon::scope(|_| {
        let (mut buffers, mut ready, mut rest) = (Vec::new(), Vec::new(), shares);
        while !(rest.is_empty() && ready.is_empty()) {
            // The rounds shrink at the end, since nothing runs beside the appending of the last.
            let threads = rayon::current_num_threads();
            let round = rest
                .split_off(..(rest.len() / 2).clamp(threads, ROUND * threads).min(rest.len()))
                .unwrap_or_default();
            buffers.resize_with(round.len(), Flat::default);
            let ((), results) = rayon::join(
                || append(&ready),
                || round.par_iter().zip(&mut buffers).with_max_len(1).map(encode).collect::<Vec<_>>(),
            );
            results.into_iter().collect::<Result<(), _>>()?;
            std::mem::swap(&mut buffers, &mut ready);
        }
        Ok(())
    })
}
