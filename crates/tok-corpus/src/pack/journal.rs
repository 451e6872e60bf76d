//! What an unfinished job has done so far, and the lock that keeps a second one out.
//!
//! The first line is the job's manifest before any work. Each whole shard then adds a [`Checkpoint`]. A line
//! that a kill has cut short is dropped, and its shard is made again.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::progress::tell;
use super::{Counts, Manifest, Monitor, Phase, Shard};
use crate::Error;

const NAME: &str = "journal";

/// The place of a record among a job's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    pub input: usize,
    pub line: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub shard: Shard,
    /// Where the next shard starts.
    pub next: Position,
    /// The counts and the first fault of each input, from that of the checkpoint before to that of `next`.
    pub tallies: Vec<(Counts, Option<String>)>,
    /// The limits of the run that wrote the shard, which may be above those of the job's first run.
    #[serde(default)]
    pub limits: [Option<u64>; 2],
}

pub(super) struct Journal {
    file: File,
    work: PathBuf,
}

/// The unfinished job in a folder, before any work. This takes no lock.
pub(super) fn first_line(folder: &Folder) -> Option<Manifest> {
    let file = File::open(folder.work().join(NAME)).ok()?;
    serde_json::from_str(&BufReader::new(file).lines().next()?.ok()?).ok()
}

impl Journal {
    /// Takes the lock, and deletes the unfinished files of earlier runs. A part waits its turn, since an attempt
    /// that was given up for dead may still be running.
    pub fn lock(folder: &Folder, monitor: Monitor<'_>) -> Result<Self, Error> {
        let work = folder.work();
        let failure = |error| Error::io(folder.path.display(), error);
        let file = loop {
            fs::create_dir_all(&work).map_err(failure)?;
            let file = match File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(work.join(NAME))
            {
                // A job that has just ended took the folder away.
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                file => file.map_err(failure)?,
            };
            match file.try_lock() {
                // Some shared file systems have no locks. Two runs of one job still can't spoil a shard there.
                Ok(()) | Err(TryLockError::Error(_)) if work.join(NAME).exists() => break file,
                Ok(()) | Err(TryLockError::Error(_)) => {}
                Err(TryLockError::WouldBlock) if folder.part.is_some() => {
                    tell(monitor, Phase::Waiting, 0, None)?;
                    thread::sleep(Duration::from_millis(100));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(folder.occupied("another job is writing there".into()));
                }
            }
        };
        for entry in fs::read_dir(&work).map_err(failure)?.flatten().filter(|entry| entry.file_name() != NAME)
        {
            fs::remove_file(entry.path()).map_err(failure)?;
        }
        Ok(Self { file, work })
    }

    /// The earlier job and its checkpoints, if there was one.
    pub fn read(&self) -> Result<Option<(Manifest, Vec<Checkpoint>)>, Error> {
        let bytes = self.bytes()?;
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let job = lines.next().and_then(|line| serde_json::from_slice(line).ok());
        Ok(job.map(|job| (job, lines.map_while(|line| serde_json::from_slice(line).ok()).collect())))
    }

    /// Keeps the first `lines` lines, and goes on after them.
    pub fn keep(&self, lines: usize) -> Result<(), Error> {
        let bytes = self.bytes()?;
        let len =
            bytes.split_inclusive(|&byte| byte == b'\n').take(lines).map(|line| line.len() as u64).sum();
        let cut = self.file.set_len(len).and_then(|()| (&self.file).seek(SeekFrom::Start(len)));
        cut.map(drop).map_err(|error| self.failure(error))
    }

    pub fn append(&self, entry: &impl Serialize) -> Result<(), Error> {
        let write = || {
            (&self.file).write_all((serde_json::to_string(entry)? + "\n").as_bytes())?;
            self.file.sync_data()
        };
        write().map_err(|error| self.failure(error))
    }

    fn bytes(&self) -> Result<Vec<u8>, Error> {
        let (mut file, mut bytes) = (&self.file, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(|error| self.failure(error))?;
        Ok(bytes)
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io(self.work.join(NAME).display(), error)
    }
}

impl Drop for Journal {
    /// An empty journal leaves no trace.
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = fs::remove_file(self.work.join(NAME)).and_then(|()| fs::remove_dir(&self.work));
        }
        // Closing isn't enough while a forked child has the file too.
        let _ = self.file.unlock();
    }
}
