//! Work on a stream from many threads, in order and in bounded memory.

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, anyhow};

/// Applies `work` to each item on the thread pool, and hands the results to `take` in the items' order.
///
/// Items are drawn on a thread of their own, so results flow even while the input is waiting.
pub fn map_in_order<I: Send + 'static, O: Send + 'static>(
    items: impl Iterator<Item = I> + Send + 'static,
    work: impl Fn(I) -> O + Send + Sync + 'static,
    mut take: impl FnMut(O) -> Result<()>,
) -> Result<()> {
    let (queue, pending) = mpsc::sync_channel(2 * rayon::current_num_threads());
    let work = Arc::new(work);
    let reader = thread::Builder::new().spawn(move || {
        for item in items {
            let (sender, receiver) = mpsc::sync_channel(1);
            if queue.send(receiver).is_err() {
                break;
            }
            let work = work.clone();
            // Sending fails only once `take` has failed, and then the result isn't wanted.
            rayon::spawn_fifo(move || drop(sender.send(work(item))));
        }
    });
    let reader = reader.context("starting a thread")?;
    // On an error the reader is left behind: it may be waiting for input that never comes.
    for receiver in pending {
        take(receiver.recv()?)?;
    }
    reader.join().map_err(|_| anyhow!("reading the input failed"))
}
