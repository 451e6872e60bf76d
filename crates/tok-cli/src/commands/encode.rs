//! `tok encode`: text to ids, with tokens and offsets on request.

use std::io::Write;

use anyhow::Result;
use tok::{EncodeOptions, Tokenizer};

use crate::input::InputArgs;
use crate::output::{Format, OutputArgs};
use crate::tokenizer::{self, SpecialTokenArgs, TokenizerArgs};
use crate::{decimal, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// Also print each token's place in the text, counted in this unit
    #[arg(long, value_name = "UNIT")]
    offsets: Option<Unit>,
    /// Also print each token as the vocabulary spells it
    #[arg(long)]
    tokens: bool,
    #[command(flatten)]
    special: SpecialTokenArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Unit {
    Bytes,
    Chars,
}

#[derive(Default)]
struct Line {
    ids: Vec<u32>,
    offsets: Option<Vec<[usize; 2]>>,
    tokens: Option<Vec<String>>,
}

pub fn run(args: Args) -> Result<()> {
    let (tokenizer, options) = (args.tokenizer.load()?, args.special.options());
    let (output, format) = (args.output.open()?, args.output.output);
    let as_table = output.is_terminal() && (args.tokens || args.offsets.is_some());
    args.input.print_documents(output, move |text, _, out| {
        let mut line = encode(&tokenizer, text, &options, args.offsets)?;
        if args.tokens {
            line.tokens =
                Some(line.ids.iter().map(|&id| tokenizer.id_to_token(id).unwrap_or_default()).collect());
        }
        match format {
            Format::Jsonl => line.write_json(out),
            Format::Text if as_table => line.write_table(out),
            Format::Text => line.write_columns(out),
        }
    })
}

fn encode(tokenizer: &Tokenizer, text: &str, options: &EncodeOptions, unit: Option<Unit>) -> Result<Line> {
    let Some(unit) = unit else {
        return Ok(Line { ids: tokenizer::ids(tokenizer, text, options)?, ..Line::default() });
    };
    let encoding = tokenizer.encode_full(text, options)?;
    let ranges = match unit {
        Unit::Bytes => encoding.offsets(),
        Unit::Chars => &encoding.char_offsets(&[text]),
    };
    let offsets = Some(ranges.iter().map(|range| [range.start, range.end]).collect());
    Ok(Line { ids: encoding.ids().to_vec(), offsets, tokens: None })
}

impl Line {
    fn write_json(&self, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(br#"{"ids":["#);
        decimal::write(&self.ids, b',', out);
        out.push(b']');
        if let Some(offsets) = &self.offsets {
            write!(out, r#","offsets":{}"#, serde_json::to_string(offsets)?)?;
        }
        if let Some(tokens) = &self.tokens {
            write!(out, r#","tokens":{}"#, serde_json::to_string(tokens)?)?;
        }
        Ok(writeln!(out, "}}")?)
    }

    /// One line: the ids, and then after a tab each further list as JSON.
    fn write_columns(&self, out: &mut Vec<u8>) -> Result<()> {
        decimal::write(&self.ids, b' ', out);
        if let Some(offsets) = &self.offsets {
            write!(out, "\t{}", serde_json::to_string(offsets)?)?;
        }
        if let Some(tokens) = &self.tokens {
            write!(out, "\t{}", serde_json::to_string(tokens)?)?;
        }
        Ok(writeln!(out)?)
    }

    /// A line for each token, and an empty one after the last.
    fn write_table(&self, out: &mut Vec<u8>) -> Result<()> {
        for (i, id) in self.ids.iter().enumerate() {
            write!(out, "{id:>7}")?;
            if let Some([start, end]) = self.offsets.as_ref().map(|offsets| offsets[i]) {
                write!(out, "  {start:>6}..{end:<6}")?;
            }
            if let Some(tokens) = &self.tokens {
                write!(out, "  {}", terminal::escape(&tokens[i]))?;
            }
            writeln!(out)?;
        }
        Ok(writeln!(out)?)
    }
}
