//! `tok generate`: continues prompts with a language model.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<()> {
    anyhow::bail!("generation is not built yet")
}
