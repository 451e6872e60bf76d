//! One run of the golden tests: which checks it makes, and how they came out.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cache;
use crate::fetch::Unavailable;

/// What a suite is asked to do, and how its checks went.
#[derive(Default)]
pub struct Run {
    /// Whether to ask the reference libraries and write their results, instead of checking ours.
    pub record: bool,
    /// Whether to leave out the few checks that take minutes each.
    pub is_quick: bool,
    pub(super) filter: String,
    pub(super) passed: usize,
    pub(super) skipped: usize,
    pub(super) failed: usize,
}

impl Run {
    /// Runs one check, if the filter allows, and reports it. On success `check` says what it covered.
    pub fn check(&mut self, name: &str, check: impl FnOnce() -> Result<String>) {
        if name.contains(&self.filter) {
            self.tally(name, check());
        }
    }

    /// Like [`check`](Self::check), but a success prints nothing.
    pub(super) fn check_quietly(&mut self, name: &str, check: impl FnOnce() -> Result<String>) {
        match name.contains(&self.filter).then(check) {
            Some(Ok(_)) => self.passed += 1,
            Some(failure) => self.tally(name, failure),
            None => {}
        }
    }

    /// The path of a committed file of expected values.
    pub fn expected(&self, name: &str) -> PathBuf {
        cache::workspace().join("xtask/golden").join(name)
    }

    pub(super) fn tally(&mut self, name: &str, outcome: Result<String>) {
        match outcome {
            Ok(summary) => {
                self.passed += 1;
                println!("ok       {name}: {summary}");
            }
            Err(error) if error.is::<Unavailable>() && std::env::var_os("CI").is_none() => {
                self.skipped += 1;
                println!("skipped  {name}: {error:#}");
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED   {name}: {error:#}");
            }
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        let Self { passed, skipped, failed, .. } = self;
        println!("\n{passed} passed, {skipped} skipped, {failed} failed");
        ensure!(passed + skipped + failed > 0, "no check has such a name");
        ensure!(failed == 0, "some checks failed");
        ensure!(passed > 0, "every check was skipped");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Run;

    #[test]
    fn a_run_must_pass_something() {
        assert!(Run { skipped: 3, ..Run::default() }.finish().is_err());
        assert!(Run { skipped: 3, passed: 1, ..Run::default() }.finish().is_ok());
    }
}
