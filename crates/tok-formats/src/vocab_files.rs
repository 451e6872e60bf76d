//! The bare vocabulary files: BERT's vocab.txt, GPT-2's vocab.json with merges.txt, and Marian's vocab.json.

use tok_pipeline::byte_level;
use tok_pipeline::spec::*;

use crate::error::{Fault, quoted};
use crate::{json, text};

/// A vocab.txt doesn't say whether its model lowercases. It does if no token but the likes of `[CLS]` has a capital.
pub(crate) fn read_wordpiece(text: &str) -> Result<Spec, Fault> {
    let mut tokens: Vec<&str> = text::lines(text).map(|(_, line)| line.trim_end()).collect();
    tokens.truncate(tokens.iter().rposition(|token| !token.is_empty()).map_or(0, |last| last + 1));
    // A line's number is its id, so a stray blank one shifts all that follow. Real files have one blank token at most.
    if let Some((at, _)) = tokens.iter().enumerate().filter(|(_, token)| token.is_empty()).nth(2).or(tokens
        .iter()
        .enumerate()
        .take(1)
        .find(|(_, token)| token.is_empty()))
    {
        return Err(format!(
            "line {} is blank, which would shift every later id; remove the blank lines",
            at + 1
        ));
    }
    let is_marker = |token: &str| token.starts_with(['[', '<']) && token.ends_with([']', '>']);
    let lowercase =
        !tokens.iter().any(|token| !is_marker(token) && token.contains(|c: char| c.is_ascii_uppercase()));
    let vocab = Vocab::from_tokens(tokens).map_err(|error| error.to_string())?;

    let mut spec = Spec::new(Model::WordPiece {
        vocab: vocab.clone(),
        prefix: "##".into(),
        unknown: vocab.id("[UNK]"),
        max_chars: 100,
    });
    let specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"].into_iter();
    spec.added_tokens.extend(specials.filter_map(|token| Some(AddedToken::special(token, vocab.id(token)?))));
    spec.name_roles();
    spec.normalizers.push(Normalizer::Bert(BertOptions {
        lowercase,
        strip_accents: lowercase,
        ..BertOptions::default()
    }));
    spec.splitters.push(Splitter::Bert);
    if let (Some(cls), Some(sep)) = (vocab.id("[CLS]"), vocab.id("[SEP]")) {
        spec.template = Template::bert(cls, sep);
    }
    spec.decoders = Some(vec![Decoder::WordPiece { prefix: "##".into(), cleanup: true }]);
    Ok(spec)
}

/// A byte-level BPE from its vocabulary and the text of its merges.txt.
pub(crate) fn read_merges(vocab: Vocab, text: &str) -> Result<Spec, Fault> {
    let mut resolver = json::MergeResolver::new(&vocab, "");
    let is_merge = |(_, line): &(usize, &str)| !line.trim().is_empty() && !line.starts_with("#version");
    let merges = text::lines(text).filter(is_merge).map(|(number, line)| {
        let pair = json::split_merge(line.trim_matches([' ', '\t']));
        pair.and_then(|(left, right)| resolver.resolve(left, right))
            .map_err(|fault| format!("line {number}: {fault}"))
    });
    let merges: Vec<Merge> = merges.collect::<Result<_, _>>()?;

    // A file cut at a line's end still parses. It leaves tokens that are two others joined and that no merge makes.
    let mut made = vec![false; vocab.len()];
    merges.iter().for_each(|merge| made[merge.result as usize] = true);
    let is_unmade = |&(id, token): &(u32, &[u8])| {
        !made[id as usize]
            && byte_level::decode(token)
                .is_some_and(|bytes| bytes.len() > 1 && bytes[0] == b' ' && bytes[1] != b' ')
    };
    if let Some((_, token)) = vocab.iter().filter(is_unmade).nth(20) {
        let token = quoted(&String::from_utf8_lossy(token));
        return Err(format!(
            "no merge makes {token} and many other tokens of vocab.json; is the file cut short?"
        ));
    }

    let mut spec = Spec::new(Model::Bpe { vocab, merges, options: BpeOptions::default(), dropout: 0.0 });
    spec.splitters.push(Splitter::ByteLevel { add_prefix_space: false, split: true });
    spec.decoders = Some(vec![Decoder::ByteLevel]);
    Ok(spec)
}

/// Other models ship the same two files, and would get wrong ids as byte-level ones.
pub(crate) fn check_byte_level(vocab: &Vocab) -> Result<(), Fault> {
    let foreign = |token: &[u8]| {
        token.ends_with(b"</w>") || token.ends_with(b"@@") || token.starts_with("▁".as_bytes())
    };
    if vocab.id("Ġ").is_none() || vocab.iter().filter(|(_, token)| foreign(token)).count() * 20 > vocab.len()
    {
        return Err(
            "it is not a byte-level vocabulary like GPT-2's, and doesn't say how text is prepared for it; \
                    use the model's tokenizer.json"
                .into(),
        );
    }
    Ok(())
}

/// Marian cuts text with a SentencePiece model, takes the ids from vocab.json, and ends each text with `</s>`.
pub(crate) fn marian(mut spec: Spec, vocab: Vocab) -> Result<Spec, Fault> {
    let id =
        |token: &str| vocab.id(token).ok_or_else(|| format!("a Marian vocabulary needs the token {token}"));
    let (unknown, end) = (id("<unk>")?, Part::Special { id: id("</s>")?, type_id: 0 });
    for (role, token) in [("eos_token", "</s>"), ("unk_token", "<unk>"), ("pad_token", "<pad>")] {
        spec.added_tokens.extend(vocab.id(token).map(|id| AddedToken::special(token, id)));
        spec.metadata.roles.insert(role.into(), token.into());
    }
    spec.metadata.roles.remove("bos_token");
    // The target language's code, such as `>>de<<`.
    let codes = vocab.iter().filter(|(_, token)| token.starts_with(b">>") && token.ends_with(b"<<"));
    spec.added_tokens.extend(codes.map(|(id, code)| AddedToken::new(&String::from_utf8_lossy(code), id)));

    let (first, second) = (Part::First { type_id: 0 }, Part::Second { type_id: 0 });
    spec.template = Template::new(vec![first, end], vec![first, second, end]);
    let rules = spec
        .decoders
        .take()
        .into_iter()
        .flatten()
        .filter(|decoder| matches!(decoder, Decoder::Denormalize(_)));
    let trim = Decoder::Strip { content: ' ', start: 1, stop: 1 };
    spec.decoders =
        Some(crate::convert::marker_decoders(false).into_iter().chain([trim]).chain(rules).collect());
    spec.metadata.pad_id = vocab.id("<pad>");
    spec.model = Model::Renumbered { model: Box::new(spec.model), vocab, unknown };
    Ok(spec)
}
