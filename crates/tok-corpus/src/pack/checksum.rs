//! The CRC-32 of files. Unlike a cryptographic hash it can be taken in pieces, so threads share one large file,
//! and a shard's header can be written after its body.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use crc32fast::Hasher;
use rayon::prelude::*;

use super::progress::{Monitor, Phase, tell};
use crate::Error;

const PIECE: u64 = 16 << 20;

/// The checksum of each file, given its length.
pub(super) fn of_files(files: &[(&Path, u64)], monitor: Monitor<'_>) -> Result<Vec<u32>, Error> {
    let pieces = files.iter().enumerate().flat_map(|(file, &(_, bytes))| {
        (0..bytes.div_ceil(PIECE)).map(move |at| (file, at * PIECE, PIECE.min(bytes - at * PIECE)))
    });
    let (mut sums, mut done) = (vec![Hasher::new(); files.len()], 0);
    let total = files.iter().map(|&(_, bytes)| bytes).sum();
    for round in pieces.collect::<Vec<_>>().chunks(4 * rayon::current_num_threads()) {
        tell(monitor, Phase::Checking, done, Some(total))?;
        let hash = |&(file, start, len): &(usize, u64, u64)| of_piece(files[file].0, start, len);
        for (&(file, _, len), sum) in round.iter().zip(round.par_iter().map(hash).collect::<Vec<_>>()) {
            sums[file].combine(&sum.map_err(|error| Error::io(files[file].0.display(), error))?);
            done += len;
        }
    }
    Ok(sums.into_iter().map(Hasher::finalize).collect())
}

fn of_piece(path: &Path, start: u64, len: u64) -> io::Result<Hasher> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    let (mut piece, mut sum) =
        (BufReader::with_capacity(len.min(128 << 10) as usize, file.take(len)), Hasher::new());
    while let bytes @ [_, ..] = piece.fill_buf()? {
        sum.update(bytes);
        let len = bytes.len();
        piece.consume(len);
    }
    Ok(sum)
}
