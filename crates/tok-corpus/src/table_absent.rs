//! What stands for the reader of Parquet and Arrow in a build without it.

use std::fs::File;

use crate::{Block, Error, Layout, Options};

pub(crate) enum Table {}

impl Table {
    pub(crate) fn open(
        name: &str,
        _: File,
        layout: Layout,
        _: &Options,
        _: Box<dyn FnMut(u64) + Send>,
    ) -> Result<Self, Error> {
        let reason = format!("this build doesn't read {layout:?}; build it with `--features parquet`");
        Err(Error::unreadable(name, reason))
    }

    pub(crate) fn fill(&mut self, _: &mut Block) -> Result<(), Error> {
        match *self {}
    }
}
