//! `tok vocab`: lists a vocabulary, adds to it or prunes it.

mod count;
mod list;

use std::path::PathBuf;

use anyhow::Result;
use tok::Tokenizer;
use tok::formats::Format;
use tok::spec::AddedToken;

use self::count::count;
pub use self::count::each_batch;
use crate::exit::warn;
use crate::files::{self, Use};
use crate::flags;
use crate::input::InputArgs;
use crate::saving::{self, MapArgs};
use crate::tokenizer::TokenizerArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List or search the tokens, and count them in a corpus
    List(list::Args),
    /// Add plain or special tokens
    Add(Add),
    /// Keep the tokens that serve a corpus
    Prune(Prune),
}

#[derive(clap::Args)]
struct Add {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// The text of each token
    #[arg(value_name = "TOKEN", required_unless_present = "from")]
    tokens: Vec<String>,
    /// A file with one more token on each line
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Make them special: untrusted text never gives them, and decoding can skip them
    #[arg(long)]
    special: bool,
    #[command(flatten)]
    saved: Saved,
}

#[derive(clap::Args)]
struct Prune {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// The number of ids to keep [default: those that the corpus needs]
    #[arg(long, value_name = "N")]
    vocab_size: Option<usize>,
    #[command(flatten)]
    saved: Saved,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(clap::Args)]
struct Saved {
    /// The file to write. Its extension picks the format: .json, .model, .tiktoken or .tok. With a final / it is a model's folder
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// Write the file even if its format gives other ids
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    map: MapArgs,
}

pub fn run(args: Args) -> Result<()> {
    match args.action {
        Action::List(args) => list::run(args),
        Action::Add(Add { tokenizer, mut tokens, from, special, saved }) => {
            saved.write(&tokenizer, true, |old| {
                let listed = from.map(|path| files::read_text(&path)).transpose()?.unwrap_or_default();
                tokens.extend(
                    listed.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).map(String::from),
                );
                Ok(old.with_added_tokens(tokens.iter().map(|text| AddedToken::usual(text, special)))?)
            })
        }
        Action::Prune(Prune { tokenizer, vocab_size, saved, input }) => {
            saved.write(&tokenizer, false, |old| {
                count(old, &input)?.prune(vocab_size).map_err(|error| match error {
                    tok::Error::Options(_) | tok::Error::Choice(_) => flags::usage::<Prune>(error).into(),
                    error => error.into(),
                })
            })
        }
    }
}

impl Saved {
    /// A change that `keeps_ids` may update the folder that it starts from.
    fn write(
        &self,
        source: &TokenizerArgs,
        keeps_ids: bool,
        change: impl FnOnce(&Tokenizer) -> Result<Tokenizer>,
    ) -> Result<()> {
        let is_folder = saving::declare(&self.out)? == Format::Folder;
        let map = self.map.declare(&self.out)?;
        let old = source.open_for(if keeps_ids && is_folder { Use::Edit } else { Use::Plain })?.tokenizer;
        let new = change(&old)?;
        saving::save(&new, &self.out, self.force)?;
        warn(&format!("wrote {}: {} ids, from {}", self.out.display(), new.vocab_size(), old.vocab_size()));
        map.write(&old, &new)
    }
}
