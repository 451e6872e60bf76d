//! Times one Rust tokenizer on one task, cold, in this process. xtask/python/contestant.py does the same for wheels.
//!
//! `contestant WHO TOKENIZER TASK DOCUMENTS [check]`, where the documents are separated by the byte 0xFF.
//! It prints the seconds to load, the seconds to work, the megabytes gained, and with `check` a CRC of each
//! document's ids.

use std::hint::black_box;
use std::time::Instant;

use tok::{DecodeOptions, EncodeOptions, Encoding};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Each task in the contestant's fastest form, without the template.
trait Contestant {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>>;
    fn decode(&mut self, ids: &[u32]) -> Result<usize>;

    fn encode(&mut self, text: &str) -> Result<usize> {
        Ok(self.ids(text)?.len())
    }
    fn offsets(&mut self, _: &str) -> Result<usize> {
        Err("it has no offsets".into())
    }
    fn batch(&mut self, _: &[&str]) -> Result<usize> {
        Err("it has no batches".into())
    }
}

struct Tok {
    tokenizer: tok::Tokenizer,
    options: EncodeOptions,
    ids: Vec<u32>,
    encoding: Encoding,
    text: String,
}

impl Contestant for Tok {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        self.encode(text)?;
        Ok(self.ids.clone())
    }
    fn encode(&mut self, text: &str) -> Result<usize> {
        self.ids.clear();
        self.tokenizer.encode_into(text, &self.options, &mut self.ids)?;
        Ok(self.ids.len())
    }
    fn offsets(&mut self, text: &str) -> Result<usize> {
        self.tokenizer.encode_full_into(text, &self.options, &mut self.encoding)?;
        Ok(self.encoding.len())
    }
    fn batch(&mut self, texts: &[&str]) -> Result<usize> {
        self.tokenizer.encode_batch_into(texts, &self.options, &mut self.ids, &mut Vec::new())?;
        Ok(self.ids.len())
    }
    fn decode(&mut self, ids: &[u32]) -> Result<usize> {
        self.text.clear();
        self.tokenizer.decode_into(ids, &DecodeOptions::new(), &mut self.text)?;
        Ok(self.text.len())
    }
}

impl Contestant for fastokens::Tokenizer {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        Ok(fastokens::Tokenizer::encode(self, text)?)
    }
    fn batch(&mut self, texts: &[&str]) -> Result<usize> {
        Ok(self.encode_batch(texts, false)?.len())
    }
    fn decode(&mut self, ids: &[u32]) -> Result<usize> {
        Ok(fastokens::Tokenizer::decode(self, ids, false)?.len())
    }
}

impl Contestant for tokie::Tokenizer {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        Ok(self.encode_ids(text, false))
    }
    fn offsets(&mut self, text: &str) -> Result<usize> {
        Ok(self.encode_with_offsets(text, false).ids.len())
    }
    fn batch(&mut self, texts: &[&str]) -> Result<usize> {
        Ok(self.encode_batch_flat(texts, false).0.len())
    }
    fn decode(&mut self, ids: &[u32]) -> Result<usize> {
        Ok(tokie::Tokenizer::decode(self, ids).map_or(0, |text| text.len()))
    }
}

impl Contestant for snaptokens::Tokenizer {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        Ok(snaptokens::Tokenizer::encode(self, text)?)
    }
    fn batch(&mut self, texts: &[&str]) -> Result<usize> {
        Ok(self.encode_batch_ragged(texts, false)?.0.len())
    }
    fn decode(&mut self, ids: &[u32]) -> Result<usize> {
        Ok(snaptokens::Tokenizer::decode(self, ids, false)?.len())
    }
}

struct Tokenizers {
    tokenizer: tokenizers::Tokenizer,
    options: tokenizers::EncodeOptions,
    tokens: Vec<tokenizers::Token>,
}

impl Contestant for Tokenizers {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        self.encode(text)?;
        Ok(self.tokens.iter().map(|token| token.id()).collect())
    }
    fn encode(&mut self, text: &str) -> Result<usize> {
        self.tokens.clear();
        self.tokenizer.encode_into(text, &self.options, &mut self.tokens)?;
        Ok(self.tokens.len())
    }
    fn batch(&mut self, texts: &[&str]) -> Result<usize> {
        Ok(self.tokenizer.encode(texts, &self.options).wait()?.len())
    }
    fn decode(&mut self, ids: &[u32]) -> Result<usize> {
        Ok(self.tokenizer.decode(ids, &tokenizers::DecodeOptions::keep_specials())?.len())
    }
}

impl Contestant for kitoken::Kitoken {
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        Ok(kitoken::Kitoken::encode(self, text, true)?)
    }
    fn decode(&mut self, ids: &[u32]) -> Result<usize> {
        Ok(kitoken::Kitoken::decode(self, ids, true)?.len())
    }
}

fn load(who: &str, file: &str) -> Result<Box<dyn Contestant>> {
    Ok(match who {
        "tok" => Box::new(Tok {
            tokenizer: tok::load(file)?,
            options: EncodeOptions::new().add_special_tokens(false),
            ids: Vec::new(),
            encoding: Encoding::default(),
            text: String::new(),
        }),
        "fastokens" => Box::new(fastokens::Tokenizer::from_file(file.as_ref())?),
        "snaptokens" => Box::new(snaptokens::Tokenizer::from_file(file.as_ref())?),
        "tokenizers 1.0" => Box::new(Tokenizers {
            tokenizer: tokenizers::from_file(file)?,
            options: tokenizers::EncodeOptions::no_specials(),
            tokens: Vec::new(),
        }),
        "tokie" => Box::new(tokie::Tokenizer::from_json(file)?),
        "kitoken" => Box::new(kitoken::Kitoken::from_file(file)?),
        _ => return Err(format!("no contestant is called {who}").into()),
    })
}

fn resident_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
    kilobytes.map_or(f64::NAN, |kilobytes| kilobytes * 1024.0 / 1e6)
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let [_, who, file, task, documents, rest @ ..] = &args[..] else {
        return Err("usage: contestant WHO TOKENIZER TASK DOCUMENTS [check]".into());
    };
    let bytes = std::fs::read(documents)?;
    let documents = bytes.split(|&byte| byte == 0xFF).map(std::str::from_utf8).collect::<std::result::Result<Vec<_>, _>>()?;

    let (memory, start) = (resident_megabytes(), Instant::now());
    let mut contestant = load(who, file)?;
    // Some build their tables in the first call.
    contestant.encode("Hello, world")?;
    let loading = start.elapsed().as_secs_f64();

    let to_decode = documents.iter().filter(|_| task == "decode").map(|text| contestant.ids(text)).collect::<Result<Vec<_>>>()?;
    let (warming, timed) = documents.split_at(if task == "warm" { documents.len() / 2 } else { 0 });
    warming.iter().try_for_each(|text| contestant.encode(text).map(drop))?;
    let start = Instant::now();
    black_box(match task.as_str() {
        "ids" | "lines" | "warm" => timed.iter().map(|text| contestant.encode(text)).sum(),
        "offsets" => documents.iter().map(|text| contestant.offsets(text)).sum(),
        "decode" => to_decode.iter().map(|ids| contestant.decode(ids)).sum(),
        "batch" => contestant.batch(&documents),
        _ => Err(format!("no task is called {task}").into()),
    }?);
    println!("{loading} {} {}", start.elapsed().as_secs_f64(), resident_megabytes() - memory);

    for text in documents.iter().filter(|_| !rest.is_empty()) {
        println!("{}", crc32fast::hash(&contestant.ids(text)?.iter().flat_map(|id| id.to_le_bytes()).collect::<Vec<_>>()));
    }
    Ok(())
}
