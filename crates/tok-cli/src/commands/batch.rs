//! `tok batch`: documents as padded rectangles.

use std::io::Write;
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Result, anyhow};
use serde::Serialize;
use tok::batch::Side;
use tok::batch_encoder::{Batch, BatchEncoder, Choices, LongInputs};
use tok_corpus::Block;

use crate::exit::Usage;
use crate::flags::{self, End};
use crate::input::{self, InputArgs};
use crate::output::{Format, OutputArgs, json_line};
use crate::tokenizer::{SpecialTokenArgs, TokenizerArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    /// The most rows in a window [default: 32, or any number with --max-tokens]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// The most cells in a window: rows × width
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    /// Put rows of like length together, to save padding
    #[arg(long)]
    group_by_length: bool,
    /// How many rows are held in memory, and grouped among
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    look_ahead: usize,
    /// The most tokens in a row, special tokens included [default: the tokenizer's own, if it has one]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Which end of a longer document is cut [default: the tokenizer's own, or right]
    #[arg(long, value_name = "SIDE")]
    truncate_side: Option<End>,
    /// Make more rows of a longer document, each repeating this many tokens of the one before
    #[arg(long, value_name = "N")]
    stride: Option<usize>,
    /// Fail on a longer document
    #[arg(long, conflicts_with = "stride")]
    no_truncate: bool,
    /// Where the padding goes [default: the tokenizer's own, or right]
    #[arg(long, value_name = "SIDE")]
    pad_side: Option<End>,
    /// The id of padded cells [default: the tokenizer's pad token]
    #[arg(long, value_name = "N")]
    pad_id: Option<u32>,
    /// Round each window's width up to a multiple of this
    #[arg(long, value_name = "N")]
    pad_to_multiple: Option<usize>,
    /// Give every window this width
    #[arg(long, value_name = "N", conflicts_with = "pad_to_multiple")]
    pad_to: Option<usize>,
    #[command(flatten)]
    special: SpecialTokenArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

struct Row {
    document: usize,
    ids: Vec<u32>,
}

impl AsRef<[u32]> for Row {
    fn as_ref(&self) -> &[u32] {
        &self.ids
    }
}

#[derive(Serialize)]
struct Line<'a> {
    rows: Vec<usize>,
    input_ids: Vec<&'a [u32]>,
    attention_mask: Vec<&'a [u32]>,
}

pub fn run(args: Args) -> Result<()> {
    let encoder = encoder(&args)?;
    let mut planner = encoder.planner().group_by_length(args.group_by_length);
    planner = planner.limits(args.batch_size, args.max_tokens);

    let (sender, receiver) = sync_channel::<Vec<Row>>(4);
    let windows = planner
        .stream(receiver.into_iter().flatten(), args.look_ahead)
        .map_err(|error| Usage(error.to_string()))?;
    let mut output = args.output.open()?;
    let dropped = std::thread::scope(|scope| {
        let reader = scope.spawn(|| read_rows(&args.input, &encoder, sender));
        let (mut batch, mut out) = (Batch::<u32>::default(), Vec::new());
        for window in windows {
            let rows: Vec<Row> = window?.into_iter().map(|(_, row)| row).collect();
            encoder.pad_into(&rows, 0, rows.len(), None, &mut batch)?;
            out.clear();
            write_window(&rows, &batch, args.output.output, &mut out)?;
            output.print(&out)?;
        }
        reader.join().map_err(|_| anyhow!("reading the input failed"))?
    })?;
    if dropped > 0 {
        let _ = writeln!(
            std::io::stderr(),
            "tok: {dropped} tokens were cut from documents over the maximum length"
        );
    }
    output.finish()
}

fn encoder(args: &Args) -> Result<BatchEncoder> {
    let tokenizer = args.tokenizer.load()?;
    let mut choices = Choices::default();
    choices.max_length = args.max_length;
    choices.long_inputs = if args.no_truncate { LongInputs::Refuse } else { LongInputs::Cut };
    choices.truncate_side = args.truncate_side.map(Side::from);
    choices.stride = args.stride;
    choices.pad_id = args.pad_id;
    choices.pad_side = args.pad_side.map(Side::from);
    choices.pad_to_multiple = args.pad_to_multiple;
    choices.pad_to = args.pad_to;
    let options = choices.options(&tokenizer).map_err(flags::usage::<Args>)?.encode(args.special.options());
    Ok(BatchEncoder::new(&tokenizer, options).map_err(flags::usage::<Args>)?)
}

/// Sends the rows of every document, and returns how many tokens were cut.
fn read_rows(input: &InputArgs, encoder: &BatchEncoder, sender: SyncSender<Vec<Row>>) -> Result<usize> {
    let encoder = encoder.clone();
    let work = move |block: &Block| {
        let (mut rows, mut documents, mut dropped) = (Vec::new(), 0, 0);
        input::each_document(block, |text| {
            let encoded = encoder.encode_all(&[text]).map_err(crate::tokenizer::unbatched)?;
            rows.extend(encoded.iter().map(|ids| Row { document: documents, ids: ids.to_vec() }));
            (documents, dropped) = (documents + 1, dropped + encoded.total_dropped());
            Ok(())
        })?;
        Ok((rows, documents, dropped))
    };
    let (mut before, mut all_dropped) = (0, 0);
    input.map_blocks(false, work, |_, (mut rows, documents, dropped)| {
        rows.iter_mut().for_each(|row| row.document += before);
        (before, all_dropped) = (before + documents, all_dropped + dropped);
        sender.send(rows).map_err(|_| anyhow!("the output has ended"))
    })?;
    Ok(all_dropped)
}

fn write_window(rows: &[Row], batch: &Batch<u32>, format: Format, out: &mut Vec<u8>) -> Result<()> {
    let input_ids: Vec<&[u32]> = batch.input_ids.chunks(batch.width).collect();
    if format == Format::Jsonl {
        let (rows, attention_mask) = (
            rows.iter().map(|row| row.document).collect(),
            batch.attention_mask.chunks(batch.width).collect(),
        );
        return json_line(out, &Line { rows, input_ids, attention_mask });
    }
    let padding = batch.input_ids.len() - batch.lengths.iter().sum::<usize>();
    writeln!(
        out,
        "# {} × {}, {:.1}% padding",
        batch.rows,
        batch.width,
        100.0 * padding as f64 / batch.input_ids.len() as f64
    )?;
    for (row, ids) in rows.iter().zip(input_ids) {
        writeln!(out, "{}\t{}", row.document, ids.iter().map(u32::to_string).collect::<Vec<_>>().join(" "))?;
    }
    Ok(())
}
