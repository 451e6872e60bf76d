//! Compares a converted tokenizer with its source on a probe text, and explains a difference.

use tok_pipeline::spec::{Model, Normalizer, PieceKind, Side, Spec};
use tok_pipeline::{DecodeOptions, EncodeOptions, Sampling, Tokenizer, byte_level};

use crate::error::quoted;
use crate::format::Format;

/// Texts on which formats are known to part ways.
const PROBES: &[&str] = &[
    "Hello, world",
    "It's 2048 o'clock: they'LL pay $1234567.89, won't they?",
    " a leading space",
    "a trailing space ",
    "two  spaces,   three,\ta tab,\nlines\r\n\r\n  indented\n \n ",
    "fn main() {\n    let x = [1, 2, 3]; // ------ ====== ......\n}\n",
    "naïve café, Straße, ǅ, ſ, ﬁ, ½, Ⅷ, ｆｕｌｌ, ①",
    "so\u{302}\u{301} e\u{301}\u{323} \u{a0}\u{200b}\u{3000}\u{1}",
    "Việt𫣪o\u{302}\u{301}\u{302}7 ß\u{2003}1 \u{a0}a\r\n 123\u{302} 가 ש\u{5b8}\u{5c1}לו\u{5b9}ם e\u{200d}",
    "Привет, мир! Γειά σου. مرحبا بالعالم. नमस्ते दुनिया. สวัสดี",
    "你好，世界。こんにちは、カタカナ。안녕하세요",
    "🦀 👩‍👩‍👧 𝔘 \u{10FFFD}",
    "\u{32ff} a\u{1df6}\u{323}",
    "▁marked ▁ Ġspelled ##part <0x41>",
];

fn probes(source: &Tokenizer, converted: &Tokenizer) -> impl Iterator<Item = String> {
    let fixed = PROBES.iter().map(|text| (*text).to_owned());
    fixed.chain(whole_tokens(converted).into_iter().take(300)).chain(from_vocabulary(source))
}

/// The control and unknown pieces of `source` that are special tokens in `converted`. tokenizer.json has no other kind, and their
/// text gives their id there, which it doesn't in SentencePiece.
fn controls_made_special<'a>(source: &Tokenizer, converted: &'a Tokenizer) -> Vec<&'a str> {
    let kind = |id: u32| source.spec().model.pieces()?.kinds.get(id as usize);
    let was_control = |id: u32| {
        matches!(kind(id), Some(PieceKind::Control | PieceKind::Unknown))
            && source.spec().added_tokens.iter().all(|it| it.id != id)
    };
    converted.spec().added_tokens.iter().filter(|it| was_control(it.id)).map(|it| &*it.content).collect()
}

/// The special tokens of `source` that are its control pieces too, and only that in `converted`.
fn specials_made_controls<'a>(source: &'a Tokenizer, converted: &Tokenizer) -> Vec<&'a str> {
    let is_control = |tokenizer: &Tokenizer, id: u32| {
        tokenizer
            .spec()
            .model
            .pieces()
            .is_some_and(|it| it.kinds.get(id as usize) == Some(&PieceKind::Control))
    };
    let is_added = |id: u32| converted.spec().added_tokens.iter().any(|it| it.id == id);
    let added = source.spec().added_tokens.iter();
    let controls =
        added.filter(|it| is_control(source, it.id) && is_control(converted, it.id) && !is_added(it.id));
    controls.map(|it| &*it.content).collect()
}

/// The ids of a probe. A stored dropout is left out, since it would draw other ids each time.
fn encode(tokenizer: &Tokenizer, text: &str) -> Option<Vec<u32>> {
    let mut options = EncodeOptions::new();
    if matches!(tokenizer.spec().model, Model::Bpe { dropout, .. } if dropout != 0.0) {
        options = options.sampling(Sampling::new(0, 0.0));
    }
    let mut ids = Vec::new();
    tokenizer.encode_into(text, &options, &mut ids).ok().map(|()| ids)
}

/// What the user should know of a file that gives the same ids.
pub(crate) fn notes(
    source: &Tokenizer,
    converted: &Tokenizer,
    format: Format,
) -> impl Iterator<Item = String> {
    let controls = controls_made_special(source, converted).first().map(|first| {
        format!(
            "control pieces such as {} are special tokens in {format}, so there their text gives their id",
            quoted(first)
        )
    });
    let specials = specials_made_controls(source, converted).first().map(|first| {
        format!(
            "special tokens such as {} are control pieces in {format}, which match no text",
            quoted(first)
        )
    });
    let options = DecodeOptions::new().skip_special_tokens(true);
    let decoding = probes(source, converted).find_map(|text| {
        let ids = encode(source, &text)?;
        let [before, after] = [source, converted].map(|tokenizer| {
            let mut text = String::new();
            tokenizer.decode_into(&ids, &options, &mut text).map(|()| quoted(&text)).ok().zip(Some(text))
        });
        let (before, after) = before.zip(after).filter(|(before, after)| before.1 != after.1)?;
        Some(format!("{format} decodes some ids otherwise: {} becomes {}", before.0, after.0))
    });
    [controls, specials, decoding, lost_metadata(source.spec(), converted.spec(), format)]
        .into_iter()
        .flatten()
}

/// How the ids of `converted` differ from those of `source`, if they do on any probe.
pub(crate) fn difference(source: &Tokenizer, converted: &Tokenizer, format: Format) -> Option<String> {
    let controls =
        [controls_made_special(source, converted), specials_made_controls(source, converted)].concat();
    probes(source, converted).filter(|text| !controls.iter().any(|it| text.contains(it))).find_map(|text| {
        let (before, after) = (encode(source, &text), encode(converted, &text));
        (before != after).then(|| {
            let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
            let at = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
            let shown = |ids: &[u32]| {
                ids[at..]
                    .iter()
                    .take(4)
                    .map(|&id| format!("{id} {:?}", source.id_to_token(id).unwrap_or_default()))
                    .collect::<Vec<_>>()
            };
            let (before, after) = (shown(&before).join(", "), shown(&after).join(", "));
            format!(
                "for {}, from token {at} on, [{before}] becomes [{after}]. {}",
                quoted(&text),
                cause(source, &text, format)
            )
        })
    })
}

/// What `converted` no longer knows, of the things that don't change a text's ids.
fn lost_metadata(source: &Spec, converted: &Spec, format: Format) -> Option<String> {
    let (before, after) = (&source.metadata, &converted.metadata);
    let is_lost = |before: Option<u32>, after: Option<u32>| before.is_some() && before != after;
    let loses = |role: &str| is_lost(source.role_id(role), converted.role_id(role));
    let loses_side = |before, after| before == Side::Left && after != before;
    let lost = [
        (
            "the chat template",
            before.chat_templates.keys().any(|name| !after.chat_templates.contains_key(name)),
        ),
        ("which token ends a text", is_lost(source.end_id(), converted.end_id()) && format != Format::Folder),
        ("the pad id", is_lost(source.pad_id(), converted.pad_id())),
        (
            "the other tokens' roles",
            before.roles.keys().any(|role| !matches!(&**role, "eos_token" | "pad_token") && loses(role)),
        ),
        ("the maximum length", before.max_length.is_some() && after.max_length.is_none()),
        (
            "the sides for padding and truncation",
            loses_side(before.pad_side, after.pad_side)
                || loses_side(before.truncate_side, after.truncate_side),
        ),
    ];
    let lost: Vec<&str> = lost.into_iter().filter_map(|(what, is_lost)| is_lost.then_some(what)).collect();
    let better = if format == Format::Folder { "a .tok file" } else { "a folder or a .tok file" };
    (!lost.is_empty()).then(|| format!("{format} doesn't hold {}; {better} does", lost.join(", or ")))
}

/// Runs of spaces, each token that is matched whole, and text made of tokens from all over the vocabulary.
fn from_vocabulary(source: &Tokenizer) -> impl Iterator<Item = String> {
    let spaces = [5, 17, 37].map(|count| format!("a{}b", " ".repeat(count)));
    let whole = whole_tokens(source).into_iter().take(300).map(|token| format!("a {token} b{token}c"));
    let ids: Vec<u32> = (0..source.vocab_size() as u32).step_by(source.vocab_size() / 4000 + 1).collect();
    let ordinary = |id: &&u32| !source.is_special(**id);
    let text = |ids: &[u32]| {
        String::from_utf8_lossy(
            &ids.iter()
                .filter(ordinary)
                .filter_map(|&id| source.token_bytes(id))
                .collect::<Vec<_>>()
                .concat(),
        )
        .into_owned()
    };
    spaces.into_iter().chain(whole).chain(ids.chunks(6).map(text).collect::<Vec<_>>())
}

fn whole_tokens(source: &Tokenizer) -> Vec<String> {
    let spec = source.spec();
    let pieces =
        spec.model.pieces().into_iter().flat_map(|pieces| {
            pieces.of_kind(PieceKind::UserDefined).chain(pieces.of_kind(PieceKind::Control))
        });
    let added = spec.added_tokens.iter().map(|token| token.content.clone());
    added.chain(pieces.map(|(_, piece)| String::from_utf8_lossy(piece).into_owned())).collect()
}

fn cause(source: &Tokenizer, text: &str, format: Format) -> &'static str {
    let spec = source.spec();
    let has_whole_token = whole_tokens(source).iter().any(|token| text.contains(token.as_str()));
    let has_charsmap = spec.normalizers.iter().any(|normalizer| match normalizer {
        Normalizer::SentencePiece(options) => !options.charsmap.is_empty(),
        normalizer => matches!(normalizer, Normalizer::Charsmap(_)),
    });
    let looks_spelled = |token: &String| {
        !token.is_ascii() && text.contains(token) && byte_level::decode(token.as_bytes()).is_some()
    };
    match format {
        Format::Ranks | Format::SentencePiece if spec.template.single.len() != 1 => {
            "The format holds no template, so no special tokens are put around a text."
        }
        Format::Ranks if !has_whole_token && text.starts_with("<|") => {
            "These ranks are a well-known set, which is loaded with its special tokens."
        }
        Format::Ranks if has_whole_token => "A rank file holds no added or special tokens.",
        Format::Ranks => {
            "A rank file holds no normalizer and one pattern, and merges in the order of the ids."
        }
        _ if spec.model.pieces().is_none() && whole_tokens(source).iter().any(looks_spelled) => {
            "tokenizer.json takes an added token such as é for a byte-level vocabulary's spelling of other bytes."
        }
        _ if has_whole_token => {
            "SentencePiece and tokenizer.json match special and user-defined tokens differently."
        }
        _ if spec.normalizers.iter().any(|it| matches!(it, Normalizer::LatestForm(_)))
            && !text.is_ascii() =>
        {
            "The tokenizer.json that is written has the normal forms of Unicode 9."
        }
        _ if has_charsmap && !text.is_ascii() => {
            "SentencePiece applies a charsmap by longest match, and tokenizer.json by grapheme."
        }
        _ if text.contains("  ") || text.trim() != text => {
            "SentencePiece and tokenizer.json treat extra spaces differently."
        }
        _ if matches!(spec.model, Model::Unigram { .. } | Model::SentencePieceUnigram(_)) => {
            "SentencePiece adds scores in 32 bits over the text and tokenizer.json in 64 bits over a word, so ties break differently."
        }
        _ => "The format has no exact counterpart to one of the stages.",
    }
}
