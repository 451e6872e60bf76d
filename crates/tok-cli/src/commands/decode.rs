//! `tok decode`: ids to text.

use anyhow::{Context, Result, anyhow, bail};
use serde::de::IgnoredAny;
use tok::spec::{Decoder, Pattern};
use tok::{DecodeOptions, Tokenizer};
use tok_corpus::{Block, Layout};

use crate::input::{self, InputArgs, Kind};
use crate::output::{Format, OutputArgs};
use crate::tokenizer::TokenizerArgs;
use crate::{decimal, parallel};

/// A block of more bytes has a long record. It is printed as it is decoded, so that only the record is held.
const LONG: usize = 4 << 20;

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
    /// Leave out ids that have no token, which a model with padded logits can sample
    #[arg(long)]
    skip_unknown_ids: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(mut args: Args) -> Result<()> {
    let decoding = Decoding {
        tokenizer: args.tokenizer.load()?,
        options: DecodeOptions::new()
            .skip_special_tokens(args.skip_special_tokens)
            .skip_unknown_ids(args.skip_unknown_ids),
        skips_unknown: args.skip_unknown_ids,
        field: args.input.field.clone().unwrap_or_else(|| "ids".to_owned()),
        format: args.output.output,
    };
    let mut output = args.output.open()?;
    if args.input.field.is_none()
        && args.input.names()?.iter().all(|name| Layout::for_name(name) == Layout::Text)
    {
        args.input.input.get_or_insert(Kind::Lines);
    }

    let shared = decoding.clone();
    let work = move |block: Result<(usize, Block)>| {
        let (block, mut bytes) = (block?.1, Vec::new());
        if block.size() > LONG {
            return anyhow::Ok(Step::Long(block));
        }
        let mut count = 0;
        let outcome = shared.block(&block, &mut count, |more| {
            bytes.extend_from_slice(more);
            Ok(())
        });
        Ok(Step::Decoded(bytes, count, outcome))
    };

    // A lone document in a pipe gets no newline, so that decoding gives back a file byte for byte. So each
    // newline at the end of what is printed waits for whatever follows it.
    let exact = decoding.format == Format::Text && !output.is_terminal() && args.input.text.is_none();
    let bar = args.input.progress_bar(!output.is_terminal());
    let (mut documents, mut owed) = (0, false);
    let mut print = |bytes: &[u8], may_be_lone: bool| {
        if !bytes.is_empty() && std::mem::take(&mut owed) {
            output.print(b"\n")?;
        }
        let held = bytes.strip_suffix(b"\n").filter(|_| exact && may_be_lone);
        owed |= held.is_some();
        output.print(held.unwrap_or(bytes))
    };
    let outcome =
        parallel::map_in_order(input::blocks(args.input.readers(bar.clone())), work, |step| match step? {
            Step::Decoded(bytes, count, outcome) => {
                documents += count;
                print(&bytes, documents <= 1).and(outcome)
            }
            Step::Long(block) => {
                let may_be_lone = documents == 0 && block.records().nth(1).is_none();
                decoding.block(&block, &mut documents, |bytes| print(bytes, may_be_lone))
            }
        });
    bar.finish_and_clear();
    outcome.and_then(|()| output.finish())
}

enum Step {
    /// What to print, for how many documents, and the fault that came after them.
    Decoded(Vec<u8>, u64, Result<()>),
    Long(Block),
}

#[derive(Clone)]
struct Decoding {
    tokenizer: Tokenizer,
    options: DecodeOptions,
    skips_unknown: bool,
    field: String,
    format: Format,
}

impl Decoding {
    /// Prints each record's line, and counts it.
    fn block(
        &self,
        block: &Block,
        count: &mut u64,
        mut print: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let as_json = self.format == Format::Jsonl;
        let (start, end) = if as_json { ("{\"text\":\"", "\"}\n") } else { ("", "\n") };
        block.records().try_for_each(|record| {
            let (record, mut start) = (record?, Some(start));
            let print_text = |text: &str| {
                print(start.take().unwrap_or_default().as_bytes())?;
                let quoted = as_json.then(|| serde_json::to_string(text)).transpose()?;
                print(quoted.as_ref().map_or(text, |quoted| &quoted[1..quoted.len() - 1]).as_bytes())
            };
            self.record(&record.text, print_text).with_context(|| input::place(block, &record))?;
            *count += 1;
            print(end.as_bytes())
        })
    }

    /// Gives `print` the text in one or more parts, and none of it if an id is bad.
    fn record(&self, record: &str, mut print: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let (Self { tokenizer, options, .. }, mut text) = (self, String::new());
        let (list, ids) = parse_ids(record, &self.field)?;
        // A stream can't report that a pattern has failed.
        let may_fail = |decoder: &Decoder| matches!(decoder, Decoder::Replace(Pattern::Regex(_), _));
        if record.len() <= LONG || tokenizer.spec().decoders.iter().flatten().any(may_fail) {
            let ids = decimal::read(list).map_or_else(|| ids.collect(), Ok)?;
            tokenizer.decode_into(&ids, options, &mut text)?;
            return print(&text);
        }
        for (position, id) in ids.clone().enumerate() {
            let (id, vocab_size) = (id?, tokenizer.vocab_size());
            if !self.skips_unknown && tokenizer.token_bytes(id).is_none() {
                bail!("the id {id}, at position {position}, has no token in this vocabulary of {vocab_size}");
            }
        }
        let mut stream = tokenizer.decode_stream(&[], options);
        for id in ids {
            text += stream.push(id?);
            if text.len() >= 64 << 10 {
                print(&text)?;
                text.clear();
            }
        }
        print(&(text + &stream.finish()))
    }
}

/// The list in a JSON object, or else the whole record, and its ids, which spaces or commas separate.
fn parse_ids<'a>(
    record: &'a str,
    field: &str,
) -> Result<(&'a str, impl Iterator<Item = Result<u32>> + Clone + use<'a>)> {
    let is_object = record.trim_start().starts_with('{');
    let in_field = || tok_corpus::json_field(record, field)?.strip_prefix('[')?.strip_suffix(']');
    let Some(list) = (if is_object { in_field() } else { Some(record) }) else {
        serde_json::from_str::<IgnoredAny>(record).context("invalid JSON")?;
        bail!("no list of ids in the field {field:?}");
    };
    // `encode` puts offsets and tokens after the ids, as JSON lists behind a tab.
    let lists =
        list.lines().map(move |line| line.split_once("\t[").filter(|_| !is_object).map_or(line, |it| it.0));
    let separates = move |c: char| c.is_whitespace() || c == ',' || !is_object && matches!(c, '[' | ']');
    let words = lists.flat_map(move |list| list.split(separates)).filter(|word| !word.is_empty());
    Ok((list, words.map(|word| word.parse().map_err(|_| anyhow!("`{word}` is not an id")))))
}
