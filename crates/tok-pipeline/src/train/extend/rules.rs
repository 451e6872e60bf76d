//! The rules that a SentencePiece-style model was trained under, such as to split digits. No file states them for sure,
//! so they are read from its tokens: two kinds of character may be neighbours only if they are in some old token.

use tok_models::train::WordCounts;

use crate::Tokenizer;
use crate::spec::PieceKind;
use crate::train::words::MARKER;
use crate::vocab::byte_of;

const KINDS: usize = 4;

fn kind(c: char) -> usize {
    match c {
        MARKER => 0,
        '0'..='9' | '０'..='９' => 1,
        _ if c.is_whitespace() => 2,
        _ => 3,
    }
}

/// The kinds of each two neighbours, and where the second starts.
fn neighbours(text: &str) -> impl Iterator<Item = ([usize; 2], usize)> {
    text.chars().zip(text.char_indices().skip(1)).map(|(first, (at, second))| ([first, second].map(kind), at))
}

/// The words, cut wherever the model allows no token to cross.
pub(super) fn obey(base: &Tokenizer, words: &WordCounts) -> WordCounts {
    let (mut may_join, mut cut) = ([[false; KINDS]; KINDS], WordCounts::new());
    // Letters always may, or else a model of single characters could never grow.
    (may_join[0][3], may_join[3][3]) = (true, true);
    for (_, token) in base.spec().model.vocab().iter().filter(|&(id, _)| is_ordinary(base, id)) {
        neighbours(str::from_utf8(token).unwrap_or_default()).for_each(|([a, b], _)| may_join[a][b] = true);
    }
    for (word, count) in words.iter() {
        let (cuts, mut start) = (neighbours(word).filter(|&([a, b], _)| !may_join[a][b]), 0);
        for end in cuts.map(|(_, at)| at).chain([word.len()]) {
            cut.add(&word[std::mem::replace(&mut start, end)..end], count);
        }
    }
    cut
}

/// Whether a token stands for its own text, and so can be part of a longer one.
pub(super) fn is_ordinary(base: &Tokenizer, id: u32) -> bool {
    let model = &base.spec().model;
    let kind = model.pieces().and_then(|pieces| pieces.kinds.get(id as usize));
    !base.is_special(id) && byte_of(model, id).is_none() && kind.is_none_or(|&kind| kind == PieceKind::Normal)
}
