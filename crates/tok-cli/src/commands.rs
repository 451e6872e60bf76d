//! The list of commands. Each has a file with its `Args` and its `run`.

mod chars;
#[cfg(feature = "generate")]
mod generate;
mod normalize;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Apply a Unicode form, lowercase, or strip accents
    Normalize(normalize::Args),
    /// Show each character's code point, code units and bytes
    Chars(chars::Args),
    /// Continue prompts with a language model
    #[cfg(feature = "generate")]
    Generate(generate::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Normalize(args) => normalize::run(args),
            Self::Chars(args) => chars::run(args),
            #[cfg(feature = "generate")]
            Self::Generate(args) => generate::run(args),
        }
    }
}
