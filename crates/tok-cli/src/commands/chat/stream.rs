//! Dialogues in batches of bounded size. A count wouldn't bound them: `flatten` makes thousands of long ones out of one.

use std::sync::{Arc, mpsc};

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use tok_mutators::Episode;

use crate::commands::mutate::source::Source;

/// The queue and a batch each have this many places. A dialogue takes one, and one more for each [`PLACE`] bytes.
const PLACES: usize = 512;
const PLACE: usize = 8 << 10;

fn bytes(episode: &Episode) -> usize {
    let shared = episode.first().and_then(|first| first.system()).map_or(0, str::len);
    let texts = episode.iter().flat_map(|turn| turn.labels.iter().chain([&turn.text]));
    shared + texts.map(|text| text.len() + 64).sum::<usize>()
}

/// Gives `take` the results of `work` in order, as many at a time as are ready. Dialogues are numbered from 1.
pub fn in_batches<T: Send>(
    source: &Arc<Source>,
    work: impl Fn(u64, Episode) -> T + Sync,
    mut take: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    let ((queue, ready), source) = (mpsc::sync_channel(PLACES), Arc::clone(source));
    // It isn't joined after an error, since it may be waiting on a pipe.
    let feeder = std::thread::spawn(move || {
        source.episodes(None, Arc::new(|| ()))?.zip(1..).try_for_each(|(episode, number)| -> Result<()> {
            let episode = episode?;
            (0..bytes(&episode) / PLACE).try_for_each(|_| queue.send(None))?;
            Ok(queue.send(Some((number, episode)))?)
        })
    });
    for first in &ready {
        let batch = Vec::from_iter([first].into_iter().chain(ready.try_iter().take(PLACES)).flatten());
        take(batch.into_par_iter().map(|(number, episode)| work(number, episode)).collect())?;
    }
    feeder.join().unwrap_or_else(|_| Err(anyhow!("reading the input failed")))
}
