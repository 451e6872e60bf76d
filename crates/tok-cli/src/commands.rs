//! The list of commands. Each has a file with its `Args` and its `run`.

mod chars;
mod convert;
mod count;
mod decode;
mod encode;
#[cfg(feature = "generate")]
mod generate;
mod info;
mod normalize;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn text into token ids
    Encode(encode::Args),
    /// Turn token ids into text
    Decode(decode::Args),
    /// Count tokens
    Count(count::Args),
    /// Describe a tokenizer
    Info(info::Args),
    /// Write a tokenizer in another format
    Convert(convert::Args),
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
            Self::Encode(args) => encode::run(args),
            Self::Decode(args) => decode::run(args),
            Self::Count(args) => count::run(args),
            Self::Info(args) => info::run(args),
            Self::Convert(args) => convert::run(args),
            Self::Normalize(args) => normalize::run(args),
            Self::Chars(args) => chars::run(args),
            #[cfg(feature = "generate")]
            Self::Generate(args) => generate::run(args),
        }
    }
}
