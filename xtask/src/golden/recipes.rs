//! The recipes of the manual, run on real models and held to transformers' results.

use std::process::Command;

use anyhow::Result;

use super::Run;
use crate::{cache, package, process, torch};

pub fn run(run: &mut Run) -> Result<()> {
    run.check("recipes.md", || {
        let (site, mut python) = (package::build("dev")?, Command::new(torch::python()?));
        python.arg(cache::workspace().join("xtask/python/recipes.py")).current_dir(site.path());
        python.arg(cache::workspace().join("docs/recipes.md")).env("PYTHONPATH", site.path());
        Ok(process::output(&mut python)?.trim_end().replace('\n', "; "))
    });
    Ok(())
}
