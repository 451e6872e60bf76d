//! Encoding speed, side by side with the peers.

use anyhow::{Result, bail};

pub fn run(_args: &[String]) -> Result<()> {
    let corpora = crate::corpora::benchmark()?;
    bail!("this benchmark is not built yet; it has {} corpora to run on", corpora.len())
}
