//! A job goes on as it began, even if the defaults have changed since.

use std::path::Path;

use super::folder::Folder;
use super::manifest::read_json;
use super::settings::DEFAULTS;
use super::{Input, Manifest, Packer, Settings, journal};
use crate::Layout;

impl Packer {
    /// This packer, with the defaults of the job that has shards in `out`, if there is one.
    pub(super) fn for_job_in(&self, out: &Path) -> Self {
        let out = Folder::whole(out);
        let settings_in = |folder: Folder| {
            let plan = || has_shards(&folder).then(|| read_json(&folder.plan()).ok()).flatten();
            record(&folder).map(|job| job.settings).or_else(plan)
        };
        let unshuffled = out.unshuffled();
        match settings_in(out).or_else(|| settings_in(unshuffled)) {
            Some(earlier) => self.with_defaults_of(&earlier),
            None => self.clone(),
        }
    }

    /// This packer, with the defaults that a job began with. What the user chose stays, and is compared as ever.
    pub(super) fn with_defaults_of(&self, earlier: &Settings) -> Self {
        let mut packer = self.clone();
        if earlier.defaults < DEFAULTS {
            packer.settings.defaults = earlier.defaults;
            packer.settings.markers.clear();
            packer.options.input.has_first_defaults = true;
            let has_same_start =
                earlier.bos_id == self.settings.bos_id && self.settings.more_start_ids.is_empty();
            if self.options.bos_id.is_none() && !has_same_start {
                packer.settings.bos_id = None;
                packer.settings.more_start_ids.clear();
            }
        }
        packer
    }

    /// The very first release took every `.json` file for JSON Lines, which only its record of the job tells.
    pub(super) fn restore_layouts(&self, inputs: &mut [Input], folder: &Folder) {
        let options = &self.options.input;
        if !options.has_first_defaults || options.layout.is_some() {
            return;
        }
        let Some(job) = record(folder) else { return };
        for (input, entry) in inputs.iter_mut().zip(&job.inputs) {
            if entry.layout == "jsonl" && crate::options::extension(&input.name) == "json" {
                input.layout = Some(Layout::Jsonl);
            }
        }
    }
}

/// The job whose shards are in a folder. If its record is damaged, running the job says so.
fn record(folder: &Folder) -> Option<Manifest> {
    let unfinished = || has_shards(folder).then(|| journal::first_line(folder)).flatten();
    read_json(&folder.manifest()).ok().or_else(unfinished)
}

fn has_shards(folder: &Folder) -> bool {
    matches!(folder.any_shard(), Ok(Some(_)))
}
