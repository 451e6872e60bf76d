//! `tok convert`: writes a tokenizer in another format.

use std::path::PathBuf;

use anyhow::Result;

use crate::files::Use;
use crate::saving;
use crate::tokenizer::LoadArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a file, a model folder or a hub id
    #[arg(value_name = "IN")]
    source: PathBuf,
    /// The file to write. Its extension picks the format: .json, .model, .tiktoken or .tok. A name that ends in / is
    /// a model's folder, for transformers
    #[arg(value_name = "OUT")]
    target: PathBuf,
    /// Write the file even if it gives other ids
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    load: LoadArgs,
}

pub fn run(args: Args) -> Result<()> {
    saving::declare(&args.target)?;
    let tokenizer = args.load.open_for(&args.source, Use::Edit)?.tokenizer;
    Ok(saving::save(&tokenizer, &args.target, args.force)?)
}
