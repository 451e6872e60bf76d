//! `tok decode`: ids to text.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use tok::DecodeOptions;
use tok_corpus::{Block, Layout};

use crate::input::{self, InputArgs, Kind};
use crate::output::{Format, OutputArgs, TextLine, json_line};
use crate::tokenizer::TokenizerArgs;

#[derive(clap::Args)]
#[command(
    mut_arg("input", |arg| arg.help("What one list of ids is [default: lines]")),
    mut_arg("field", |arg| arg.help("The key that holds a JSON line's ids [default: ids]"))
)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// Leave special tokens out of the text
    #[arg(long)]
    skip_special_tokens: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(mut args: Args) -> Result<()> {
    let tokenizer = args.tokenizer.load()?;
    let options = DecodeOptions::new().skip_special_tokens(args.skip_special_tokens);
    let (mut output, format) = (args.output.open()?, args.output.output);
    let field = args.input.field.clone().unwrap_or_else(|| "ids".to_owned());
    if args.input.field.is_none()
        && args.input.names().iter().all(|name| Layout::for_name(name) == Layout::Text)
    {
        args.input.input.get_or_insert(Kind::Lines);
    }

    let decode = move |record: &str, out: &mut Vec<u8>| {
        let mut text = String::new();
        tokenizer.decode_into(&parse_ids(record, &field)?, &options, &mut text)?;
        match format {
            Format::Jsonl => json_line(out, &TextLine { text: &text })?,
            Format::Text => out.extend(text.bytes().chain([b'\n'])),
        }
        anyhow::Ok(())
    };
    let work = move |block: &Block| {
        let (mut bytes, mut count) = (Vec::new(), 0);
        let outcome = block.records().try_for_each(|record| {
            let record = record?;
            decode(&record.text, &mut bytes).with_context(|| input::place(block, &record))?;
            count += 1;
            anyhow::Ok(())
        });
        Ok((bytes, count, outcome))
    };

    // A lone document in a pipe gets no newline, so that decoding gives back a file byte for byte.
    let exact = format == Format::Text && !output.is_terminal() && args.input.text.is_none();
    let mut documents = 0;
    args.input.map_blocks(!output.is_terminal(), work, |_, (mut bytes, count, outcome)| {
        if exact && documents == 1 && count > 0 {
            output.print(b"\n")?;
        }
        documents += count;
        if exact && documents == 1 {
            bytes.pop();
        }
        output.print(&bytes).and(outcome)
    })?;
    output.finish()
}

/// The ids in a JSON object, or in a list that spaces or commas separate.
fn parse_ids(record: &str, field: &str) -> Result<Vec<u32>> {
    let not_an_id = |found: &dyn std::fmt::Display| anyhow!("`{found}` is not an id");
    if record.trim_start().starts_with('{') {
        let object: Value = serde_json::from_str(record).context("invalid JSON")?;
        let Some(ids) = object[field].as_array() else { bail!("no list of ids in the field {field:?}") };
        let id =
            |value: &Value| value.as_u64().and_then(|id| id.try_into().ok()).ok_or_else(|| not_an_id(value));
        return ids.iter().map(id).collect();
    }
    // `encode` puts offsets and tokens after the ids, as JSON lists behind a tab.
    let lists = record.lines().map(|line| line.split_once("\t[").map_or(line, |(ids, _)| ids));
    let words =
        lists.flat_map(|list| list.split(|c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']')));
    words.filter(|word| !word.is_empty()).map(|word| word.parse().map_err(|_| not_an_id(&word))).collect()
}
