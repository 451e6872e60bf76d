//! The `words` benchmark.

pub fn run(_: &[String]) -> anyhow::Result<()> {
    anyhow::bail!("this benchmark is not built yet")
}
