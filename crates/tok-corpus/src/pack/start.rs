//! Where a job starts: the checks of its folder, and the choice between packing in order and shuffling.

use std::path::Path;

use super::folder::Folder;
use super::inputs::Inputs;
use super::job::in_order;
use super::{Input, Manifest, Monitor, Packer, shuffle};
use crate::{Error, Listing};

impl Packer {
    /// Packs `inputs` into the folder `out`, which is made if need be, or finishes an earlier run's work there.
    ///
    /// Inputs are compared by their content, so they may have been moved or copied. A folder stands for
    /// [its files](Self::files). A job that an earlier release began keeps that release's defaults.
    ///
    /// # Errors
    ///
    /// [`Error::Occupied`] if the folder is in use, or that run had another tokenizer, other options or other inputs.
    /// [`Error::Cancelled`] if the monitor stops it. Any error of reading the inputs or writing the folder, and the
    /// first bad record unless those are skipped, or [`Error::AllSkipped`] if all are. The shards that were whole
    /// by then stay.
    pub fn pack(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input>>,
        out: impl AsRef<Path>,
        monitor: Monitor<'_>,
    ) -> Result<Manifest, Error> {
        let folder = Folder::whole(out.as_ref());
        if folder.plan().exists() || folder.unshuffled().plan().exists() {
            return Err(folder.holds("a job that was run in parts"));
        }
        let packer = &self.for_job_in(&folder.path);
        let mut files = Listing::new(inputs, &packer.options.input, Some(&folder.path))?.inputs;
        packer.restore_layouts(&mut files, &folder);
        packer.restore_layouts(&mut files, &folder.unshuffled());
        let (inputs, entries) = Inputs::survey(files, &packer.options, monitor)?;
        if packer.settings.shuffle.is_none() {
            shuffle::refuse_if_begun(&folder)?;
            return in_order(packer, inputs, entries, &folder, monitor);
        }
        shuffle::run(packer, entries.clone(), &folder, monitor, |monitor| {
            in_order(packer, inputs, entries, &folder.unshuffled(), monitor)
        })
    }

    /// The files that [`pack`](Self::pack) would read for these inputs, and those that it would pass over. None of
    /// them is in `out`.
    ///
    /// # Errors
    ///
    /// As for [`Listing::new`].
    pub fn files(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input>>,
        out: impl AsRef<Path>,
    ) -> Result<Listing, Error> {
        Listing::new(inputs, &self.for_job_in(out.as_ref()).options.input, Some(out.as_ref()))
    }
}
