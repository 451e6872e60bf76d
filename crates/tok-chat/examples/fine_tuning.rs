//! The whole chain: dialogues → mutators → chat → windows that are grouped by length and padded.
//!
//! `cargo run --example fine_tuning [MODEL_FOLDER DIALOGUES]`. With no arguments it uses toys.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};

use tok_batch::{Padding, Planner, Side};
use tok_chat::{Chat, ChatOptions, Dialogue};
use tok_mutators::{Reader, Registry, Seed};
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{AddedToken, Model, Spec, Splitter, Vocab};

const DIALOGUES: &str = "\
text:a tea please\tlabels:with milk ?
text:no milk\tlabels:here you are\tepisode_done:True
text:a tea with milk please\tlabels:here\tepisode_done:True
text:milk ?\tlabels:no\tepisode_done:True";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (tokenizer, file): (_, Box<dyn BufRead + Send>) = match &arguments[..] {
        [model, path] => (tok_formats::load(model)?, Box::new(BufReader::new(File::open(path)?))),
        [] => (toy_tokenizer()?, Box::new(DIALOGUES.as_bytes())),
        _ => return Err("give a model folder and a file of dialogues, or nothing".into()),
    };
    let mutators = Registry::new().parse("shuffle_turns,flatten")?;
    let chat = Chat::new(&tokenizer, ChatOptions::new())?;

    let mut rows = Vec::new();
    for episode in mutators.apply(Reader::new("dialogues", file), Seed::new(0).epoch(0)) {
        let mut row = chat.encode(&Dialogue::from_episode(&episode?)?)?;
        row.truncate(512, Side::Left);
        rows.push(row);
    }

    let padding = Padding::new(tokenizer.spec().metadata.pad_id.unwrap_or(0));
    let plan = Planner::new()
        .max_tokens(4096)
        .batch_size(rows.len().div_ceil(2).max(1))
        .group_by_length(true)
        .plan(&rows)?;
    for members in plan.windows() {
        let window = tok_chat::pad(plan.order()[members.clone()].iter().map(|&row| &rows[row]), &padding)?;
        let width = window.batch.width;
        println!("a window of {:?}, whose first row is", window.batch.shape());
        println!("  input_ids {:?}", &window.batch.input_ids[..width]);
        println!("  labels    {:?}", &window.labels(-100)[..width]);
    }
    println!("{} rows, {:.0}% padding", rows.len(), 100.0 * plan.padding_share());
    Ok(())
}

fn toy_tokenizer() -> Result<Tokenizer, Box<dyn Error>> {
    let vocab = Vocab::from_tokens(
        "<unk> <turn> <end> user assistant a tea please with milk ? no here you are".split(' '),
    )?;
    let mut spec =
        Spec::new(Model::WordPiece { vocab, prefix: "##".into(), unknown: Some(0), max_chars: 100 });
    spec.splitters.push(Splitter::Bert);
    spec.added_tokens.extend([AddedToken::special("<turn>", 1), AddedToken::special("<end>", 2)]);
    let template = "{% for m in messages %}<turn>{{ m.role }} {{ m.content }}<end>{% endfor %}";
    spec.metadata.chat_templates.insert("default".into(), template.into());
    Ok(Tokenizer::new(spec)?)
}
