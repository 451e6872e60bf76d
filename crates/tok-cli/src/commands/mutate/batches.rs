//! Episodes in batches that are worth handing to a thread.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use tok_mutators::Episode;

use super::source::{Opened, Source};
use crate::parallel::{self, Submit};

/// The size of a full batch. A count wouldn't bound it, since `flatten` makes thousands of long episodes out of one.
const BATCH_BYTES: usize = 64 << 10;

/// Applies `work` to each mutated episode and its number, from 1, and hands the results to `take` in order, a batch
/// at a time. A batch ends whenever the input may have to wait, so a slow pipe gets its results at once.
pub fn map_episodes<T: Send + 'static>(
    source: &Arc<Source>,
    opened: Option<Opened>,
    work: impl Fn(u64, Episode) -> T + Send + Sync + 'static,
    take: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    let source = source.clone();
    let read = move |submit| {
        let batch = Arc::new(Mutex::new(Batch { submit, episodes: Vec::new(), bytes: 0 }));
        let waiting = batch.clone();
        // If this fails, so does the next batch that fills up.
        let before_wait = Arc::new(move || drop(lock(&waiting).flush()));
        let mut episodes = source.episodes(opened, before_wait)?.zip(1..);
        let outcome = episodes.try_for_each(|(episode, number)| lock(&batch).push(number, episode?));
        lock(&batch).flush()?;
        outcome
    };
    let work_on_all = move |episodes: Vec<(u64, Episode)>| {
        episodes.into_iter().map(|(number, episode)| work(number, episode)).collect()
    };
    parallel::map_submitted(read, work_on_all, take)
}

struct Batch {
    submit: Submit<Vec<(u64, Episode)>>,
    episodes: Vec<(u64, Episode)>,
    bytes: usize,
}

impl Batch {
    fn push(&mut self, number: u64, episode: Episode) -> Result<()> {
        self.bytes += size_in_memory(&episode);
        self.episodes.push((number, episode));
        if self.bytes < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        if self.episodes.is_empty() {
            return Ok(());
        }
        self.bytes = 0;
        (self.submit)(std::mem::take(&mut self.episodes))
    }
}

fn lock(batch: &Mutex<Batch>) -> MutexGuard<'_, Batch> {
    batch.lock().unwrap_or_else(PoisonError::into_inner)
}

fn size_in_memory(episode: &Episode) -> usize {
    let system = episode.first().and_then(|first| first.system()).map_or(0, str::len);
    let texts = episode.iter().flat_map(|turn| turn.labels.iter().chain([&turn.text]));
    size_of::<Episode>() + system + texts.map(|text| text.len() + 64).sum::<usize>()
}
