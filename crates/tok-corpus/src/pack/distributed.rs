//! One job on many machines: each input is a part that writes its own shards into a folder that all can reach.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::inputs::Inputs;
use super::journal::Journal;
use super::manifest::{read_json, write_json};
use super::{Input, Manifest, Monitor, Packer, Settings, job, shuffle, unwatched};
use crate::Error;

#[derive(Serialize, Deserialize)]
struct Plan {
    #[serde(flatten)]
    settings: Settings,
    parts: usize,
}

impl Packer {
    /// Readies `out` for a job of `parts` inputs, or checks that what is there comes from the same job.
    ///
    /// Then call [`pack_part`](Self::pack_part) for each input, anywhere and in any order, and last
    /// [`finish_parts`](Self::finish_parts). The documents and ids are those of [`pack`](Self::pack), but no
    /// shard spans two inputs. If the job shuffles, the last call does that, and gives the very shards of `pack`.
    ///
    /// # Errors
    ///
    /// [`Error::Occupied`] if the folder is in use or holds another job, and [`Error::Io`] if it can't be written.
    pub fn begin_parts(&self, parts: usize, out: impl AsRef<Path>) -> Result<(), Error> {
        self.for_job_in(out.as_ref()).write_plan(parts, &Folder::whole(out.as_ref()))
    }

    fn write_plan(&self, parts: usize, out: &Folder) -> Result<(), Error> {
        if self.settings.shuffle.is_none() {
            shuffle::refuse_if_begun(out)?;
        } else if out.manifest().exists() {
            let finished: Manifest = read_json(&out.manifest())?;
            finished.settings.difference(&self.settings).map_or(Ok(()), |what| Err(out.holds(&what)))?;
        }
        let folder = self.of_parts(&out.path);
        let _lock = Journal::lock(&folder, &mut unwatched)?;
        if folder.any_shard()?.is_none() && !folder.manifest().exists() {
            let clear = if folder.parts().exists() { fs::remove_dir_all(folder.parts()) } else { Ok(()) };
            let made = clear.and_then(|()| fs::create_dir(folder.parts()));
            made.map_err(|error| Error::io(folder.parts().display(), error))?;
            return write_json(
                &Plan { settings: self.settings.clone(), parts },
                &folder.plan(),
                &folder.work(),
            );
        }
        if !folder.plan().exists() {
            return Err(folder.holds("the files of a job that wasn't run in parts"));
        }
        match self.planned(&folder)?.1 {
            planned if planned == parts => Ok(()),
            planned => {
                Err(folder.holds(&format!("shards from {planned} inputs, where there are now {parts}")))
            }
        }
    }

    /// Packs the input with the index `part`. It resumes as [`pack`](Self::pack) does, and waits for any other
    /// attempt at that part, so it is safe to repeat at any time.
    ///
    /// # Errors
    ///
    /// As for [`pack`](Self::pack), and if no such job was begun in `out` or it has no such part.
    pub fn pack_part(
        &self,
        part: usize,
        input: impl Into<Input>,
        out: impl AsRef<Path>,
        monitor: Monitor<'_>,
    ) -> Result<(), Error> {
        let folder = Folder::part(&self.of_parts(out.as_ref()).path, part);
        let (packer, parts) = self.planned(&folder)?;
        if part >= parts {
            return Err(Error::Options(format!("there is no part {part} in a job of {parts}")));
        }
        let mut inputs = vec![input.into()];
        packer.restore_layouts(&mut inputs, &folder);
        let (inputs, entries) = Inputs::survey(inputs, &packer.options, monitor)?;
        job::in_order(&packer, inputs, entries, &folder, monitor).map(drop)
    }

    /// Writes the manifest that covers all parts.
    ///
    /// # Errors
    ///
    /// [`Error::Occupied`] if no such job was begun in `out` or a part isn't finished, [`Error::AllSkipped`] if
    /// every record was bad, and [`Error::Io`] if the folder can't be read or written.
    pub fn finish_parts(&self, out: impl AsRef<Path>) -> Result<Manifest, Error> {
        let folder = self.of_parts(out.as_ref());
        let (packer, parts) = self.planned(&folder)?;
        let (mut inputs, mut shards) = (Vec::new(), Vec::new());
        for part in 0..parts {
            let path = Folder::part(&folder.path, part).manifest();
            if !path.exists() {
                return Err(folder.occupied(format!("part {part} isn't finished")));
            }
            let finished: Manifest = read_json(&path)?;
            inputs.extend(finished.inputs);
            shards.extend(finished.shards);
        }
        let manifest = Manifest::new(packer.settings.clone(), inputs, shards);
        manifest.check_not_all_skipped()?;
        if self.settings.shuffle.is_some() {
            let out = Folder::whole(out.as_ref());
            return shuffle::run(&packer, manifest.inputs.clone(), &out, &mut unwatched, |_| Ok(manifest));
        }
        let _lock = Journal::lock(&folder, &mut unwatched)?;
        write_json(&manifest, &folder.manifest(), &folder.work())?;
        folder.sync();
        Ok(manifest)
    }

    /// The folder that the parts write into.
    fn of_parts(&self, out: &Path) -> Folder {
        let out = Folder::whole(out);
        if self.settings.shuffle.is_some() { out.unshuffled() } else { out }
    }

    /// This packer with the defaults of the job that was begun in the folder, and that job's number of parts.
    fn planned(&self, folder: &Folder) -> Result<(Self, usize), Error> {
        if !folder.plan().exists() {
            return Err(
                folder.occupied("no job was begun there; every machine must see the same folder".into())
            );
        }
        let Plan { settings, parts } = read_json(&folder.plan())?;
        let packer = self.with_defaults_of(&settings);
        match settings.difference(&packer.settings) {
            Some(what) => Err(folder.holds(&what)),
            None => Ok((packer, parts)),
        }
    }
}
