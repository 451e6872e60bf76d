//! `tok convert`: writes a tokenizer in another format.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tok::formats::{Format, SaveOptions};

use crate::exit::Usage;
use crate::terminal;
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
    ensure!(
        Format::for_output(&args.target).is_some(),
        Usage(format!(
            "{} must end in .json, .model, .tiktoken or .tok, or in / for a folder",
            args.target.display()
        ))
    );
    let tokenizer = args.load.open(&args.source)?.tokenizer;
    for note in tok::formats::save_with(&tokenizer, &args.target, &SaveOptions::new().force(args.force))? {
        writeln!(io::stderr(), "note: {}", terminal::escape(&note))?;
    }
    Ok(())
}
