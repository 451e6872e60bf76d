//! Takes encoded documents in order, and cuts them into shards.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::encode::Encoded;
use super::folder::Folder;
use super::inputs::layout_name;
use super::journal::{Checkpoint, Journal, Position};
use super::shard::OpenShard;
use super::{Manifest, PackOptions};
use crate::Error;

pub(super) struct Writer<'a> {
    options: &'a PackOptions,
    folder: &'a Folder,
    journal: Arc<Journal>,
    /// The shards that are whole, and each input's counts so far.
    job: &'a mut Manifest,
    open: Option<OpenShard>,
    /// The shard before the open one. It waits for the disk on a thread of its own, so that encoding goes on.
    closing: Option<JoinHandle<Result<Checkpoint, Error>>>,
    /// The input in which the last checkpoint lies.
    first_input: usize,
}

impl<'a> Writer<'a> {
    pub fn new(
        options: &'a PackOptions,
        folder: &'a Folder,
        journal: Arc<Journal>,
        job: &'a mut Manifest,
        start: Position,
    ) -> Self {
        Self { options, folder, journal, job, open: None, closing: None, first_input: start.input }
    }

    pub fn write(
        &mut self,
        Encoded { input, layout, bytes, records, .. }: &mut Encoded,
    ) -> Result<(), Error> {
        // A stream's layout is known only once it is read.
        if let Some(layout) = layout {
            self.job.inputs[*input].layout = layout_name(*layout);
        }
        // The ids of neighbours in one shard are written together.
        let mut unwritten = 0..0;
        for (line, outcome) in records.drain(..) {
            let tokens = match outcome {
                Ok(tokens) => tokens,
                Err(error) => {
                    self.skip(*input, *error)?;
                    continue;
                }
            };
            let is_full = |shard: &mut OpenShard| shard.tokens + tokens as u64 > self.options.shard_tokens;
            if let Some(mut full) = self.open.take_if(is_full) {
                full.write_ids(&bytes[unwritten.clone()])?;
                unwritten.start = unwritten.end;
                self.close(full, Position { input: *input, line })?;
            }
            let shard = match &mut self.open {
                Some(shard) => shard,
                None => {
                    let number = self.job.shards.len() + usize::from(self.closing.is_some());
                    self.open.insert(OpenShard::create(self.folder, &self.job.settings, number)?)
                }
            };
            shard.add_document(tokens)?;
            unwritten.end += tokens * self.job.settings.dtype.bytes();
            let counts = &mut self.job.inputs[*input].counts;
            counts.documents += 1;
            counts.tokens += tokens as u64;
        }
        self.open.as_mut().map_or(Ok(()), |shard| shard.write_ids(&bytes[unwritten]))
    }

    /// Closes the last shard.
    pub fn finish(mut self) -> Result<(), Error> {
        if let Some(last) = self.open.take() {
            self.close(last, Position { input: self.job.inputs.len(), line: 0 })?;
        }
        self.settle()
    }

    fn skip(&mut self, input: usize, error: Error) -> Result<(), Error> {
        if !self.options.skips(&error) {
            return Err(error);
        }
        let entry = &mut self.job.inputs[input];
        entry.counts.skipped += 1;
        entry
            .first_skipped
            .get_or_insert_with(|| error.to_string().replacen(&format!("{}: ", entry.path), "", 1));
        Ok(())
    }

    fn close(&mut self, shard: OpenShard, next: Position) -> Result<(), Error> {
        self.settle()?;
        let touched = self.job.inputs[self.first_input..].iter().take(next.input + 1 - self.first_input);
        let tallies = touched.map(|entry| (entry.counts, entry.first_skipped.clone())).collect();
        self.first_input = next.input;
        let (folder, journal, limits) =
            (self.folder.clone(), self.journal.clone(), self.job.settings.limits());
        let closing = thread::Builder::new().spawn(move || {
            let checkpoint = Checkpoint { shard: shard.commit()?, next, tallies, limits };
            folder.sync();
            journal.append(&checkpoint).map(|()| checkpoint)
        });
        self.closing = Some(closing.map_err(|error| Error::io(self.folder.path.display(), error))?);
        Ok(())
    }

    /// Waits for the shard that is closing.
    fn settle(&mut self) -> Result<(), Error> {
        if let Some(closing) = self.closing.take() {
            let checkpoint = closing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            self.job.shards.push(checkpoint.shard);
        }
        Ok(())
    }
}

impl Drop for Writer<'_> {
    /// Nothing is written once the job has returned. It already has an error to report.
    fn drop(&mut self) {
        let _ = self.closing.take().map(JoinHandle::join);
    }
}
