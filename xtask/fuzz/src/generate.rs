//! Tokenizers and texts from a fuzzer's bytes. Both are made of the same few atoms, so that they meet.

use arbitrary::{Result, Unstructured};
use tok::byte_level;
use tok::pretokenize::patterns;
use tok::spec::*;

#[rustfmt::skip]
pub const ATOMS: &[&str] = &[
    "a", " ", "b", "the", " ", "The", "ab", "\n", "  ", "\r\n", "\t", "é", "e\u{301}", "\u{301}", "\u{323}", "中", "文",
    "мир", "🦀", "\u{200d}", "1", "234", "-", "--", ".", ">", "'s", "'LL", "▁", "Ġ", "##", "\u{a0}", "\u{3000}", "\u{85}",
    "\u{600}", "\0", "\u{1c}", "<s>", "<s", "</s>", "[x]", "=", "\u{338}", "İ", "ß", "ﬁ", "¨", "한", "\u{1161}", "/", "\u{fffd}",
];
#[rustfmt::skip]
const REGEXES: &[&str] = &[
    r"\s+", " {2,}", "[a-z]+", r"\d{1,3}", "^a", "b$", "a*", r"\s+(?!\S)", " ?[^ ]+",
    patterns::GPT2, patterns::R50K, patterns::CL100K, patterns::LLAMA3, patterns::QWEN, patterns::O200K, patterns::TEKKEN,
];
const BEHAVIORS: &[Behavior] = &[
    Behavior::Isolated,
    Behavior::Removed,
    Behavior::MergedWithPrevious,
    Behavior::MergedWithNext,
    Behavior::Contiguous,
];
const PREPENDS: &[Prepend] = &[Prepend::Always, Prepend::First, Prepend::Never];

type Input<'a> = Unstructured<'a>;

fn several<T>(
    u: &mut Input<'_>,
    most: usize,
    mut one: impl FnMut(&mut Input<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    (0..u.int_in_range(0..=most)?).map(|_| one(u)).collect()
}

fn atom(u: &mut Input<'_>) -> Result<String> {
    Ok((*u.choose(ATOMS)?).to_owned())
}

fn word(u: &mut Input<'_>, most: usize) -> Result<String> {
    Ok(atom(u)? + &several(u, most - 1, atom)?.concat())
}

/// Mostly atoms, with now and then any character or a long run.
pub fn text(u: &mut Input<'_>) -> Result<String> {
    let part = |u: &mut Input<'_>| match u.int_in_range(0..=63)? {
        62 => Ok(u.arbitrary::<char>()?.into()),
        63 => Ok(word(u, 2)?.repeat(u.int_in_range(2..=200)?)),
        _ => atom(u),
    };
    Ok(several(u, 50, part)?.concat())
}

/// A compiled charsmap of a few rules.
pub fn charsmap(u: &mut Input<'_>) -> Result<Vec<u8>> {
    let (mut rules, mut replacements) = (std::collections::BTreeMap::new(), String::new());
    for _ in 0..u.int_in_range(1..=5)? {
        rules.insert(word(u, 2)?.replace('\0', "0"), replacements.len() as u32);
        replacements += &(several(u, 2, atom)?.concat() + "\0");
    }
    let trie = yada::builder::DoubleArrayBuilder::build(&Vec::from_iter(rules)).unwrap();
    Ok([&(trie.len() as u32).to_le_bytes()[..], &trie, replacements.as_bytes()].concat())
}

fn pattern(u: &mut Input<'_>, regexes: &[&str]) -> Result<Pattern> {
    Ok(if u.arbitrary()? { Pattern::Regex((*u.choose(regexes)?).into()) } else { Pattern::Literal(atom(u)?) })
}

/// A pattern of any construct that compiles into an automaton, or one of [`REGEXES`].
fn split_regex(u: &mut Input<'_>) -> Result<String> {
    if u.arbitrary()? { Ok((*u.choose(REGEXES)?).into()) } else { regex(u, 3) }
}

fn regex(u: &mut Input<'_>, depth: usize) -> Result<String> {
    #[rustfmt::skip]
    const CLASSES: &[&str] =
        &["a", "b", " ", r"\n", "é", "▁", ".", "[^a ]", r"\s", r"\S", r"\d", r"\w", r"\p{L}", r"\p{M}", r"\p{P}", "(?i:'s)"];
    const REPEATS: &[&str] = &["", "+", "?", "*", "+?", "?+", "++", "{2}", "{1,3}"];
    const ASSERTIONS: &[&str] = &["^", "$", r"\z", r"\b", r"\B", "(?<=a)", r"(?<!\s)"];
    let kind = u.int_in_range(0..=if depth == 0 { 2 } else { 8 })?;
    let mut inner = || regex(u, depth.saturating_sub(1));
    Ok(match kind {
        0 | 1 => [*u.choose(CLASSES)?, u.choose(REPEATS)?].concat(),
        2 => (*u.choose(ASSERTIONS)?).into(),
        3 | 4 => inner()? + &inner()?,
        5 | 6 => format!("(?:{}|{})", inner()?, inner()?),
        7 => format!("(?{1}{0})", inner()?, u.choose(&["=", "!", ">"])?),
        _ => format!("(?:{1}{0}){2}", inner()?, u.choose(CLASSES)?, u.choose(REPEATS)?),
    })
}

fn sentencepiece(u: &mut Input<'_>) -> Result<SentencePieceNormalizer> {
    let mut options = SentencePieceNormalizer::default();
    options.charsmap = if u.arbitrary()? { charsmap(u)? } else { Vec::new() };
    (options.add_dummy_prefix, options.remove_extra_whitespaces) = u.arbitrary()?;
    (options.escape_whitespaces, options.whitespace_as_suffix) = (u.ratio(7, 8)?, u.ratio(1, 8)?);
    Ok(options)
}

fn normalizer(u: &mut Input<'_>) -> Result<Normalizer> {
    Ok(match u.int_in_range(0..=12)? {
        0 => Normalizer::Form(*u.choose(&[Form::Nfc, Form::Nfd, Form::Nfkc, Form::Nfkd])?),
        1 => Normalizer::Lowercase,
        2 => Normalizer::StripMarks,
        3 => {
            let mut options = BertOptions::default();
            (options.clean_text, options.pad_cjk, options.strip_accents, options.lowercase) =
                u.arbitrary()?;
            Normalizer::Bert(options)
        }
        4 => Normalizer::Nmt,
        5 => Normalizer::Strip { left: u.arbitrary()?, right: u.arbitrary()? },
        6 => Normalizer::Replace(pattern(u, &REGEXES[..9])?, several(u, 2, atom)?.concat()),
        7 => Normalizer::Replace(Pattern::Literal(" ".into()), "▁".into()),
        8 => Normalizer::Prepend("▁".into()),
        9 => Normalizer::Prepend(atom(u)?),
        10 => Normalizer::ByteLevel,
        11 => Normalizer::Charsmap(charsmap(u)?),
        _ => Normalizer::SentencePiece(sentencepiece(u)?),
    })
}

fn splitter(u: &mut Input<'_>) -> Result<Splitter> {
    Ok(match u.int_in_range(0..=12)? {
        0 => Splitter::Whitespace,
        1 => Splitter::Bert,
        2 => Splitter::WordsAndSymbols,
        3 => Splitter::Punctuation(*u.choose(BEHAVIORS)?),
        4 => Splitter::Digits { individual: u.arbitrary()? },
        5 => Splitter::FixedLength(u.int_in_range(1..=9)?),
        6 => Splitter::Scripts,
        7 => Splitter::ByteLevel { add_prefix_space: u.arbitrary()?, split: u.arbitrary()? },
        8 => Splitter::Tiktoken(split_regex(u)?),
        9 | 10 => Splitter::Pattern {
            pattern: if u.ratio(1, 4)? {
                Pattern::Literal(atom(u)?)
            } else {
                Pattern::Regex(split_regex(u)?)
            },
            behavior: *u.choose(BEHAVIORS)?,
            invert: u.ratio(1, 4)?,
        },
        _ => Splitter::Metaspace { marker: '▁', prepend: *u.choose(PREPENDS)?, split: u.arbitrary()? },
    })
}

fn decoder(u: &mut Input<'_>) -> Result<Decoder> {
    Ok(match u.int_in_range(0..=9)? {
        0 => Decoder::ByteLevel,
        1 => Decoder::ByteFallback,
        2 => Decoder::Fuse,
        3 => Decoder::WordPiece { prefix: "##".into(), cleanup: u.arbitrary()? },
        4 => Decoder::Metaspace { marker: '▁', prepend: *u.choose(PREPENDS)? },
        5 => Decoder::Suffix(atom(u)?),
        6 => Decoder::Ctc { pad: atom(u)?, word_delimiter: atom(u)?, cleanup: u.arbitrary()? },
        7 => Decoder::Replace(pattern(u, &REGEXES[..9])?, several(u, 2, atom)?.concat()),
        8 => Decoder::Strip { content: ' ', start: u.int_in_range(0..=2)?, stop: u.int_in_range(0..=2)? },
        _ => Decoder::Denormalize(sentencepiece(u)?),
    })
}

/// A vocabulary that grows by merges.
#[derive(Default)]
struct Tokens {
    tokens: Vec<Vec<u8>>,
    merges: Vec<Merge>,
}

impl Tokens {
    fn id(&mut self, token: &[u8]) -> u32 {
        let id = self.tokens.iter().position(|known| known == token).unwrap_or(self.tokens.len());
        self.tokens.resize(self.tokens.len().max(id + 1), token.to_vec());
        id as u32
    }

    /// Adds some words, each by merging its units in any order. Now and then the merges come in an order that no
    /// trainer would give.
    fn grow(mut self, u: &mut Input<'_>, prefix: &str, units: impl Fn(&str) -> Vec<Vec<u8>>) -> Result<Self> {
        for word in several(u, 16, |u| word(u, 3))? {
            let mut units = units(&word);
            units.iter_mut().skip(1).for_each(|unit| drop(unit.splice(..0, prefix.bytes())));
            units.iter().for_each(|unit| _ = self.id(unit));
            while units.len() > 1 {
                let at = u.choose_index(units.len() - 1)?;
                let right = units.remove(at + 1);
                let left = self.id(&units[at]);
                units[at].extend(&right[prefix.len()..]);
                let merge = Merge { left, right: self.id(&right), result: self.id(&units[at]) };
                self.merges.extend(Some(merge).filter(|merge| !self.merges.contains(merge)));
            }
        }
        for _ in 0..u.int_in_range(0..=2)?.min(self.merges.len()) {
            let (a, b) = (u.choose_index(self.merges.len())?, u.choose_index(self.merges.len())?);
            self.merges.swap(a, b);
        }
        Ok(self)
    }

    fn over_bytes(u: &mut Input<'_>, spell: fn(u8) -> Vec<u8>) -> Result<Self> {
        let start = Self { tokens: (0..=255).map(spell).collect(), merges: Vec::new() };
        start.grow(u, "", |word| word.bytes().map(spell).collect())
    }

    /// `<unk>`, `<s>`, perhaps the byte tokens, and then words with `▁` or a space for a space.
    fn over_chars(u: &mut Input<'_>, byte_fallback: bool, prefix: &str) -> Result<Self> {
        let bytes = (0..=255).filter(|_| byte_fallback).map(|byte| format!("<0x{byte:02X}>"));
        let tokens =
            ["<unk>", "<s>", "▁", "a"].map(String::from).into_iter().chain(bytes).map(Vec::from).collect();
        let space = if u.ratio(7, 8)? { "▁" } else { " " };
        let units = |word: &str| word.replace(' ', space).chars().map(|c| c.to_string().into()).collect();
        Self { tokens, merges: Vec::new() }.grow(u, prefix, units)
    }

    fn vocab(&self) -> Vocab {
        Vocab::from_tokens(&self.tokens).unwrap()
    }

    /// There are few different scores, so that paths tie.
    fn pieces(&self, u: &mut Input<'_>) -> Result<Pieces> {
        let (mut scores, mut kinds) = (Vec::new(), Vec::new());
        let unit = *u.choose(&[-1.0, -0.7, -100.3])?;
        for token in &self.tokens {
            let draw: u8 = if token.starts_with(b"<0x") { 0 } else { u.arbitrary()? };
            scores.push(unit * f32::from(1 + draw % 8));
            kinds.push(match (&token[..], draw) {
                (b"<unk>", _) => PieceKind::Unknown,
                (b"<s>", _) => PieceKind::Control,
                ([b'<', b'0', b'x', ..], _) => PieceKind::Byte,
                (_, 252..) => PieceKind::UserDefined,
                (_, 250..) => PieceKind::Unused,
                _ => PieceKind::Normal,
            });
        }
        Ok(Pieces { vocab: self.vocab(), scores, kinds })
    }
}

fn model(u: &mut Input<'_>, family: u8) -> Result<Model> {
    let (mut options, byte_fallback) = (BpeOptions::default(), u.ratio(1, 4)?);
    options.whole_piece_first = u.ratio(1, 4)?;
    let bpe = |tokens: Tokens, options| Model::Bpe {
        vocab: tokens.vocab(),
        merges: tokens.merges,
        options,
        dropout: 0.0,
    };
    Ok(match family {
        0 => bpe(Tokens::over_bytes(u, |byte| byte_level::encode(&[byte]).into())?, options),
        1 => Model::Ranks(Tokens::over_bytes(u, |byte| vec![byte])?.vocab()),
        2 => {
            (options.unknown, options.fuse_unknown) = (u.ratio(7, 8)?.then_some(0), u.arbitrary()?);
            options.byte_fallback = byte_fallback;
            options.continuing_prefix = if u.ratio(1, 8)? { "##" } else { "" }.into();
            options.end_of_word_suffix = if u.ratio(1, 8)? { "-" } else { "" }.into();
            options.separate_suffix = !options.end_of_word_suffix.is_empty() && u.arbitrary()?;
            bpe(Tokens::over_chars(u, byte_fallback, &options.continuing_prefix)?, options)
        }
        3 => {
            let vocab = Tokens::over_chars(u, false, "##")?.vocab();
            Model::WordPiece {
                vocab,
                prefix: "##".into(),
                unknown: Some(0),
                max_chars: *u.choose(&[100, 4])?,
            }
        }
        4 => Model::WordLevel { vocab: Tokens::over_chars(u, false, "")?.vocab(), unknown: Some(0) },
        5 => {
            let Pieces { vocab, scores, .. } = Tokens::over_chars(u, byte_fallback, "")?.pieces(u)?;
            Model::Unigram {
                vocab,
                scores: scores.into_iter().map(f64::from).collect(),
                unknown: Some(0),
                byte_fallback,
            }
        }
        6 => Model::SentencePieceUnigram(Tokens::over_chars(u, byte_fallback, "")?.pieces(u)?),
        7 => Model::SentencePieceBpe(Tokens::over_chars(u, byte_fallback, "")?.pieces(u)?),
        _ => {
            let vocab = Tokens::over_chars(u, false, "")?.vocab();
            Model::Renumbered { model: Box::new(model(u, 6)?), vocab, unknown: 0 }
        }
    })
}

/// A tokenizer of any family. Most have that family's usual stages, which the shortcuts look for, and some others.
pub fn spec(u: &mut Input<'_>) -> Result<Spec> {
    let family = u.int_in_range(0..=8)?;
    let mut spec = Spec::new(model(u, family)?);
    let (usual, strange) = (u.ratio(7, 8)?, *u.choose(&[0, 1, 1, 3])?);
    spec.normalizers = several(u, strange, normalizer)?;
    spec.splitters = several(u, strange, splitter)?;
    let mut decoders = Vec::new();
    match family {
        _ if !usual => {}
        0 => {
            spec.splitters
                .push(Splitter::ByteLevel { add_prefix_space: u.arbitrary()?, split: u.arbitrary()? });
            decoders.push(Decoder::ByteLevel);
        }
        1 => spec.splitters.push(Splitter::Tiktoken((*u.choose(&REGEXES[9..])?).into())),
        2 | 5 => {
            let (prepend, split) = (*u.choose(PREPENDS)?, u.arbitrary()?);
            spec.splitters.push(Splitter::Metaspace { marker: '▁', prepend, split });
            let unescape = Decoder::Replace(Pattern::Literal("▁".into()), " ".into());
            decoders = vec![unescape, Decoder::ByteFallback, Decoder::Fuse];
        }
        3 | 4 => spec.splitters.push(Splitter::Bert),
        _ => {
            spec.normalizers.push(Normalizer::SentencePiece(sentencepiece(u)?));
            decoders.extend((family < 8).then(|| Decoder::SentencePiece { unknown_surface: " ? ".into() }));
        }
    }
    decoders.extend(several(u, strange, decoder)?);
    spec.decoders = u.ratio(7, 8)?.then_some(decoders);

    let vocab = spec.model.vocab().clone();
    for (content, fresh) in several(u, 3, |u| word(u, 2))?.iter().zip(vocab.len() as u32..) {
        let mut token = AddedToken::new(content, vocab.id(content).unwrap_or(fresh));
        (token.special, token.normalized) = (u.arbitrary()?, u.ratio(1, 4)?);
        (token.single_word, token.lstrip, token.rstrip) = (u.ratio(1, 4)?, u.ratio(1, 4)?, u.ratio(1, 4)?);
        if spec.added_tokens.iter().all(|added| added.content != *content) {
            spec.added_tokens.push(token);
        }
    }
    if family != 1 && family < 6 && u.ratio(1, 4)? {
        spec.template = Template::roberta(1, 1);
        spec.template.trim_offsets =
            several(u, 1, |u| u.choose(&[Trim::All, Trim::KeepPrefixSpace]).copied())?;
    }
    Ok(spec)
}
