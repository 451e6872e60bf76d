//! Unpacks a file before its turn.
//!
//! Documents must come in order, so a file's content has to wait somewhere. A buffer in memory would fill in a
//! moment and leave the thread idle, so it waits on the disk. This only ever saves time: if there is no thread or no
//! room, the rest is unpacked when it is read.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use crate::block::BLOCK_BYTES;
use crate::decode::{Stream, read_some};

pub(crate) const MOST_FILES: usize = 8;
const MOST_BYTES: u64 = 1 << 30;

/// The same bytes and the same error as `stream`, which a thread draws on until the first read.
pub(crate) fn start(stream: Stream) -> Stream {
    let (stop, (sender, receiver)) = (Arc::<AtomicBool>::default(), mpsc::channel());
    let stopped = stop.clone();
    // The stream is handed over afterwards, so that it isn't lost with a thread that can't be started.
    match thread::Builder::new().spawn(move || Some(spool(receiver.recv().ok()?, &stopped))) {
        Ok(thread) => match sender.send(stream) {
            Ok(()) => Box::new(Ahead { stop, thread: Some(thread), stream: Box::new(Failed(None)) }),
            Err(unsent) => unsent.0,
        },
        Err(_) => stream,
    }
}

struct Ahead {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<Option<Stream>>>,
    stream: Stream,
}

impl Read for Ahead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(thread) = self.thread.take() {
            self.stop.store(true, Ordering::Relaxed);
            self.stream = thread.join().ok().flatten().unwrap_or_else(|| Box::new(Failed(None)));
        }
        self.stream.read(buffer)
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// Moves the start of a stream into a file, and returns the whole again.
fn spool(mut rest: Stream, stop: &AtomicBool) -> Stream {
    let Ok(mut file) = tempfile::tempfile() else { return rest };
    let (room, mut written, mut buffer) = (room(&file), 0, vec![0; BLOCK_BYTES]);
    while !stop.load(Ordering::Relaxed) && written + BLOCK_BYTES as u64 <= room {
        rest = match read_some(&mut rest, &mut buffer) {
            Ok([]) => Box::new(io::empty()),
            Ok(fresh) if file.write_all(fresh).is_ok() => {
                written += fresh.len() as u64;
                continue;
            }
            Ok(unwritten) => Box::new(Cursor::new(unwritten.to_vec()).chain(rest)),
            Err(error) => Box::new(Failed(Some(error))),
        };
        break;
    }
    match file.rewind() {
        Ok(()) => Box::new(file.take(written).chain(rest)),
        Err(error) => Box::new(Failed(Some(error))),
    }
}

/// All such files together take no more than a quarter of the free space.
#[cfg(unix)]
fn room(file: &File) -> u64 {
    let free = rustix::fs::fstatvfs(file).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    // Writing past this limit would end the process.
    let allowed = rustix::process::getrlimit(rustix::process::Resource::Fsize).current;
    MOST_BYTES.min(free / 4 / (MOST_FILES as u64 + 1)).min(allowed.unwrap_or(u64::MAX))
}

#[cfg(not(unix))]
fn room(_: &File) -> u64 {
    MOST_BYTES
}

/// A stream that has only an error left to give.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or_else(|| io::Error::other("unpacking failed")))
    }
}
