//! BERT's kind. llama.cpp prepares the text in its own way, which is not quite BERT's.

use tok_pipeline::spec::*;

use super::header::Header;
use super::pre_tokenizers::split;
use super::roles::Roles;
use super::tokens::Tokens;
use crate::error::Fault;

/// Punctuation, ASCII's symbols and the CJK ideographs are words by themselves.
const ALONE: &str = concat!(
    r"[\p{P}$+<=>^`|~\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}",
    r"\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}]",
);
const DROPPED: &str = r"[\x{0}-\x{8}\x{E}-\x{1F}\x{7F}-\x{84}\x{86}-\x{9F}\p{Cf}\p{Co}\x{FFFD}]";

/// llama.cpp keeps only the first character of each decomposition, so of a Hangul syllable just the first letter.
/// Letters that were apart already stay, and get a control character in front to tell them by.
fn strip_accents() -> [Normalizer; 3] {
    let loose = r"(?=[\x{1161}-\x{1175}\x{11A8}-\x{11C2}])";
    let rest = r"\p{M}|(?<=[\x{1100}-\x{1112}])[\x{1161}-\x{1175}][\x{11A8}-\x{11C2}]?";
    [
        Normalizer::Replace(Pattern::Regex(loose.into()), "\u{1}".into()),
        Normalizer::Form(Form::Nfd),
        Normalizer::Replace(Pattern::Regex(format!("{DROPPED}|{rest}")), String::new()),
    ]
}

pub(super) fn read(header: &Header, tokens: &Tokens) -> Result<(Spec, Roles), Fault> {
    let (bos, sep) = (Some(101), Some(102));
    let roles = Roles { pad: Some(0), unk: Some(100), bos, sep, mask: Some(103), ..Roles::default() };
    let roles = roles.overruled(header, tokens)?;
    // The file marks the tokens that start a word, and vocab.txt marks the others.
    let respelled = tokens.vocab.iter().map(|(id, text)| match text.strip_prefix("▁".as_bytes()) {
        _ if tokens.is_added(id) => text.to_vec(),
        Some(start) if !start.is_empty() => start.to_vec(),
        _ => [b"##", text].concat(),
    });
    let mut spec = Spec::new(Model::WordPiece {
        vocab: Vocab::from_tokens(respelled).map_err(|error| error.to_string())?,
        prefix: "##".into(),
        unknown: roles.unk,
        max_chars: i32::MAX as usize,
    });

    let lowercase = header.flag("tokenizer.ggml.normalizer.lowercase")?.unwrap_or(true);
    spec.normalizers = match header.flag("tokenizer.ggml.normalizer.strip_accents")?.unwrap_or(lowercase) {
        true => strip_accents().into(),
        false => vec![Normalizer::Replace(Pattern::Regex(DROPPED.into()), String::new())],
    };
    spec.normalizers.extend(lowercase.then_some(Normalizer::Lowercase));
    spec.splitters = vec![Splitter::Whitespace, split(ALONE, Behavior::Isolated)];
    let (first, last) = roles.bos.zip(roles.sep).ok_or("the file names no tokens to put around a text")?;
    spec.template = Template::bert(first, last);
    spec.decoders = Some(vec![Decoder::WordPiece { prefix: "##".into(), cleanup: true }]);
    Ok((spec, roles))
}
