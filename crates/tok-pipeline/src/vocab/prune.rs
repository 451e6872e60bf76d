//! Keeps the tokens that serve a corpus, and numbers them anew.

use std::cmp::Reverse;

use super::{Usage, shape};
use crate::spec::{Merge, Model, Part, PieceKind, Spec, Vocab};
use crate::{Error, Tokenizer};

impl Usage {
    /// The tokenizer with `vocab_size` ids, or with only those that the texts need. Then they get the same pieces as
    /// before. The alphabet and the added, special and template's tokens always stay, and the ids keep their order.
    ///
    /// The other tokens are kept by how often they occur. In BPE that includes their use on the way to a longer one, so
    /// each kept token can still be reached.
    ///
    /// # Errors
    /// If the size is below that of what must stay or above the tokenizer's, if no text was counted, and for a custom or
    /// a renumbered model.
    pub fn prune(&self, vocab_size: Option<usize>) -> Result<Tokenizer, Error> {
        let (tokenizer, spec, parts) =
            (&self.tokenizer, self.tokenizer.spec(), shape::parts(&self.tokenizer));
        if self.counts.iter().all(|&count| count == 0) {
            return Err(tok_models::Error::EmptyCorpus.into());
        }
        let vocab = spec.model.vocab();
        let parts_of =
            |id: u32| parts[id as usize].into_iter().flatten().filter(|&part| vocab.token(part).is_some());
        let length = |id: u32| vocab.token(id).map_or(0, <[u8]>::len);
        let (mut ids, mut uses): (Vec<u32>, _) =
            (vocab.iter().map(|(id, _)| id).collect(), self.counts.clone());
        ids.sort_by_key(|&id| Reverse(length(id)));
        for &id in &ids {
            parts_of(id).for_each(|part| uses[part as usize] += uses[id as usize]);
        }
        ids.sort_by_key(|&id| (Reverse(uses[id as usize]), id));

        // Keeps a token with all that it is made of, if that fits in `room`. Returns how many tokens that took.
        let mut is_kept = vec![false; tokenizer.vocab_size()];
        let mut keep = |id: u32, room: usize| {
            let (mut waiting, mut new) = (vec![id], Vec::new());
            while let Some(id) = waiting.pop() {
                if is_kept.get(id as usize) == Some(&false) {
                    is_kept[id as usize] = true;
                    new.push(id);
                    waiting.extend(parts_of(id));
                }
            }
            let fits = new.len() <= room;
            new.iter().for_each(|&id| is_kept[id as usize] = fits);
            if fits { new.len() } else { 0 }
        };
        let floor: usize = essential(spec).map(|id| keep(id, usize::MAX)).sum();
        let (asked, all) = (vocab_size.unwrap_or(tokenizer.vocab_size()), tokenizer.vocab_size());
        if !(floor..=all).contains(&asked) {
            let reason = format!(
                "is {asked}, but the tokenizer has {all} ids, and its alphabet and added tokens take {floor}"
            );
            return Err(crate::ChoiceError::Invalid("vocab_size", reason).into());
        }
        let wanted = ids.into_iter().filter(|&id| vocab_size.is_some() || uses[id as usize] > 0);
        let mut room = asked - floor;
        wanted.for_each(|id| room -= keep(id, room));
        Tokenizer::new(renumber(spec, &is_kept)?)
    }
}

/// The ids that stay whatever the corpus.
fn essential(spec: &Spec) -> impl Iterator<Item = u32> {
    let is_marked = |id: u32| {
        spec.model
            .pieces()
            .is_some_and(|it| !matches!(it.kinds[id as usize], PieceKind::Normal | PieceKind::Unused))
    };
    let own = spec.model.vocab().iter().map(|(id, _)| id);
    let template = spec.template.single.iter().chain(&spec.template.pair);
    own.filter(move |&id| shape::is_in_alphabet(&spec.model, id) || is_marked(id))
        .chain(spec.added_tokens.iter().map(|token| token.id))
        .chain(template.filter_map(|part| if let Part::Special { id, .. } = part { Some(*id) } else { None }))
        .chain(spec.metadata.roles.keys().filter_map(|role| spec.role_id(role)))
        .chain(spec.model.unknown())
        .chain(spec.metadata.pad_id)
}

fn renumber(old: &Spec, is_kept: &[bool]) -> Result<Spec, Error> {
    fn retain<T>(values: &mut Vec<T>, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        values.retain(|_| is_kept.next() == Some(&true));
    }
    let mut free = 0..;
    let ids: Vec<Option<u32>> = is_kept.iter().map(|&is_kept| is_kept.then(|| free.next())?).collect();
    let new = |id: u32| ids.get(id as usize).copied().flatten();
    let kept = Vocab::new(old.model.vocab().iter().filter_map(|(id, token)| Some((token, new(id)?))))?;
    let mut spec = old.clone();
    match &mut spec.model {
        Model::Bpe { vocab, merges, options, .. } => {
            let merge = |it: &Merge| {
                Some(Merge { left: new(it.left)?, right: new(it.right)?, result: new(it.result)? })
            };
            (*vocab, options.unknown) = (kept, options.unknown.and_then(new));
            *merges = merges.iter().filter_map(merge).collect();
        }
        Model::Ranks(vocab) => *vocab = kept,
        Model::WordPiece { vocab, unknown, .. } | Model::WordLevel { vocab, unknown } => {
            (*vocab, *unknown) = (kept, unknown.and_then(new));
        }
        Model::Unigram { vocab, scores, unknown, .. } => {
            retain(scores, is_kept);
            (*vocab, *unknown) = (kept, unknown.and_then(new));
        }
        Model::SentencePieceUnigram(pieces) | Model::SentencePieceBpe(pieces) => {
            retain(&mut pieces.scores, is_kept);
            retain(&mut pieces.kinds, is_kept);
            pieces.vocab = kept;
        }
        _ => {
            return Err(Error::Options(
                "a custom model, or one with two vocabularies, can't be pruned".into(),
            ));
        }
    }
    let template = spec.template.single.iter_mut().chain(&mut spec.template.pair);
    let in_template =
        template.filter_map(|part| if let Part::Special { id, .. } = part { Some(id) } else { None });
    for id in spec.added_tokens.iter_mut().map(|token| &mut token.id).chain(in_template) {
        *id = new(*id).unwrap_or(*id);
    }
    spec.metadata.pad_id = spec.metadata.pad_id.and_then(new);
    Ok(spec)
}
