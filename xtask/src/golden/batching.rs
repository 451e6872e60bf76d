//! Ids, masks, type ids and overflow windows of padded batches, against tokenizers, which is asked live.

use std::io::Write;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tok::batch::{Overflow, PairStrategy, Side, Truncation};
use tok::batch_encoder::{BatchEncoder, BatchOptions};

use super::Run;
use crate::{catalog, corpora, process, python};

#[derive(Debug, Serialize)]
struct Case<'a> {
    firsts: &'a [&'a str],
    seconds: Option<&'a [&'a str]>,
    max_length: usize,
    stride: Option<usize>,
    strategy: &'a str,
    left: bool,
}

/// Row-major, with each input's overflow windows after its first row.
#[derive(Debug, Deserialize, PartialEq)]
struct Tensors {
    ids: Vec<u32>,
    mask: Vec<u32>,
    type_ids: Vec<u32>,
}

pub fn run(run: &mut Run) -> Result<()> {
    if run.record {
        println!("nothing to record: this suite asks the reference live");
        return Ok(());
    }
    let corpora = corpora::golden()?;
    let lines = corpora[0].text.lines().filter(|line| (150..400).contains(&line.len())).take(24);
    let long: Vec<&str> = lines.collect();
    let short: Vec<&str> = long.iter().zip(0..).map(|(line, at)| line.get(..at).unwrap_or("a")).collect();
    let mixed = [&long[..12], &short[..12]].concat();

    let mut cases = Vec::new();
    for (left, stride, max_length) in
        [(false, None, 512), (false, None, 32), (true, None, 33), (false, Some(3), 32), (true, Some(0), 40)]
    {
        let case = |firsts, seconds, strategy| Case { firsts, seconds, max_length, stride, strategy, left };
        cases.push(case(&mixed, None, "longest_first"));
        cases.push(case(&long, Some(&long), "longest_first"));
        cases.push(case(&long, Some(&short), "only_first"));
        cases.push(case(&short, Some(&long), "only_second"));
    }
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&serde_json::to_vec(&cases)?)?;

    for (name, pad_id) in
        [("bert/tokenizer.json", 0), ("roberta/tokenizer.json", 1), ("t5/tokenizer.json", 0)]
    {
        run.check(name, || {
            let path = catalog::fetch(name)?;
            let answer = process::output(
                python::REFERENCES
                    .script("batching.py")?
                    .arg("check")
                    .arg(&path)
                    .arg(file.path())
                    .arg(pad_id.to_string()),
            )?;
            let (expected, tokenizer): (Vec<Tensors>, _) =
                (serde_json::from_str(&answer)?, tok::load(&path)?);
            ensure!(expected.len() == cases.len(), "not one answer for each case");
            for (at, (case, mut expected)) in cases.iter().zip(expected).enumerate() {
                if name.starts_with("t5") && case.seconds.is_some() && case.stride.is_some() {
                    // The template gives T5's second text type id 0. tokenizers forgets that in overflow windows.
                    expected.type_ids.fill(0);
                }
                ensure!(
                    ours(&tokenizer, case)? == expected,
                    "case {at} differs: {} at {}, stride {:?}",
                    case.strategy,
                    case.max_length,
                    case.stride
                );
            }
            Ok(format!("{} batches of singles and pairs", cases.len()))
        });
    }
    Ok(())
}

fn ours(tokenizer: &tok::Tokenizer, case: &Case<'_>) -> Result<Tensors> {
    let side = if case.left { Side::Left } else { Side::Right };
    let strategy = match case.strategy {
        "only_first" => PairStrategy::OnlyFirst,
        "only_second" => PairStrategy::OnlySecond,
        _ => PairStrategy::LongestFirst,
    };
    let overflow = case.stride.map_or(Overflow::Cut, |stride| Overflow::Windows { stride });
    let truncation = Truncation::new(case.max_length).side(side).strategy(strategy).overflow(overflow);
    let encoder = BatchEncoder::new(
        tokenizer,
        BatchOptions::new().truncation(truncation).pad_side(side).type_ids(true),
    )?;
    let rows = match case.seconds {
        Some(seconds) => encoder.encode_all_pairs(&case.firsts.iter().zip(seconds).collect::<Vec<_>>())?,
        None => encoder.encode_all(case.firsts)?,
    };
    let batch = encoder.pad::<u32>(&rows, 0, rows.len(), None)?;
    Ok(Tensors { ids: batch.input_ids, mask: batch.attention_mask, type_ids: batch.type_ids })
}
