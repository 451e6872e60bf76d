//! What a model's tokens are made of.

use ahash::AHashMap;

use crate::Tokenizer;
use crate::spec::{BpeOptions, Merge, Model, PieceKind};

/// The byte that an id stands for, if it is one of a model's fallback bytes.
pub(crate) fn byte_of(model: &Model, id: u32) -> Option<u8> {
    let falls_back = match model {
        Model::Bpe { options, .. } => options.byte_fallback,
        Model::Unigram { byte_fallback, .. } => *byte_fallback,
        _ => model.pieces()?.kinds.get(id as usize) == Some(&PieceKind::Byte),
    };
    let digits = model.vocab().token(id)?.strip_prefix(b"<0x")?.strip_suffix(b">")?;
    u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().filter(|_| falls_back && digits.len() == 2)
}

/// What marks a token that continues a word, and one that ends it. Either may be empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Affixes<'a> {
    pub prefix: &'a str,
    pub suffix: &'a str,
}

impl<'a> Affixes<'a> {
    pub fn of(model: &'a Model) -> Self {
        match model {
            Model::Bpe { options: BpeOptions { continuing_prefix, end_of_word_suffix, .. }, .. } => {
                Self { prefix: continuing_prefix, suffix: end_of_word_suffix }
            }
            Model::WordPiece { prefix, .. } => Self { prefix, suffix: "" },
            _ => Self::default(),
        }
    }

    pub fn is_none(self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty()
    }

    /// A token's prefix, its own text and its suffix.
    pub fn split(self, token: &[u8]) -> [&[u8]; 3] {
        let rest = token.strip_prefix(self.prefix.as_bytes()).filter(|it| !it.is_empty()).unwrap_or(token);
        let own = rest.strip_suffix(self.suffix.as_bytes()).filter(|it| !it.is_empty()).unwrap_or(rest);
        [&token[..token.len() - rest.len()], own, &rest[own.len()..]]
    }
}

/// Whether a token of the model is a character or a byte, in any of its forms.
pub(super) fn is_in_alphabet(model: &Model, id: u32) -> bool {
    let token = model.vocab().token(id).unwrap_or_default();
    let [_, own, _] = Affixes::of(model).split(token);
    let is_one = own.len() == 1
        || !model.is_over_bytes() && str::from_utf8(own).is_ok_and(|own| own.chars().count() == 1)
        || token == Affixes::of(model).suffix.as_bytes();
    is_one && !matches!(model, Model::WordLevel { .. }) || byte_of(model, id).is_some()
}

/// For each token of a BPE model, the two that it is merged from. Though several merges may spell it, those inside its
/// span happen in the same order wherever it stands, so at most one ever makes it.
pub(super) fn parts(tokenizer: &Tokenizer) -> Vec<Option<[u32; 2]>> {
    let (model, mut parts) = (&tokenizer.spec().model, vec![None; tokenizer.vocab_size()]);
    let Model::Bpe { vocab, merges, .. } = model else {
        for Merge { left, right, result } in tokenizer.tables().merges.unwrap_or_default() {
            parts[result as usize] = Some([left, right]);
        }
        return parts;
    };
    let ranks: AHashMap<[u32; 2], (usize, u32)> =
        merges.iter().enumerate().map(|(rank, it)| ([it.left, it.right], (rank, it.result))).collect();
    let length = |id: u32| vocab.token(id).map_or(0, <[u8]>::len);
    let mut shortest_first: Vec<&Merge> = merges.iter().collect();
    shortest_first.sort_by_key(|merge| length(merge.result));
    let mut symbols = vec![Vec::new(); parts.len()];
    for &Merge { left, right, result } in shortest_first {
        if !symbols[result as usize].is_empty() {
            continue;
        }
        let of = |id: u32| Some(symbols[id as usize].clone()).filter(|it| !it.is_empty()).unwrap_or(vec![id]);
        let mut word = [of(left), of(right)].concat();
        symbols[result as usize].clone_from(&word);
        let best = |word: &[u32]| {
            (1..word.len()).filter_map(|at| Some((*ranks.get(&[word[at - 1], word[at]])?, at))).min()
        };
        while let Some(((_, merged), at)) = best(&word) {
            if word.len() == 2 && merged == result {
                parts[result as usize] = Some([word[0], word[1]]);
            }
            word.splice(at - 1..=at, [merged]);
        }
    }
    parts
}
