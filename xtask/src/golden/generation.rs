//! The searches against transformers.

pub fn run(_run: &mut super::Run) -> anyhow::Result<()> {
    anyhow::bail!("this suite is not built yet")
}
