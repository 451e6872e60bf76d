//! One run of a job: see what is in the folder, pack the rest, and write the manifest.

use std::fs;
use std::sync::Arc;

use rayon::prelude::*;

use super::encode::Encoded;
use super::folder::Folder;
use super::inputs::Inputs;
use super::journal::{Checkpoint, Journal, Position};
use super::manifest::{read_json, write_json};
use super::progress::tell;
use super::writer::Writer;
use super::{InputEntry, Manifest, Monitor, Packer, Phase, Shard, checksum};
use crate::Error;
use crate::block::BLOCK_BYTES;

/// How many blocks a round has for each thread. More cost memory, and with fewer the threads wait for each other.
const BLOCKS: usize = 8;

/// Packs the documents as they come.
pub(super) fn in_order(
    packer: &Packer,
    mut inputs: Inputs<'_>,
    entries: Vec<InputEntry>,
    folder: &Folder,
    monitor: Monitor<'_>,
) -> Result<Manifest, Error> {
    let total = entries.iter().map(|input| input.bytes).sum();
    run(packer, entries, folder, monitor, |job, journal, start, monitor| {
        inputs.skip_to(start);
        pack(packer, inputs, Writer::new(&packer.options, folder, journal, job, start), start, total, monitor)
    })
}

/// Has `write_rest` add the shards that the folder still lacks, from the place where they start.
pub(super) fn run(
    packer: &Packer,
    entries: Vec<InputEntry>,
    folder: &Folder,
    monitor: Monitor<'_>,
    write_rest: impl FnOnce(&mut Manifest, Arc<Journal>, Position, Monitor<'_>) -> Result<(), Error>,
) -> Result<Manifest, Error> {
    // Whether anything was packed is a question for the whole job, and not for each part.
    let accept = |job: Manifest| {
        if folder.part.is_some() { Ok(job) } else { job.check_not_all_skipped().map(|()| job) }
    };
    let mut job = Manifest::new(packer.settings.clone(), entries, Vec::new());
    let journal = Arc::new(Journal::lock(folder, monitor)?);

    let start = if folder.manifest().exists() {
        let finished: Manifest = read_json(&folder.manifest())?;
        check_same(packer, folder, &finished, &job)?;
        let whole = count_whole(folder, finished.shards.iter(), monitor)?;
        journal.keep(0)?;
        if whole == finished.shards.len() {
            return accept(finished);
        }
        // A manifest doesn't say where each shard starts, so all are made again.
        journal.append(&job)?;
        fs::remove_file(folder.manifest()).map_err(|error| Error::io(folder.manifest().display(), error))?;
        Position::default()
    } else {
        resume(packer, folder, &journal, &mut job, monitor)?
    };

    let written = write_rest(&mut job, journal.clone(), start, monitor);
    let finished = written.and_then(|()| accept(Manifest::new(job.settings, job.inputs, job.shards)));
    let finished = finished.inspect_err(|_| {
        // With no shard there is nothing to resume.
        if folder.any_shard().is_ok_and(|found| found.is_none()) {
            let _ = journal.keep(0);
        }
    })?;
    write_json(&finished, &folder.manifest(), &folder.work())?;
    folder.sync();
    journal.keep(0)?;
    Ok(finished)
}

/// Adds to `job` what an unfinished run has done, and returns where to go on.
fn resume(
    packer: &Packer,
    folder: &Folder,
    journal: &Journal,
    job: &mut Manifest,
    monitor: Monitor<'_>,
) -> Result<Position, Error> {
    let Some(name) = folder.any_shard()? else {
        journal.keep(0)?;
        return journal.append(job).map(|()| Position::default());
    };
    let unknown = || folder.holds(&format!("{name}, and no record of the job that wrote it"));
    let (mut earlier, mut checkpoints) = journal.read()?.ok_or_else(unknown)?;
    tally(&mut earlier, &checkpoints);
    if let Some(last) = checkpoints.last() {
        [earlier.settings.max_line_bytes, earlier.settings.max_text_bytes] = last.limits;
    }
    check_same(packer, folder, &Manifest::new(earlier.settings, earlier.inputs, Vec::new()), job)?;

    checkpoints.truncate(count_whole(folder, checkpoints.iter().map(|it| &it.shard), monitor)?);
    journal.keep(1 + checkpoints.len())?;
    Ok(tally(job, &checkpoints))
}

/// Adds the checkpoints' shards and counts to a job with no work done, and returns where they end.
fn tally(job: &mut Manifest, checkpoints: &[Checkpoint]) -> Position {
    checkpoints.iter().fold(Position::default(), |start, Checkpoint { shard, next, tallies, .. }| {
        for (entry, tally) in job.inputs.iter_mut().skip(start.input).zip(tallies) {
            (entry.counts, entry.first_skipped) = tally.clone();
        }
        job.shards.push(shard.clone());
        *next
    })
}

fn check_same(packer: &Packer, folder: &Folder, earlier: &Manifest, now: &Manifest) -> Result<(), Error> {
    let skipped = (earlier.total.skipped > 0 && !packer.options.skip_bad_lines)
        .then(|| "shards for which bad lines were skipped, which this job doesn't allow".to_owned());
    earlier.difference(now).or(skipped).map_or(Ok(()), |what| Err(folder.holds(&what)))
}

/// How many shards come before the first that is missing or damaged.
fn count_whole<'a>(
    folder: &Folder,
    shards: impl Iterator<Item = &'a Shard>,
    monitor: Monitor<'_>,
) -> Result<usize, Error> {
    let files =
        shards.flat_map(|shard| [&shard.data, &shard.index]).map(|file| (folder.path.join(&file.name), file));
    let present: Vec<_> = files
        .take_while(|(path, file)| fs::metadata(path).is_ok_and(|found| found.len() == file.bytes))
        .collect();
    let lengths: Vec<_> = present.iter().map(|(path, file)| (path.as_path(), file.bytes)).collect();
    let sums = checksum::of_files(&lengths, monitor)?;
    Ok(present.iter().zip(sums).take_while(|((_, file), sum)| file.crc32 == *sum).count() / 2)
}

/// Works in rounds. While one round's blocks are encoded, the next one's are read and the last one's written.
fn pack(
    packer: &Packer,
    mut inputs: Inputs<'_>,
    mut writer: Writer<'_>,
    start: Position,
    total: Option<u64>,
    monitor: Monitor<'_>,
) -> Result<(), Error> {
    let round_bytes = BLOCKS * BLOCK_BYTES * rayon::current_num_threads();
    let (mut to_write, mut encoded) = (Vec::<Encoded>::new(), Vec::<Encoded>::new());
    let mut phase = if start == Position::default() { Phase::Packing } else { Phase::Resuming };
    let mut to_encode = inputs.read(round_bytes);
    while !(to_encode.is_empty() && to_write.is_empty()) {
        encoded.resize_with(to_encode.len(), Encoded::default);
        let encode = || {
            let pairs = to_encode.into_par_iter().zip(&mut encoded).with_max_len(1);
            pairs.for_each(|(item, encoded)| encoded.fill(packer, item, start));
        };
        let write = || to_write.iter_mut().try_for_each(|encoded| writer.write(encoded));
        let (read, (written, ())) = rayon::join(|| inputs.read(round_bytes), || rayon::join(write, encode));
        written?;
        to_encode = read;
        std::mem::swap(&mut to_write, &mut encoded);
        if to_write.iter().any(|encoded| !encoded.records.is_empty()) {
            phase = Phase::Packing;
        }
        tell(monitor, phase, inputs.bytes_read(), total)?;
    }
    writer.finish()
}
