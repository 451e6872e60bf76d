//! The list of commands. Each has a file with its `Args` and its `run`.

mod batch;
mod chars;
mod chat;
mod chunk;
mod compare;
mod convert;
mod count;
mod decode;
mod encode;
#[cfg(feature = "generate")]
mod generate;
mod info;
mod mutate;
mod normalize;
mod pack;
mod show;
mod stats;
mod train;
mod vocab;
mod words;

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
    /// Show tokens in colour, stage by stage, or several tokenizers side by side
    Show(show::Args),
    /// Split text into words by rules
    Words(words::Args),
    /// Train a tokenizer
    Train(train::Args),
    /// List a vocabulary, add tokens to it, or prune it
    Vocab(vocab::Args),
    /// Compare how well tokenizers serve some files
    Compare(compare::Args),
    /// Pad documents into batches
    Batch(batch::Args),
    /// Transform dialogues
    Mutate(mutate::Args),
    /// Give token-length statistics of documents or dialogues
    Stats(stats::Args),
    /// Cut documents into chunks that fit a number of tokens
    Chunk(chunk::Args),
    /// Render dialogues through a model's chat template
    Chat(chat::Args),
    /// Pack a corpus into shards of ids for training
    Pack(pack::Args),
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
            Self::Show(args) => show::run(args),
            Self::Words(args) => words::run(args),
            Self::Train(args) => train::run(args),
            Self::Batch(args) => batch::run(args),
            Self::Mutate(args) => mutate::run(args),
            Self::Vocab(args) => vocab::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Stats(args) => stats::run(args),
            Self::Chunk(args) => chunk::run(args),
            Self::Chat(args) => chat::run(args),
            Self::Pack(args) => pack::run(args),
            #[cfg(feature = "generate")]
            Self::Generate(args) => generate::run(args),
        }
    }
}
