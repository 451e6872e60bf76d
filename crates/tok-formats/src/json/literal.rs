//! Keeps tokenizers' ByteLevel decoder from misreading added tokens.
//!
//! That decoder reads any token that is all in GPT-2's alphabet as bytes, so an added `señor` comes out as `se�or`.
//! It leaves other tokens alone. So a written file has one decoder before it, which puts a mark from outside the
//! alphabet on those added tokens, and one after it, which takes the mark off. Our own decoder needs neither, and
//! reading drops them.

use tok_pipeline::byte_level;
use tok_pipeline::spec::{AddedToken, Decoder, Pattern, Spec};

use crate::convert::any_of;

/// Two noncharacters, which Unicode keeps for a program's own use.
const MARK: &str = "\u{FDD0}\u{FDEF}";

fn unmarking() -> Decoder {
    Decoder::Replace(Pattern::Literal(MARK.into()), String::new())
}

/// The decoders to write for a spec.
pub(super) fn guarded(spec: &Spec) -> Option<Vec<Decoder>> {
    let is_misread = |token: &&AddedToken| {
        !token.content.is_ascii() && byte_level::decode(token.content.as_bytes()).is_some()
    };
    let misread: Vec<&AddedToken> = spec.added_tokens.iter().filter(is_misread).collect();
    if misread.is_empty() || spec.decoders != Some(vec![Decoder::ByteLevel]) {
        return spec.decoders.clone();
    }
    let literal = spec.literal_ids();
    let texts: Vec<&str> = misread
        .into_iter()
        .filter(|token| literal.contains(&token.id))
        .map(|token| &*token.content)
        .collect();
    if texts.is_empty() {
        return spec.decoders.clone();
    }
    let before_token = Pattern::Regex(format!(r"\A(?=(?:{})\z)", any_of(texts)));
    Some(vec![Decoder::Replace(before_token, MARK.into()), Decoder::ByteLevel, unmarking()])
}

/// Whether tokenizers would misread one of the added tokens without the guards.
#[cfg(feature = "save")]
pub(crate) fn needs_guards(spec: &Spec) -> bool {
    guarded(spec) != spec.decoders
}

/// Undoes [`guarded`].
pub(super) fn drop_guards(spec: &mut Spec) {
    if let Some([Decoder::Replace(_, mark), Decoder::ByteLevel, last]) = spec.decoders.as_deref()
        && mark == MARK
        && *last == unmarking()
    {
        spec.decoders = Some(vec![Decoder::ByteLevel]);
    }
}
