//! Our merges are tokenizers' under its tie rule, and what we train gives the same ids in the reference libraries.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use tok::Tokenizer;
use tok::spec::{Model, Normalizer};
use tok::train::{self, Config, Criterion, Kind, Ties, WordBoundary};

use super::Run;
use super::compare::ours::answer;
use super::compare::reference::{Input, Outcome};
use super::compare::{Comparer, inputs, same_tokens};
use crate::corpora::{self, Corpus};
use crate::{process, python};

const SIZE: usize = 6000;

pub fn run(run: &mut Run) -> Result<()> {
    if run.record {
        println!("nothing to record: this suite asks the references live");
        return Ok(());
    }
    let (corpora, folder) = (corpora::golden()?, tempfile::tempdir()?);
    for corpus in &corpora {
        for (name, kind) in
            [("byte-bpe", Kind::ByteBpe), ("bpe", Kind::Bpe(WordBoundary::Suffix(String::new())))]
        {
            run.check(&format!("merges of {name} on {}", corpus.name), || {
                same_merges(kind, corpus, folder.path())
            });
        }
    }

    // The second half of the inputs from each corpus is unseen.
    let texts: Vec<&str> = corpora.iter().flat_map(|corpus| corpus.documents(200_000)).collect();
    let mut inputs: Vec<Input> = inputs::awkward(1000)?.into_iter().map(Input::new).collect();
    inputs.extend(corpora.iter().flat_map(|corpus| corpus.documents(400_000)).map(Input::new));
    let mut comparer = Comparer::default();
    for (name, config) in configs(&texts)? {
        run.check(name, || {
            loads_alike(&mut comparer, &learn(config, &texts)?, &folder.path().join(name), &inputs)?;
            Ok(format!("the same ids on {} inputs", inputs.len()))
        });
    }
    Ok(())
}

/// Saves a tokenizer, and compares its ids with those that the reference library gives for the file.
pub fn loads_alike(
    comparer: &mut Comparer,
    tokenizer: &Tokenizer,
    path: &Path,
    inputs: &[Input],
) -> Result<()> {
    tok::save(tokenizer, path)?;
    let outcomes = comparer.reference(path)?.encode(inputs)?;
    ensure!(outcomes.len() == inputs.len(), "not one answer for each input");
    for (input, outcome) in inputs.iter().zip(outcomes) {
        let Outcome::Answer(theirs) = outcome else { bail!("{:?} gives {outcome:?}", input.text) };
        let ours = answer(tokenizer, input)?;
        same_tokens("ids", input, &ours, &ours.ids, &theirs.ids)?;
    }
    Ok(())
}

fn config(kind: Kind, change: fn(&mut Config)) -> Config {
    let mut config = Config::new(kind);
    (config.options.vocab_size, config.held_out) = (Some(SIZE), 0.0);
    change(&mut config);
    config
}

fn learn(config: Config, texts: &[&str]) -> Result<Tokenizer> {
    Ok(train::train(config, texts, &mut train::unwatched)?.tokenizer)
}

/// By the name of the file to write.
fn configs(texts: &[&str]) -> Result<Vec<(&'static str, Config)>> {
    let usual = |kind| config(kind, |_| {});
    let native = |kind| config(kind, |it| it.sentencepiece = true);
    let lossy = |kind| config(kind, |it| (it.sentencepiece, it.byte_fallback) = (true, false));
    let extended = |mut base: Config| {
        base.options.vocab_size = Some(1000);
        learn(base, &texts[..20]).map(|base| usual(Kind::Extend(base)))
    };
    Ok(vec![
        ("byte-bpe.json", usual(Kind::ByteBpe)),
        ("bpe-suffix.json", usual(Kind::Bpe(WordBoundary::Suffix("</w>".into())))),
        ("bpe-marker.json", usual(Kind::Bpe(WordBoundary::Marker('▁')))),
        (
            "bpe-pattern.json",
            config(Kind::Bpe(WordBoundary::Marker('Ġ')), |it| it.pattern = Some(r"\p{L}+".into())),
        ),
        ("wordpiece.json", usual(Kind::WordPiece(Criterion::default()))),
        ("wordlevel.json", config(Kind::WordLevel, |it| it.normalizers.push(Normalizer::Lowercase))),
        ("unigram.json", usual(Kind::Unigram)),
        ("unigram.model", native(Kind::Unigram)),
        ("unigram-no-bytes.model", lossy(Kind::Unigram)),
        ("sentencepiece-bpe.json", usual(Kind::SentencePieceBpe)),
        ("sentencepiece-bpe.model", native(Kind::SentencePieceBpe)),
        ("sentencepiece-bpe-no-bytes.model", lossy(Kind::SentencePieceBpe)),
        ("user-token.json", config(Kind::SentencePieceBpe, |it| it.user_tokens.push("of the".into()))),
        (
            "user-token.model",
            config(Kind::Unigram, |it| (it.sentencepiece, it.user_tokens) = (true, vec!["of the".into()])),
        ),
        ("extended-byte-bpe.json", extended(usual(Kind::ByteBpe))?),
        ("extended-sentencepiece-bpe.json", extended(usual(Kind::SentencePieceBpe))?),
        ("extended-sentencepiece-bpe.model", extended(native(Kind::SentencePieceBpe))?),
    ])
}

fn same_merges(kind: Kind, corpus: &Corpus, folder: &Path) -> Result<String> {
    let texts = corpus.documents(usize::MAX);
    let ours = learn(config(kind, |it| it.options.ties = Ties::LowestIds), &texts)?;
    let paths = ["ours.json", "texts.json", "theirs.json"].map(|name| folder.join(name));
    tok::save(&ours, &paths[0])?;
    fs::write(&paths[1], serde_json::to_vec(&texts)?)?;
    process::output(python::REFERENCES.script("train.py")?.arg("retrain").args(&paths))?;
    let theirs = tok::load(&paths[2])?;

    let (Model::Bpe { vocab, merges, .. }, Model::Bpe { vocab: their_vocab, merges: their_merges, .. }) =
        (&ours.spec().model, &theirs.spec().model)
    else {
        bail!("a model is not BPE");
    };
    let same = merges.iter().zip(their_merges).take_while(|(a, b)| a == b).count();
    ensure!(
        merges == their_merges,
        "merge {same} is {:?}, not {:?}",
        merges.get(same),
        their_merges.get(same)
    );
    ensure!(vocab == their_vocab, "the merges are the same, but not the tokens");
    Ok(format!("{same} merges, and every id"))
}
