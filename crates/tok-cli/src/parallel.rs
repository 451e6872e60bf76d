//! Work on a stream from many threads, in order and in bounded memory.

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, anyhow};

/// Hands an item to the threads, and waits if they have enough to do. It fails once the results are no longer wanted.
pub type Submit<I> = Arc<dyn Fn(I) -> Result<()> + Send + Sync>;

/// [`map_submitted`] for the items of an iterator.
pub fn map_in_order<I: Send + 'static, O: Send + 'static>(
    mut items: impl Iterator<Item = I> + Send + 'static,
    work: impl Fn(I) -> O + Send + Sync + 'static,
    take: impl FnMut(O) -> Result<()>,
) -> Result<()> {
    map_submitted(move |submit| items.try_for_each(&*submit), work, take)
}

/// Applies `work` on the thread pool to each item that `read` submits, and hands the results to `take` in that order.
///
/// `read` has a thread of its own, so results flow even while the input is waiting. Its error comes after them.
pub fn map_submitted<I: Send + 'static, O: Send + 'static>(
    read: impl FnOnce(Submit<I>) -> Result<()> + Send + 'static,
    work: impl Fn(I) -> O + Send + Sync + 'static,
    mut take: impl FnMut(O) -> Result<()>,
) -> Result<()> {
    let (queue, pending) = mpsc::sync_channel(2 * rayon::current_num_threads());
    let work = Arc::new(work);
    let submit: Submit<I> = Arc::new(move |item| {
        let (sender, receiver) = mpsc::sync_channel(1);
        queue.send(receiver).map_err(|_| anyhow!("the output has ended"))?;
        let work = work.clone();
        // Sending fails only once `take` has failed, and then the result isn't wanted.
        rayon::spawn_fifo(move || drop(sender.send(work(item))));
        Ok(())
    });
    let reader = thread::Builder::new().spawn(move || read(submit)).context("starting a thread")?;
    // On an error the reader is left behind: it may be waiting for input that never comes.
    for receiver in pending {
        take(receiver.recv()?)?;
    }
    reader.join().map_err(|_| anyhow!("reading the input failed"))?
}
