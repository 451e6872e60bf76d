//! Work on a stream of episodes from many threads.

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::Result;
use rayon::prelude::*;
use tok_mutators::Episode;

use super::source::{Opened, Source};

/// The places in the queue, and in a batch.
const BATCH: usize = 512;
/// `flatten` makes thousands of long episodes out of one, so an episode takes a further place for each so many bytes.
const PLACE: usize = 8 << 10;

/// Applies `work` to each mutated episode and its number, and hands the results to `take` in order, a batch at a
/// time. A batch is whatever is ready, so a slow pipe gets its results at once.
pub fn map_episodes<T: Send>(
    source: &Arc<Source>,
    opened: Option<Opened>,
    work: impl Fn(u64, Episode) -> T + Sync,
    mut take: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    let (source, (sender, receiver)) = (source.clone(), mpsc::sync_channel(BATCH));
    // On an error the reader is left behind: it may be waiting for input that never comes.
    let reader = thread::spawn(move || -> Result<()> {
        for (episode, number) in source.episodes(opened, Arc::new(|| ()))?.zip(1..) {
            let episode = episode?;
            let texts = episode.iter().flat_map(|turn| turn.labels.iter().chain([&turn.text]));
            (0..texts.map(String::len).sum::<usize>() / PLACE).try_for_each(|_| sender.send(None))?;
            sender.send(Some((number, episode)))?;
        }
        Ok(())
    });
    while let Ok(first) = receiver.recv() {
        let batch: Vec<_> = std::iter::once(first).chain(receiver.try_iter().take(BATCH)).flatten().collect();
        take(batch.into_par_iter().map(|(number, episode)| work(number, episode)).collect())?;
    }
    reader.join().map_err(|_| anyhow::anyhow!("reading the input failed"))?
}
