//! `tok chars`: from characters to code points, code units and bytes, and back.

use std::io::Write;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use tok_normalize::Encoding;

use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, json_line};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// ascii, latin-1, windows-1252, utf-8, utf-16le, utf-16be, utf-32le or utf-32be
    #[arg(long = "as", value_name = "ENCODING", default_value = "utf-8")]
    target: Encoding,
    /// Go the other way: the input is that encoding's bytes in hexadecimal, such as "41 00"
    #[arg(long)]
    from_bytes: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Line {
    encoding: &'static str,
    chars: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    char: char,
    code_point: u32,
    code_units: Vec<u32>,
    bytes: Vec<u8>,
}

pub fn run(args: Args) -> Result<()> {
    let Args { target, from_bytes, input, output } = args;
    input.print_documents(output.open()?, move |text, _, out| {
        let text = if from_bytes { &target.decode(&parse_hex(text)?)? } else { text };
        let mut rows = text.chars().map(|c| row(c, target));
        match output.output {
            Format::Jsonl => {
                json_line(out, &Line { encoding: target.name(), chars: rows.collect::<Result<_>>()? })
            }
            Format::Text => rows.try_for_each(|row| print_row(&row?, target, out)),
        }
    })
}

fn row(c: char, encoding: Encoding) -> Result<Row> {
    let bytes = encoding.encode(c.encode_utf8(&mut [0; 4]))?;
    Ok(Row { char: c, code_point: c.into(), code_units: encoding.code_units(c)?, bytes })
}

fn print_row(row: &Row, encoding: Encoding, out: &mut Vec<u8>) -> Result<()> {
    let digits = 2 * encoding.unit_size();
    let units: Vec<_> = row.code_units.iter().map(|unit| format!("0x{unit:0digits$X}")).collect();
    let bytes: Vec<_> = row.bytes.iter().map(|byte| format!("{byte:02X}")).collect();
    let shown = terminal::escape(&row.char.to_string()).into_owned();
    Ok(writeln!(out, "{shown}\tU+{:04X}\t{}\t{}", row.code_point, units.join(" "), bytes.join(" "))?)
}

fn parse_hex(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || c == ',') {
        let digits = word.strip_prefix("0x").unwrap_or(word).chars().map(|c| c.to_digit(16));
        let digits: Vec<u32> =
            digits.collect::<Option<_>>().ok_or_else(|| anyhow!("{word:?} is not hexadecimal"))?;
        ensure!(digits.len().is_multiple_of(2), "{word:?} is not a whole number of bytes");
        bytes.extend(digits.chunks(2).map(|pair| (16 * pair[0] + pair[1]) as u8));
    }
    Ok(bytes)
}
