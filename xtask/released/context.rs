// What the fragments of Rust in the release's docs take for granted. `cargo xtask api` puts each page's in place of FRAGMENTS.

use std::sync::Arc;

use tok::batch::{Padding, Side};
use tok::chat::{Chat, ChatOptions, Dialogue};
use tok::mutators::*;
use tok::normalize::Encoding;
use tok::pretokenize::words::WordTokenizer;
use tok::{ChunkOptions, DecodeOptions, EncodeOptions, Segment, Structure, spec};

fn model(batch: &tok::batch::Batch<i64>) -> Vec<usize> {
    batch.lengths.clone()
}

fn index(_: &str, _: &[String]) {}

/// `count` texts of words that don't repeat.
fn made_up_texts(count: u64) -> Vec<String> {
    let word = |number: u64| format!("{:x} ", number.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let letters = |text: String| text.chars().map(|c| c.to_digit(10).map_or(c, |it| (b'p' + it as u8) as char)).collect();
    (0..count).map(|text| letters((0..20).map(|at| word(text * 20 + at)).collect())).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tokenizer = tok::load("r50k_base")?.with_roles([("pad_token", "<pad>")])?;
    let mut with_template = tokenizer.spec().clone();
    let template = "{% for it in messages %}{{ it.role }}\n{{ it.content }}<|endoftext|>{% endfor %}";
    with_template.metadata.chat_templates.insert("default".into(), template.into());
    for name in ["tokenizer.json", "SmolLM2-135M-Instruct/"] {
        if !std::fs::exists(name)? {
            tok::save(&tok::Tokenizer::new(with_template.clone())?, name)?;
        }
    }

    let mut spec = tokenizer.spec().clone();
    let texts = made_up_texts(600);
    let (text, message) = ("# A title\n\nSome text.", "hi");
    let (prompt_ids, generated, pad_id, epoch) = (vec![3_u32, 1, 4], [1, 5], 0, 0);
    let mut episodes = Reader::new("dialogue.txt", "text:Hi\tlabels:Hello\tepisode_done:True\n".as_bytes());
    let episode = episodes.next().ok_or("no episode")??;
    let teacher = [Ok::<_, tok::mutators::Error>(episode.clone())].into_iter();
    {
        FRAGMENTS
    }
    Ok(())
}
