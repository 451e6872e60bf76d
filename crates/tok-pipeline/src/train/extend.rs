//! Adds merges to a BPE tokenizer. They rank below its own, so they start from the tokens that it gives today.

use tok_models::Scratch;
use tok_models::train::{self, Monitor, Options, WordCounts};

use super::words::Words;
use crate::spec::{Model, PieceKind, Spec, Splitter, Vocab};
use crate::{Error, Tokenizer};

pub(super) fn words(base: &Tokenizer) -> Result<Words, Error> {
    let spec = base.spec();
    if !matches!(spec.model, Model::Bpe { .. } | Model::Ranks(_) | Model::SentencePieceBpe(_)) {
        return Err(Error::Options("only a BPE tokenizer can be extended".into()));
    }
    let never_splits = spec.splitters.iter().all(|it| matches!(it, Splitter::Metaspace { split: false, .. }));
    Ok(Words { tokenizer: base.clone(), raw: never_splits && !spec.model.is_over_bytes() })
}

pub(super) fn learn(
    base: &Tokenizer,
    words: WordCounts,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<Spec, Error> {
    let mut spec = base.spec().clone();
    let old = base.spec().model.vocab();
    // Added tokens join the vocabulary, since tokenizer.json would otherwise number them after the new tokens.
    let outside = spec.added_tokens.iter().filter(|token| old.token(token.id).is_none());
    let taken = Vocab::new(
        old.iter().map(|(id, token)| (token, id)).chain(outside.map(|it| (it.content.as_bytes(), it.id))),
    )?;
    let prefix = if let Model::Bpe { options, .. } = &spec.model { &*options.continuing_prefix } else { "" };
    let (vocab, new) = train::extend_bpe(&taken, prefix, &segment(base, words)?, options, monitor)?;

    match &mut spec.model {
        Model::Bpe { vocab: tokens, merges, .. } => {
            *tokens = vocab;
            merges.extend(new);
        }
        Model::Ranks(tokens) => {
            let is_ranked = |&(id, _): &(u32, &[u8])| old.token(id).is_some() || id as usize >= taken.len();
            *tokens = Vocab::new(vocab.iter().filter(is_ranked).map(|(id, token)| (token, id)))?;
        }
        Model::SentencePieceBpe(pieces) => {
            pieces.kinds.resize(taken.len(), PieceKind::Control);
            pieces.kinds.resize(vocab.len(), PieceKind::Normal);
            let mut score = pieces.scores.iter().copied().fold(0.0, f32::min);
            pieces.scores.resize_with(vocab.len(), || {
                score = (score - 1.0).min(score.next_down());
                score
            });
            pieces.vocab = vocab;
        }
        _ => {}
    }
    Ok(spec)
}

/// Each word as the model encodes it, cut at the tokens that don't stand for their own text.
fn segment(base: &Tokenizer, words: WordCounts) -> Result<Vec<(Vec<u32>, u64)>, Error> {
    let (model, spec) = (base.inner.engine.general()?.model.get(), &base.spec().model);
    let mut is_barrier = vec![false; base.vocab_size()];
    for (id, token) in spec.vocab().iter() {
        is_barrier[id as usize] = match spec {
            Model::SentencePieceBpe(pieces) => pieces.kinds[id as usize] != PieceKind::Normal,
            Model::Bpe { options, .. } => {
                options.byte_fallback && matches!(token, [b'<', b'0', b'x', _, _, b'>'])
            }
            _ => false,
        };
    }
    let special = base.spec().added_tokens.iter().filter(|token| token.special).map(|token| token.id);
    special.chain(spec.unknown()).for_each(|id| is_barrier[id as usize] = true);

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
