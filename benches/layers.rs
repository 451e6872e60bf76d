//! Each layer on its own, with each fast path beside its plain twin.
//!
//! The text is the project's docs, or the file that `TOK_BENCH_TEXT` names. For the comparison with other libraries
//! see `cargo xtask bench`.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tok::batch::{Batch, Padding, Planner, pad_into};
use tok::models::{Bpe, Model, Scratch, Unigram, Vocab, WordPiece};
use tok::normalize::{BertOptions, Form, Normalizer};
use tok::pretokenize::{Behavior, Dialect, Splitter, patterns};
use tok::{EncodeOptions, Mode};

fn text() -> String {
    let docs = || {
        [
            include_str!("../docs/architecture.md"),
            include_str!("../docs/cli.md"),
            include_str!("../docs/formats.md"),
        ]
        .concat()
    };
    std::env::var_os("TOK_BENCH_TEXT").map_or_else(docs, |path| std::fs::read_to_string(path).unwrap())
}

fn group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    text: &str,
) -> criterion::BenchmarkGroup<'a, criterion::measurement::WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Bytes(text.len() as u64));
    group
}

fn normalize(criterion: &mut Criterion) {
    let text = text();
    let mut group = group(criterion, "normalize", &text);
    for (name, fast) in
        [("nfc", Normalizer::form(Form::Nfc)), ("bert", Normalizer::bert(BertOptions::default()))]
    {
        for (twin, normalizer) in [("plain", fast.plain()), ("fast", fast)] {
            group.bench_function(format!("{name}/{twin}"), |b| {
                b.iter(|| normalizer.normalize(black_box(&text)))
            });
        }
    }
}

fn pretokenize(criterion: &mut Criterion) {
    let text = text();
    let mut group = group(criterion, "pretokenize", &text);
    for (name, pattern) in
        [("gpt2", patterns::GPT2), ("cl100k", patterns::CL100K), ("o200k", patterns::O200K)]
    {
        let fast = Splitter::regex(pattern, Dialect::Tiktoken, Behavior::Isolated).unwrap();
        for (twin, splitter) in [("plain", fast.plain()), ("fast", fast)] {
            group.bench_function(format!("{name}/{twin}"), |b| b.iter(|| splitter.split(black_box(&text))));
        }
    }
}

/// Every word goes to the model, as on a cache miss. All three get r50k's tokens.
fn models(criterion: &mut Criterion) {
    let text = text();
    let vocab = tok::load("r50k_base").unwrap().spec().model.vocab().clone();
    let texts =
        Vocab::from_tokens(vocab.iter().filter_map(|(_, token)| std::str::from_utf8(token).ok())).unwrap();
    let scores = (0..texts.len()).map(|rank| -(rank as f64 + 2.0).ln()).collect();
    let models: [(&str, Box<dyn Model>); 3] = [
        ("bpe", Box::new(Bpe::from_ranks(vocab, None).unwrap())),
        ("wordpiece", Box::new(WordPiece::new(texts.clone(), "", Some(0), 100).expect("a small vocabulary"))),
        ("unigram", Box::new(Unigram::new(texts, scores, Some(0), false).unwrap())),
    ];
    let (mut group, mut scratch, mut tokens) =
        (group(criterion, "models", &text), Scratch::default(), Vec::new());
    for (name, model) in &models {
        for twin in ["plain", "fast"] {
            let tokenize = if twin == "plain" { <dyn Model>::tokenize_plain } else { <dyn Model>::tokenize };
            group.bench_function(format!("{name}/{twin}"), |b| {
                b.iter(|| {
                    tokens.clear();
                    text.split_whitespace()
                        .try_for_each(|word| tokenize(&**model, word, &mut scratch, &mut tokens))
                })
            });
        }
    }
}

fn pipeline(criterion: &mut Criterion) {
    let (text, tokenizer) = (text(), tok::load("o200k_base").unwrap());
    let (reference, ids) = (tokenizer.with_mode(Mode::Reference).unwrap(), tokenizer.encode(&text).unwrap());
    group(criterion, "pipeline", &text)
        .bench_function("reference", |b| b.iter(|| reference.encode(&text)))
        .bench_function("cold", |b| b.iter(|| tokenizer.with_cache_bytes(32 << 20).encode(&text)))
        .bench_function("warm", |b| b.iter(|| tokenizer.encode(&text)))
        .bench_function("warm with offsets", |b| {
            b.iter(|| tokenizer.encode_full(&text, &EncodeOptions::new()))
        })
        .bench_function("decode", |b| b.iter(|| tokenizer.decode(&ids)));
}

fn batch(criterion: &mut Criterion) {
    let text = text();
    let rows: Vec<Vec<u32>> = text.lines().map(|line| line.bytes().map(u32::from).collect()).collect();
    let (planner, mut batch) = (Planner::new().batch_size(32).group_by_length(true), Batch::<i64>::default());
    group(criterion, "batch", &text).bench_function("group and pad", |b| {
        b.iter(|| {
            let plan = planner.plan(&rows)?;
            plan.windows().iter().try_for_each(|window| {
                pad_into(&rows, window.start, window.len(), Some(plan.order()), &Padding::new(0), &mut batch)
            })
        })
    });
}

criterion_group!(layers, normalize, pretokenize, models, pipeline, batch);
criterion_main!(layers);
