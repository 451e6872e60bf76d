//! Adds tokens to a tokenizer: the characters that it lacks, and then merges of the tokens that it gives today.

mod alphabet;
mod rules;

use tok_models::Scratch;
use tok_models::train::{self, Monitor, Options, WordCounts};

use self::rules::is_ordinary;
use super::words::{MARKER, Words};
use crate::spec::{Merge, Model, PieceKind, Spec, Splitter, Vocab};
use crate::vocab::Affixes;
use crate::{Error, Tokenizer};

/// How much likelier than its two parts a new Unigram piece is at the least, in nats, so that it wins over them.
const MARGIN: f64 = 0.5;

pub(super) fn words(base: &Tokenizer) -> Result<Words, Error> {
    let spec = base.spec();
    if matches!(spec.model, Model::WordLevel { .. } | Model::Renumbered { .. } | Model::Custom(_)) {
        return Err(Error::Options("only a BPE, Unigram or WordPiece tokenizer can be extended".into()));
    }
    let is_unigram = scores(&spec.model).is_some();
    let keeps_text = |it: &Splitter| match it {
        Splitter::Metaspace { split, marker, .. } => !split || is_unigram && *marker == MARKER,
        _ => is_unigram && matches!(it, Splitter::Whitespace),
    };
    let has_affixes = !Affixes::of(&spec.model).is_none();
    let raw = spec.splitters.iter().all(keeps_text) && !spec.model.is_over_bytes() && !has_affixes;
    Ok(Words { tokenizer: base.clone(), raw })
}

pub(super) fn learn(
    base: &Tokenizer,
    mut counts: WordCounts,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<Spec, Error> {
    if words(base)?.raw {
        counts = rules::obey(base, &counts);
    }
    let (mut spec, old) = (base.spec().clone(), base.spec().model.vocab());
    // Added tokens join the vocabulary, since tokenizer.json would otherwise number them after the new tokens.
    let outside = spec.added_tokens.iter().filter(|token| old.token(token.id).is_none());
    let taken =
        old.iter().map(|(id, token)| (token, id)).chain(outside.map(|it| (it.content.as_bytes(), it.id)));
    let (characters, first) = (alphabet::missing(base, &counts, options), base.vocab_size());
    let wider = Vocab::new(taken.chain(characters.iter().map(|(it, _)| it.as_bytes()).zip(first as u32..)))?;
    grow(&mut spec.model, &wider, first, &[], characters.iter().map(|(_, share)| share.ln()))?;
    let tokenizer = if characters.is_empty() { base.clone() } else { Tokenizer::new(spec.clone())? };

    let stretches = segment(&tokenizer, &counts)?;
    let affixes = Affixes::of(&base.spec().model);
    let mut options = options.clone();
    options.extended_suffix = affixes.suffix.into();
    let (vocab, merges) = train::extend_bpe(&wider, affixes.prefix, &stretches, &options, monitor)?;
    drop(stretches);
    let known = scores(&spec.model);
    let grown = |shares: &dyn Fn(u32) -> f64| {
        let (mut spec, mut all) = (spec.clone(), known.clone().unwrap_or_default());
        for merge in merges.iter().filter(|_| known.is_some()) {
            let least = all[merge.left as usize] + all[merge.right as usize] + MARGIN;
            all.push(shares(merge.result).ln().max(least));
        }
        grow(&mut spec.model, &vocab, wider.len(), &merges, all.into_iter().skip(wider.len())).map(|()| spec)
    };
    let spec = grown(&|_| 0.0)?;
    if known.is_none() {
        return Ok(spec);
    }
    // A Unigram piece's probability is its share of the tokens, which can be counted once it is in use.
    let mut uses = vec![0; vocab.len()];
    for (ids, count) in segment(&Tokenizer::new(spec)?, &counts)? {
        ids.into_iter().for_each(|id| uses[id as usize] += count);
    }
    let total = uses.iter().sum::<u64>() as f64;
    grown(&|id| uses[id as usize] as f64 / total)
}

/// The log probabilities, if it is a Unigram model.
fn scores(model: &Model) -> Option<Vec<f64>> {
    match model {
        Model::Unigram { scores, .. } => Some(scores.clone()),
        Model::SentencePieceUnigram(pieces) => Some(pieces.scores.iter().copied().map(f64::from).collect()),
        _ => None,
    }
}

/// Gives a model a larger vocabulary. Its ids from `first` on are new tokens, with these merges and Unigram scores.
/// Any others that the model lacks are added tokens.
fn grow(
    model: &mut Model,
    all: &Vocab,
    first: usize,
    new_merges: &[Merge],
    new_scores: impl Iterator<Item = f64>,
) -> Result<(), Error> {
    let is_unigram = matches!(model, Model::SentencePieceUnigram(_));
    match model {
        Model::Bpe { vocab, merges, .. } => {
            vocab.clone_from(all);
            merges.extend(new_merges);
        }
        Model::Ranks(vocab) => {
            let is_ranked = |&(id, _): &(u32, &[u8])| vocab.token(id).is_some() || id as usize >= first;
            *vocab = Vocab::new(all.iter().filter(is_ranked).map(|(id, token)| (token, id)))?;
        }
        Model::WordPiece { vocab, .. } => vocab.clone_from(all),
        Model::Unigram { vocab, scores, .. } => {
            scores.resize(first, scores.iter().copied().fold(0.0, f64::min));
            scores.extend(new_scores);
            vocab.clone_from(all);
        }
        Model::SentencePieceBpe(pieces) | Model::SentencePieceUnigram(pieces) => {
            pieces.kinds.resize(first, PieceKind::Control);
            pieces.kinds.resize(all.len(), PieceKind::Normal);
            let mut score = pieces.scores.iter().copied().fold(0.0, f32::min);
            pieces.scores.resize_with(if is_unigram { first } else { all.len() }, || {
                score = (score - 1.0).min(score.next_down());
                score
            });
            pieces.scores.extend(new_scores.filter(|_| is_unigram).map(|score| score as f32));
            pieces.vocab.clone_from(all);
        }
        _ => {}
    }
    Ok(())
}

/// Each word as the model encodes it, cut at the tokens that aren't ordinary.
fn segment(base: &Tokenizer, words: &WordCounts) -> Result<Vec<(Vec<u32>, u64)>, Error> {
    let (model, unknown) = (base.inner.engine.general()?.model.get(), base.spec().model.unknown());
    let is_barrier: Vec<bool> =
        (0..base.vocab_size() as u32).map(|id| Some(id) == unknown || !is_ordinary(base, id)).collect();
    let (mut stretches, mut scratch, mut tokens) = (Vec::new(), Scratch::default(), Vec::new());
    for (word, count) in words.iter() {
        tokens.clear();
        model.tokenize(word, &mut scratch, &mut tokens)?;
        for stretch in tokens.split(|token| is_barrier[token.id as usize]) {
            stretches.push((stretch.iter().map(|token| token.id).collect(), count));
        }
    }
    Ok(stretches)
}
