//! SentencePiece's `char` and `word` models, which only look text up. Each is stated as one of the other two.

use tok_pipeline::spec::{Decoder, Model, Normalizer, Pattern, PieceKind, Pieces, Spec, Vocab};

use crate::error::{Fault, quoted};

/// A BPE with nothing to merge.
pub(super) fn chars(mut pieces: Pieces) -> Result<Model, Fault> {
    pieces
        .kinds
        .iter_mut()
        .filter(|kind| **kind == PieceKind::Unused)
        .for_each(|kind| *kind = PieceKind::Normal);
    let mut texts = pieces.of_kind(PieceKind::Normal).map(|(_, piece)| String::from_utf8_lossy(piece));
    if let Some(long) = texts.find(|text| text.chars().count() > 1) {
        return Err(format!("it is a `char` model, and has the longer piece {}", quoted(&long)));
    }
    drop(texts);
    Ok(Model::SentencePieceBpe(pieces))
}

/// Normalized text has no spaces, so this can't be in it.
const BORDER: &str = "␃ ";

/// Makes a Unigram match only whole words, while a run of unknown words is still one token.
///
/// A border goes after each word and each piece. A word starts at `▁`, except perhaps the first, which then gets a
/// border in front too.
pub(super) fn match_whole_words(spec: &mut Spec) -> Result<(), Fault> {
    let (Model::SentencePieceUnigram(pieces), [Normalizer::SentencePiece(rules)], Some(decoders)) =
        (&mut spec.model, &spec.normalizers[..], &mut spec.decoders)
    else {
        return Ok(());
    };
    if !rules.escape_whitespaces || pieces.kinds.contains(&PieceKind::Byte) {
        return Err(
            "a `word` model with byte_fallback, or without escape_whitespaces, is not supported".into()
        );
    }
    let marked = pieces.vocab.iter().zip(&mut pieces.kinds).map(|((_, piece), kind)| {
        if matches!(kind, PieceKind::Control | PieceKind::Unknown) {
            return piece.to_vec();
        }
        *kind = PieceKind::Normal;
        let lead = if piece.starts_with("▁".as_bytes()) { "" } else { BORDER };
        [lead.as_bytes(), piece, BORDER.as_bytes()].concat()
    });
    pieces.vocab = Vocab::from_tokens(marked).map_err(|error| error.to_string())?;
    pieces.scores.fill(-1.0);

    let places = Pattern::Regex(r"(?<=[\s\S])(?=▁|\z)|\A(?=[^▁])".into());
    spec.normalizers.push(Normalizer::Replace(places, BORDER.into()));
    decoders.insert(1, Decoder::Replace(Pattern::Literal(BORDER.into()), String::new()));
    Ok(())
}
