//! The `batching` suite.

pub fn run(_: &mut super::Run) -> anyhow::Result<()> {
    anyhow::bail!("this suite is not built yet")
}
