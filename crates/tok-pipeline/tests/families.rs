//! On a small tokenizer of every family, each shortcut against the plain way of doing the same.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tok_pipeline::spec::*;
use tok_pipeline::{ChunkOptions, DecodeOptions, EncodeOptions, Mode, Segment, Tokenizer, byte_level};
use tok_pretokenize::patterns;

const WORDS: &[&str] = &[
    " the", " then", "hen", " cat", "at", "é中", " мир", "中文", "12", "  ", "--", "---", "\n\n", "> ", "'s",
];
const ATOMS: &[&str] = &[
    "the", "then", "The", "cat", "hen", " ", " ", " ", " ", "  ", "\n", "\n", "\r\n", "\t", "é", "e\u{301}",
    "\u{301}", "中", "中文", "мир", "🦀", "12", "3", "-", "---", ".", ">", "'s", "▁", "\u{a0}", "\u{600}",
    "\0", "<s>", "<s", "</s>", "<mask>", "[x]", "=", "\u{338}", "Мир", "，", "ộ",
];

/// Every prefix of each word, with the merge that adds its last unit.
fn grow(mut tokens: Vec<Vec<u8>>, words: impl Iterator<Item = Vec<Vec<u8>>>) -> (Vocab, Vec<Merge>) {
    let mut merges = Vec::new();
    for units in words {
        let mut id_of = |token: Vec<u8>| {
            let id = tokens.iter().position(|known| *known == token).unwrap_or(tokens.len());
            tokens.resize(tokens.len().max(id + 1), token);
            id as u32
        };
        for len in 2..=units.len() {
            let [left, right, result] =
                [&units[..len - 1], &units[len - 1..len], &units[..len]].map(|units| id_of(units.concat()));
            merges.extend(Some(Merge { left, right, result }).filter(|merge| !merges.contains(merge)));
        }
    }
    (Vocab::from_tokens(tokens).unwrap(), merges)
}

fn over_bytes(spell: fn(u8) -> Vec<u8>) -> (Vocab, Vec<Merge>) {
    grow((0..=255).map(spell).collect(), WORDS.iter().map(|word| word.bytes().map(spell).collect()))
}

/// `<unk>`, `<s>`, `</s>`, the byte tokens, and pieces with `▁` for a space.
fn over_chars() -> (Vocab, Vec<Merge>) {
    let first = ["<unk>", "<s>", "</s>"]
        .map(String::from)
        .into_iter()
        .chain((0..=255).map(|byte| format!("<0x{byte:02X}>")));
    let units = |word: &&str| word.replace(' ', "▁").chars().map(|c| c.to_string().into_bytes()).collect();
    grow(first.map(String::into_bytes).collect(), WORDS.iter().map(units))
}

fn pieces(byte_fallback: bool) -> Pieces {
    let vocab = over_chars().0;
    let kind = |id| match id {
        0 => PieceKind::Unknown,
        3..259 if byte_fallback => PieceKind::Byte,
        1..259 => PieceKind::Control,
        _ => PieceKind::Normal,
    };
    // Scores this large make the running sum restart within a test's text, and `--` `-` ties with `-` `--`.
    let score = |id: u32| if vocab.token(id) == Some(b"---") { -9e2 } else { -100.3 - (id % 7) as f32 * 1.7 };
    Pieces {
        scores: (0..vocab.len() as u32).map(score).collect(),
        kinds: (0..vocab.len()).map(kind).collect(),
        vocab,
    }
}

/// A charsmap with the rules U+00A0, tab and line ends to a space, and U+0600 and U+0301 to `x`.
fn charsmap() -> Vec<u8> {
    let rules = [("\t", 0), ("\n", 0), ("\r", 0), ("\u{a0}", 0), ("\u{301}", 2), ("\u{600}", 2)];
    let trie = yada::builder::DoubleArrayBuilder::build(&rules).unwrap();
    [&(trie.len() as u32).to_le_bytes()[..], &trie, b" \0x\0"].concat()
}

/// Each family's name, which is mostly that of a model with such stages, and its spec.
fn families() -> Vec<(&'static str, Spec)> {
    let family =
        |name, model: &Model, normalizers: &[Normalizer], splitters: &[Splitter], decoders: &[Decoder]| {
            let mut spec = Spec::new(model.clone());
            (spec.normalizers, spec.splitters, spec.decoders) =
                (normalizers.to_vec(), splitters.to_vec(), Some(decoders.to_vec()));
            (name, spec)
        };
    let bpe = |(vocab, merges), options| Model::Bpe { vocab, merges, options, dropout: 0.0 };
    let byte_bpe = bpe(over_bytes(|byte| byte_level::encode(&[byte]).into()), BpeOptions::default());
    let ranks = Model::Ranks(over_bytes(|byte| vec![byte]).0);
    let mut options = BpeOptions::default();
    (options.unknown, options.fuse_unknown, options.byte_fallback) = (Some(0), true, true);
    let char_bpe = bpe(over_chars(), options.clone());
    options.byte_fallback = false;
    let fusing_bpe = bpe(over_chars(), options);
    let scores = pieces(false).scores.iter().map(|&score| score.into()).collect();
    let unigram = Model::Unigram { vocab: over_chars().0, scores, unknown: Some(0), byte_fallback: false };
    // These tie only where tokens swap places, so most parts of a word hold after any other.
    let scores = (0..over_chars().0.len()).map(|id| -(id as f64).ln_1p()).collect();
    let fallback_unigram =
        Model::Unigram { vocab: over_chars().0, scores, unknown: Some(0), byte_fallback: true };
    let words = Vocab::from_tokens(
        "[UNK] <s> </s> the ##n cat hen ##hen e ##e 中 文 мир 1 ##2 ##3 - . > < s ' =".split(' '),
    )
    .unwrap();
    let wordpiece =
        Model::WordPiece { vocab: words.clone(), prefix: "##".into(), unknown: Some(0), max_chars: 12 };

    let bytes = |add_prefix_space, split| Splitter::ByteLevel { add_prefix_space, split };
    let meta = |prepend, split| Splitter::Metaspace { marker: '▁', prepend, split };
    let qwen = Splitter::Pattern {
        pattern: Pattern::Regex(patterns::QWEN.into()),
        behavior: Behavior::Isolated,
        invert: false,
    };
    let (nfc, map) = (Normalizer::Form(Form::Nfc), Normalizer::Charsmap(charsmap()));
    let escape =
        [Normalizer::Prepend("▁".into()), Normalizer::Replace(Pattern::Literal(" ".into()), "▁".into())];
    let unescape = Decoder::Replace(Pattern::Literal("▁".into()), " ".into());
    let llama =
        [unescape, Decoder::ByteFallback, Decoder::Fuse, Decoder::Strip { content: ' ', start: 1, stop: 0 }];
    let unmeta = [Decoder::Metaspace { marker: '▁', prepend: Prepend::Always }];
    let unpiece = [Decoder::SentencePiece { unknown_surface: " ? ".into() }];
    let sentencepiece = |charsmap: Vec<u8>| {
        let mut options = SentencePieceNormalizer::default();
        (options.remove_extra_whitespaces, options.charsmap) = (!charsmap.is_empty(), charsmap);
        [Normalizer::SentencePiece(options)]
    };
    let ctc = Decoder::Ctc { pad: "-".into(), word_delimiter: ">".into(), cleanup: true };
    let held_back =
        [Decoder::Suffix("e".into()), Decoder::Fuse, Decoder::Strip { content: ' ', start: 2, stop: 2 }];
    vec![
        family("gpt2", &byte_bpe, &[], &[bytes(false, true)], &[Decoder::ByteLevel]),
        family(
            "smollm2",
            &byte_bpe,
            &[],
            &[Splitter::Digits { individual: true }, bytes(true, true)],
            &[Decoder::ByteLevel],
        ),
        family(
            "qwen",
            &byte_bpe,
            std::slice::from_ref(&nfc),
            &[qwen, bytes(false, false)],
            &[Decoder::ByteLevel],
        ),
        family(
            "falcon",
            &byte_bpe,
            &[],
            &[
                Splitter::Punctuation(Behavior::Contiguous),
                bytes(false, true),
                Splitter::Digits { individual: false },
            ],
            &[Decoder::ByteLevel],
        ),
        family("o200k", &ranks, &[], &[Splitter::Tiktoken(patterns::O200K.into())], &[]),
        family("exaone", &ranks, &[], &[Splitter::Tiktoken(r"\p{L}+(?: \p{L}+)*|\s+|.".into())], &[]),
        family("phrases of characters", &char_bpe, &[], &[Splitter::Tiktoken(r"[^\n.]+".into())], &llama),
        family("bloom", &char_bpe, &[], &[Splitter::Tiktoken(r" ?[^\s.]+".into())], &llama),
        family(
            "tiny-aya",
            &ranks,
            &[],
            &[Splitter::Tiktoken(format!(r"\d{{1,3}}(?=(?:\d{{3}})*\b)|{}", patterns::O200K))],
            &[],
        ),
        family("cl100k", &ranks, &[], &[Splitter::Tiktoken(patterns::CL100K.into())], &[]),
        family(
            "bert",
            &wordpiece,
            &[Normalizer::Bert(BertOptions::default())],
            &[Splitter::Bert],
            &[Decoder::WordPiece { prefix: "##".into(), cleanup: true }],
        ),
        family("wordpiece with held-back decoders", &wordpiece, &[nfc], &[Splitter::Bert], &held_back),
        family(
            "wordlevel",
            &Model::WordLevel { vocab: words, unknown: Some(0) },
            &[Normalizer::Lowercase],
            &[Splitter::Whitespace],
            &[ctc],
        ),
        family(
            "t5",
            &unigram,
            std::slice::from_ref(&map),
            &[Splitter::Whitespace, meta(Prepend::Always, true)],
            &unmeta,
        ),
        family(
            "albert",
            &unigram,
            &[Normalizer::Form(Form::Nfkd), map.clone()],
            &[Splitter::Whitespace, meta(Prepend::Always, true)],
            &unmeta,
        ),
        family(
            "xlm-roberta",
            &unigram,
            &[map, Normalizer::Strip { left: true, right: true }],
            &[meta(Prepend::First, true)],
            &unmeta,
        ),
        family("mistral", &char_bpe, &[], &[meta(Prepend::First, false)], &llama),
        family("no byte fallback", &fusing_bpe, &[], &[meta(Prepend::Always, false)], &llama),
        family("llama", &char_bpe, &escape, &[], &llama),
        family(
            "gemma",
            &char_bpe,
            &escape[1..],
            &[Splitter::Pattern {
                pattern: Pattern::Literal(" ".into()),
                behavior: Behavior::MergedWithPrevious,
                invert: false,
            }],
            &llama,
        ),
        family(
            "sentencepiece bpe",
            &Model::SentencePieceBpe(pieces(true)),
            &sentencepiece(Vec::new()),
            &[],
            &unpiece,
        ),
        family(
            "sentencepiece bpe with a charsmap",
            &Model::SentencePieceBpe(pieces(false)),
            &sentencepiece(charsmap()),
            &[],
            &unpiece,
        ),
        family(
            "sentencepiece unigram",
            &Model::SentencePieceUnigram(pieces(false)),
            &sentencepiece(charsmap()),
            &[],
            &unpiece,
        ),
        family(
            "unigram with byte fallback",
            &fallback_unigram,
            &[Normalizer::Replace(Pattern::Literal("t-".into()), "1".into()), Normalizer::Lowercase],
            &[Splitter::Whitespace, meta(Prepend::Always, false)],
            &llama,
        ),
        family("bpe over words", &char_bpe, &[Normalizer::Lowercase], &[Splitter::WordsAndSymbols], &llama),
    ]
}

/// A tokenizer beside its reference mode.
struct Twins {
    family: &'static str,
    /// Whether its added tokens are normalized.
    normalized: bool,
    /// Both of those, for messages.
    name: String,
    fast: Tokenizer,
    reference: Tokenizer,
}

/// The twins of these families whose added tokens aren't normalized.
fn named<const N: usize>(families: [&str; N]) -> [&'static Twins; N] {
    families.map(|family| TWINS.iter().find(|it| it.family == family && !it.normalized).expect(family))
}

/// Each family twice, the second time with normalized added tokens.
/// They are shared, so later cases meet warm caches, which are small enough to fill up.
static TWINS: LazyLock<Vec<Twins>> = LazyLock::new(|| {
    let twins = |family, mut spec: Spec, normalized: bool| {
        let vocab = spec.model.vocab().clone();
        for (text, fresh) in ["<s>", "</s>", "<mask>", "[x]"].into_iter().zip(vocab.len() as u32..) {
            let mut token = AddedToken::special(text, vocab.id(text).unwrap_or(fresh));
            (token.normalized, token.special) = (normalized && text != "</s>", text != "[x]");
            (token.lstrip, token.rstrip) = (text == "<mask>", text == "[x]");
            spec.added_tokens.push(token);
        }
        spec.template = Template::roberta(spec.added_tokens[0].id, spec.added_tokens[1].id);
        let fast = Tokenizer::new(spec).unwrap().with_cache_bytes(1 << 16);
        let reference = fast.with_mode(Mode::Reference).unwrap();
        let fast = if normalized { fast.with_mode(Mode::Portable).unwrap() } else { fast };
        let name = format!("{family}{}", if normalized { ", with normalized added tokens" } else { "" });
        Twins { family, normalized, name, fast, reference }
    };
    let both = |(family, spec): (_, Spec)| [twins(family, spec.clone(), false), twins(family, spec, true)];
    families().into_iter().flat_map(both).collect()
});

fn text(atoms: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(ATOMS), 0..atoms).prop_map(|atoms| atoms.concat())
}

fn bare() -> EncodeOptions {
    EncodeOptions::new().add_special_tokens(false)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fast_equals_reference(text in text(80), untrusted: bool) {
        let options = EncodeOptions::new().split_special_tokens(untrusted);
        for Twins { name, fast, reference, .. } in TWINS.iter() {
            let (found, expected) = (fast.encode_full(&text, &options)?, reference.encode_full(&text, &options)?);
            let mut ids = Vec::new();
            fast.encode_into(&text, &options, &mut ids)?;
            prop_assert_eq!(&ids, expected.ids(), "{}", name);
            prop_assert_eq!(found.ids(), expected.ids(), "{}", name);
            prop_assert_eq!(found.offsets(), expected.offsets(), "{}", name);
            prop_assert_eq!(found.word_indices(), expected.word_indices(), "{}", name);

            let offsets = &found.offsets()[1..found.len() - 1];
            prop_assert!(offsets.iter().all(|span| text.get(span.clone()).is_some()), "{}", name);
            prop_assert!(offsets.is_sorted_by_key(|span| span.start), "{}: {:?}", name, offsets);
            prop_assert!(!untrusted || ids[1..ids.len() - 1].iter().all(|&id| !fast.is_special(id)), "{}", name);
        }
    }

    /// Words come again within a block and in later ones, long ones too.
    #[test]
    fn repeated_words_equal_reference(words in prop::collection::vec(text(14), 1..5), order in prop::collection::vec(any::<u8>(), 2..14)) {
        let text = order.iter().map(|&at| words[usize::from(at) % words.len()].as_str()).collect::<Vec<_>>().join(" ");
        for Twins { name, fast, reference, .. } in TWINS.iter() {
            let expected = reference.encode_full(&text, &EncodeOptions::new())?;
            for _ in 0..2 {
                prop_assert_eq!(fast.encode(&text)?, expected.ids(), "{}", name);
                let found = fast.encode_full(&text, &EncodeOptions::new())?;
                prop_assert_eq!((found.ids(), found.offsets()), (expected.ids(), expected.offsets()), "{}", name);
            }
        }
    }

    /// The tokens are taken from the text, so that they match, and a marker is refused in untrusted text.
    #[test]
    fn added_words_equal_reference(words in prop::collection::vec((text(3), any::<bool>()), 1..3), around in text(30)) {
        let text = words.iter().fold(around.clone(), |text, (word, _)| format!("{text} {word}{around}{word} a{word}"));
        let tokens = words.iter().filter(|(word, _)| !word.is_empty()).map(|(word, single_word)| {
            let mut token = AddedToken::new(word, 0);
            (token.normalized, token.single_word) = (true, *single_word);
            token
        });
        for Twins { name, fast, .. } in TWINS.iter().filter(|it| !it.normalized && it.fast.fast_path().contains("in front of the normalizers")) {
            let fast = fast.with_added_tokens(tokens.clone())?;
            let reference = fast.with_mode(Mode::Reference)?;
            for options in [bare(), bare().split_special_tokens(true).markers([fast.vocab_size() as u32 - 1]), bare()] {
                let (found, expected, mut ids) = (fast.encode_full(&text, &options)?, reference.encode_full(&text, &options)?, Vec::new());
                fast.encode_into(&text, &options, &mut ids)?;
                prop_assert_eq!(&ids, expected.ids(), "{}", name);
                prop_assert_eq!((found.offsets(), found.word_indices()), (expected.offsets(), expected.word_indices()), "{}", name);
            }
        }
    }

    /// The model matches these itself. It can also make the special token `hen`, which untrusted text must not give.
    #[test]
    fn added_line_ends_and_tabs_equal_reference(blanks in prop::collection::vec("[\n\n\t\r]{1,3}", 1..4), text in text(60)) {
        let (_, mut spec) = families().into_iter().find(|(family, _)| *family == "gemma").unwrap();
        let vocab = spec.model.vocab().clone();
        spec.added_tokens.push(AddedToken::special("hen", vocab.id("hen").unwrap()));
        for (blank, fresh) in blanks.iter().zip(vocab.len() as u32..) {
            let mut token = AddedToken::new(blank, vocab.id(blank).unwrap_or(fresh));
            token.normalized = false;
            spec.added_tokens.push(token);
        }
        let marker = spec.added_tokens[1].id;
        let fast = Tokenizer::new(spec)?;
        let reference = fast.with_mode(Mode::Reference)?;
        let text = format!("{text}{}{text}", blanks.concat());
        for options in [bare(), bare().split_special_tokens(true), bare().split_special_tokens(true).markers([marker]), bare()] {
            let (found, expected, mut ids) = (fast.encode_full(&text, &options)?, reference.encode_full(&text, &options)?, Vec::new());
            fast.encode_into(&text, &options, &mut ids)?;
            prop_assert_eq!(&ids, expected.ids());
            prop_assert_eq!((found.ids(), found.offsets(), found.word_indices()), (expected.ids(), expected.offsets(), expected.word_indices()));
        }
    }

    #[test]
    fn byte_level_round_trips(text in text(80), other in "\\PC{0,40}") {
        let text = (text + &other).replace("<mask>", "").replace("[x]", "");
        for Twins { fast, .. } in named(["gpt2", "falcon", "o200k", "cl100k"]) {
            let mut ids = Vec::new();
            fast.encode_into(&text, &bare(), &mut ids)?;
            prop_assert_eq!(&fast.decode(&ids)?, &text);
        }
    }

    #[test]
    fn appending_equals_encoding_it_all(parts in prop::collection::vec(text(10), 1..10)) {
        for Twins { name, fast, reference, .. } in TWINS.iter() {
            let (mut appender, mut whole, mut before) = (fast.appender(&bare()), String::new(), Vec::new());
            for part in &parts {
                whole += part;
                let (unchanged, mut ids) = (appender.push(part)?, Vec::new());
                reference.encode_into(&whole, &bare(), &mut ids)?;
                prop_assert_eq!(appender.ids(), &ids, "{} on {:?}", name, whole);
                prop_assert_eq!(unchanged, ids.iter().zip(&before).take_while(|(new, old)| new == old).count());
                before = ids;
            }
        }
    }

    #[test]
    fn the_first_tokens_are_those_of_the_whole(text in text(150), max in 2..80usize) {
        for Twins { name, fast, .. } in TWINS.iter() {
            let mut ids = fast.encode(&text)?;
            ids.drain((max - 1).min(ids.len() - 1)..ids.len() - 1);
            prop_assert_eq!(fast.encode_first(&text, max, &EncodeOptions::new())?, ids, "{}", name);
        }
    }

    #[test]
    fn a_cut_text_fits_and_is_cut_as_in_reference_mode(text in text(150), max in 2..80usize) {
        let options = EncodeOptions::new();
        for Twins { name, fast, reference, .. } in TWINS.iter() {
            let cut = reference.truncate(&text, max, &options)?;
            prop_assert_eq!(fast.truncate_batch(&[&text], max, &options)?[0].len(), cut.len(), "{}", name);
            let counts = fast.count_batch(&[cut, &text], &options)?;
            prop_assert_eq!(&counts, &[reference.encode(cut)?.len(), reference.encode(&text)?.len()], "{}", name);
            prop_assert!(counts[0] <= max && (cut == text) == (counts[1] <= max), "{}", name);
        }
    }

    #[test]
    fn chunks_fit_and_cover_the_text(text in text(120), max in 12..40usize, overlap in prop_oneof![Just(0), 1..8usize]) {
        for Twins { name, fast, reference, .. } in TWINS.iter() {
            let (mut start, mut covered) = (None, 0);
            for chunk in fast.chunks(&text, &ChunkOptions::new(max).overlap(overlap))? {
                prop_assert_eq!(chunk.count, reference.encode(&text[chunk.range.clone()])?.len(), "{}", name);
                prop_assert!(chunk.count <= max && chunk.range.end > covered && Some(chunk.range.start) > start, "{}", name);
                prop_assert!(chunk.range.start == covered || chunk.range.start < covered && overlap > 0, "{}", name);
                (start, covered) = (Some(chunk.range.start), chunk.range.end);
            }
            prop_assert_eq!(covered, text.len(), "{}", name);
        }
    }

    #[test]
    fn streaming_joins_to_decode(draws in prop::collection::vec(any::<u16>(), 0..60), text in text(60), skip: bool, primed in 0..8usize) {
        let options = DecodeOptions::new().skip_special_tokens(skip);
        for Twins { name, fast, reference, .. } in TWINS.iter() {
            let any_ids = draws.iter().map(|&draw| u32::from(draw) % fast.vocab_size() as u32).filter(|&id| fast.id_to_token(id).is_some());
            for ids in [any_ids.collect(), fast.encode(&text)?] {
                let decode = |tokenizer: &Tokenizer, ids: &[u32]| {
                    let mut text = String::new();
                    tokenizer.decode_into(ids, &options, &mut text).map(|()| text)
                };
                let stream = |prompt: &[u32], ids: &[u32]| {
                    let mut stream = fast.decode_stream(prompt, &options);
                    ids.iter().map(|&id| stream.push(id).to_owned()).collect::<String>() + &stream.finish()
                };
                let whole = decode(reference, &ids)?;
                prop_assert_eq!(&decode(fast, &ids)?, &whole, "{}", name);
                prop_assert_eq!(&stream(&[], &ids), &whole, "{}", name);

                let (prompt, rest) = ids.split_at(primed.min(ids.len()));
                let said = decode(fast, prompt)?;
                if let Some(after) = whole.strip_prefix(&said).filter(|_| !said.ends_with('\u{FFFD}')) {
                    prop_assert_eq!(&stream(prompt, rest), after, "{}", name);
                }
            }
        }
    }

    #[test]
    fn untrusted_segments_give_no_control_tokens(parts in prop::collection::vec((text(5), any::<bool>()), 0..8)) {
        let segments: Vec<_> = parts.iter().map(|(text, trusted)| if *trusted { Segment::Trusted(text) } else { Segment::Untrusted(text) }).collect();
        let joined: String = parts.iter().map(|(text, _)| text.as_str()).collect();
        for Twins { name, fast, normalized, .. } in TWINS.iter() {
            let marker = fast.token_to_id("[x]").unwrap();
            let (encoding, indices) = fast.encode_segments(&segments, &bare().markers([marker]))?;
            let is_control = |id: u32| id == marker || fast.is_special(id);
            for (&id, index) in encoding.ids().iter().zip(&indices) {
                prop_assert!(!is_control(id) || parts[index.unwrap()].1, "{}", name);
            }
            let count = |token: &str| joined.matches(token).count();
            let in_trusted = |token: &str| parts.iter().filter(|part| part.1).map(|part| part.0.matches(token).count()).sum::<usize>();
            if ["<s>", "</s>", "<mask>", "[x]"].iter().all(|token| count(token) == in_trusted(token)) && !normalized {
                let whole = fast.encode_full(&joined, &bare())?;
                prop_assert_eq!(encoding.ids(), whole.ids(), "{}", name);
            }
        }
    }
}

/// Long enough to be cut among threads, to fill the small caches, and to restart SentencePiece's sum many times.
#[test]
fn threads_and_counting_agree_on_a_long_text() {
    let draws = (0u64..).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize);
    let text: String = draws.take(110_000).map(|draw| ATOMS[draw % ATOMS.len()]).collect();
    let (texts, options) = ([text.as_str(), "", "the cat"], EncodeOptions::new());
    for Twins { family, name, fast, reference, .. } in TWINS.iter() {
        let expected = texts.map(|text| fast.encode(text).unwrap());
        assert!(fast.encode_batch(&texts, &options).unwrap() == expected, "{name}");
        let documents: Vec<&str> = text.split_inclusive("🦀\n").chain(texts).collect();
        let rows: Vec<Vec<u32>> = documents.iter().map(|text| fast.encode(text).unwrap()).collect();
        // With new caches, so that the threads have words to tell each other.
        let (cold, mut ids, mut ends) = (fast.with_cache_bytes(1 << 22), vec![7], vec![1]);
        cold.encode_batch_into(&documents, &options, &mut ids, &mut ends).unwrap();
        assert!(ends.windows(2).map(|ends| &ids[ends[0]..ends[1]]).eq(&rows), "{name}");
        assert!(cold.encode_batch(&documents, &options).unwrap() == rows, "{name}");
        assert_eq!(fast.count(&text, &options).unwrap(), expected[0].len(), "{name}");
        // Textbook BPE is quadratic in the length of a piece, and in these only an added token ends one.
        let never_split = named([
            "mistral",
            "no byte fallback",
            "llama",
            "sentencepiece bpe",
            "sentencepiece bpe with a charsmap",
        ]);
        let needs_breaks = never_split.iter().any(|it| it.family == *family);
        let start = text
            .chars()
            .take(12_000)
            .collect::<String>()
            .replace(['<', '['], if needs_breaks { "</s>" } else { "" });
        assert!(fast.encode(&start).unwrap() == reference.encode(&start).unwrap(), "{name}");
    }
}

/// A long piece is divided a stretch at a time, and one part may be longer than a stretch.
#[test]
fn parts_are_found_across_the_stretches_of_a_long_piece() {
    for Twins { name, fast, reference, .. } in named(["mistral", "no byte fallback", "sentencepiece bpe"]) {
        for shift in 0..3 {
            let text =
                format!("{}{} then{}", "3".repeat(shift), "🦀中文".repeat(612), "🦀".repeat(1600 * shift));
            let (found, expected) =
                (fast.encode_full(&text, &bare()).unwrap(), reference.encode_full(&text, &bare()).unwrap());
            assert!((found.ids(), found.offsets()) == (expected.ids(), expected.offsets()), "{name}");
            assert!(fast.encode(&text).unwrap() == reference.encode(&text).unwrap(), "{name}");
        }
    }
}

#[test]
fn every_family_has_a_cache() {
    for Twins { fast, reference, .. } in TWINS.iter().filter(|it| !it.normalized) {
        assert!(fast.fast_path().contains("word cache"), "{}", fast.fast_path());
        assert_eq!(reference.fast_path(), "none");
    }
}
