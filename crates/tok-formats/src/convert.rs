//! Restates a tokenizer in the terms that a format has, as nearly as it can. `check` then finds out how nearly.

use ahash::AHashMap;
use tok_pipeline::spec::*;
use tok_pipeline::{Tokenizer, byte_level};
use tok_pretokenize::patterns;

use crate::error::Fault;
use crate::known;

fn regex(pattern: &str) -> Pattern {
    Pattern::Regex(pattern.into())
}

/// The decoders of tokenizer.json that do what SentencePiece's does.
pub(crate) fn marker_decoders(drop_first_space: bool) -> Vec<Decoder> {
    let mut decoders = vec![
        Decoder::Replace(Pattern::Literal("▁".into()), " ".into()),
        Decoder::ByteFallback,
        Decoder::Fuse,
    ];
    decoders.extend(drop_first_space.then_some(Decoder::Strip { content: ' ', start: 1, stop: 0 }));
    decoders
}

pub(crate) fn for_json(tokenizer: &Tokenizer) -> Result<Spec, Fault> {
    let mut spec = tokenizer.spec().clone();
    let merges = || tokenizer.tables().merges.unwrap_or_default();
    let mut options = BpeOptions::default();
    respell_second_names(&mut spec);
    match &tokenizer.spec().model {
        Model::Ranks(vocab) => {
            // Special tokens go into the vocabulary too, since only there do their ids hold.
            let spells_other = |token: &AddedToken| {
                byte_level::decode(token.content.as_bytes()).is_some_and(|bytes| vocab.id(bytes).is_some())
            };
            let specials = spec
                .added_tokens
                .iter()
                .filter(|token| vocab.token(token.id).is_none() && !spells_other(token));
            let tokens = vocab
                .iter()
                .map(|(id, token)| (byte_level::encode(token), id))
                .chain(specials.map(|token| (token.content.clone(), token.id)));
            options.whole_piece_first = true;
            spec.model = Model::Bpe {
                vocab: Vocab::new(tokens).map_err(|error| error.to_string())?,
                merges: merges(),
                options,
                dropout: 0.0,
            };
            spec.splitters.push(Splitter::ByteLevel { add_prefix_space: false, split: false });
            spec.decoders = Some(vec![Decoder::ByteLevel]);
        }
        model @ (Model::SentencePieceBpe(pieces) | Model::SentencePieceUnigram(pieces)) => {
            let (vocab, unknown, byte_fallback) =
                (pieces.vocab.clone(), model.unknown(), pieces.kinds.contains(&PieceKind::Byte));
            let not_added = |kind| -> Vec<AddedToken> {
                let is_added = |id: u32| tokenizer.spec().added_tokens.iter().any(|token| token.id == id);
                let others = pieces.of_kind(kind).filter(|&(id, _)| !is_added(id));
                others.map(|(id, piece)| AddedToken::special(&String::from_utf8_lossy(piece), id)).collect()
            };
            spec.added_tokens
                .extend([PieceKind::Unknown, PieceKind::Control].into_iter().flat_map(not_added));
            spec.model = if matches!(model, Model::SentencePieceBpe(_)) {
                // As added tokens, user-defined pieces would each start a new text, with a marker before it. So they
                // are split off, and looked up whole.
                let whole = not_added(PieceKind::UserDefined);
                options.whole_piece_first = !whole.is_empty();
                spec.splitters.extend(options.whole_piece_first.then(|| isolating(whole)));
                if options.whole_piece_first && byte_fallback {
                    // Or else the text `<0x41>`, between two of them, would be looked up as the byte.
                    let (pattern, behavior) = (regex(r"\A<0(?=x[0-9A-F]{2}>\z)"), Behavior::Isolated);
                    spec.splitters.push(Splitter::Pattern { pattern, behavior, invert: false });
                }
                (options.unknown, options.fuse_unknown, options.byte_fallback) =
                    (unknown, true, byte_fallback);
                let mut merges = merges();
                merges.retain(|merge| (merge.left.max(merge.right) as usize) < vocab.len());
                // Among equal scores SentencePiece takes the leftmost pair. Runs of spaces have those, and with the
                // longest merge first they too grow from the left.
                let score = |merge: &Merge| pieces.scores[merge.result as usize];
                for ties in merges.chunk_by_mut(|a, b| score(a) == score(b)) {
                    ties.sort_by_key(|merge| std::cmp::Reverse(vocab.token(merge.result).map(<[u8]>::len)));
                }
                Model::Bpe { vocab, merges, options, dropout: 0.0 }
            } else {
                Model::Unigram { vocab, scores: unigram_scores(pieces), unknown, byte_fallback }
            };
        }
        _ => {}
    }
    split_off_misnumbered(&mut spec)?;
    // Only in the vocabulary does the id of an added token hold, if it lies among the model's.
    if let Model::Bpe { vocab, .. } | Model::Unigram { vocab, .. } = &mut spec.model {
        let is_hole =
            |token: &&AddedToken| (token.id as usize) < vocab.len() && vocab.token(token.id).is_none();
        let holes =
            spec.added_tokens.iter().filter(is_hole).map(|token| (token.content.as_bytes(), token.id));
        if holes.clone().next().is_some() {
            let tokens = vocab.iter().map(|(id, token)| (token, id)).chain(holes);
            *vocab = Vocab::new(tokens).map_err(|error| error.to_string())?;
        }
    }

    for splitter in &mut spec.splitters {
        if let Splitter::Tiktoken(pattern) = splitter {
            *splitter = for_oniguruma(pattern)?;
        }
    }
    if let [Normalizer::SentencePiece(options)] = &tokenizer.spec().normalizers[..] {
        let squeeze = [
            Normalizer::Replace(regex(r"\A +|[ ▁]+\z"), String::new()),
            Normalizer::Replace(regex(" {2,}"), " ".into()),
        ];
        let dummy = if options.whitespace_as_suffix {
            Normalizer::Replace(regex(r"(?<=[\s\S])\z"), " ".into())
        } else {
            Normalizer::Prepend(" ".into())
        };
        spec.normalizers = Vec::from_iter(
            (!options.charsmap.is_empty()).then(|| Normalizer::Charsmap(options.charsmap.clone())),
        );
        spec.normalizers.extend(squeeze.into_iter().filter(|_| options.remove_extra_whitespaces));
        spec.normalizers.extend(options.add_dummy_prefix.then_some(dummy));
        spec.normalizers.extend(
            options.escape_whitespaces.then(|| Normalizer::Replace(Pattern::Literal(" ".into()), "▁".into())),
        );
        if matches!(spec.decoders.as_deref(), Some([Decoder::SentencePiece { .. }])) {
            spec.decoders = Some(marker_decoders(options.add_dummy_prefix));
        }
    }
    Ok(spec)
}

/// In tokenizer.json an id has one text, where o200k_harmony gives one id two. So a normalizer turns the earlier text into
/// the later, as which the id is decoded, and that is matched after it.
fn respell_second_names(spec: &mut Spec) {
    let mut places: AHashMap<u32, usize> = AHashMap::new();
    let mut tokens: Vec<AddedToken> = Vec::new();
    for mut token in std::mem::take(&mut spec.added_tokens) {
        if let Some(&at) = places.get(&token.id) {
            let earlier = Pattern::Literal(tokens[at].content.clone());
            spec.normalizers.insert(0, Normalizer::Replace(earlier, token.content.clone()));
            token.normalized = true;
            tokens[at] = token;
        } else {
            places.insert(token.id, tokens.len());
            tokens.push(token);
        }
    }
    spec.added_tokens = tokens;
}

/// tokenizer.json numbers an added token by its text. In a byte-level vocabulary that gives `é` the id of the byte E9,
/// and never gives ` the` the id of `Ġthe`. So such a token is split off instead, and left to the model.
fn split_off_misnumbered(spec: &mut Spec) -> Result<(), Fault> {
    let (Model::Bpe { vocab, merges, .. }, Some(Splitter::ByteLevel { .. })) =
        (&mut spec.model, spec.splitters.last())
    else {
        return Ok(());
    };
    let is_misnumbered = |token: &mut AddedToken| {
        let is_plain = !(token.special || token.single_word || token.lstrip || token.rstrip);
        let is_listed = vocab.token(token.id) == Some(token.content.as_bytes());
        is_plain && !is_listed && (vocab.token(token.id).is_some() || vocab.id(&token.content).is_some())
    };
    let tokens: Vec<AddedToken> = spec.added_tokens.extract_if(.., is_misnumbered).collect();
    if tokens.is_empty() {
        return Ok(());
    }
    // A letter that the model lacks needs a token, and the merge of its two bytes.
    let mut new = Vec::new();
    for token in tokens.iter().filter(|token| vocab.token(token.id).is_none()) {
        let id_of = |byte: &u8| vocab.id(byte_level::encode(&[*byte]));
        if let [Some(left), Some(right)] = token.content.as_bytes().iter().map(id_of).collect::<Vec<_>>()[..]
        {
            merges.push(Merge { left, right, result: token.id });
        }
        new.push((byte_level::encode(token.content.as_bytes()), token.id));
    }
    let old = vocab.iter().map(|(id, token)| (token, id));
    let all = old.chain(new.iter().map(|(token, id)| (token.as_bytes(), *id)));
    *vocab = Vocab::new(all).map_err(|error| error.to_string())?;
    spec.splitters.insert(0, isolating(tokens));
    Ok(())
}

/// A splitter that makes a piece of each of these tokens.
fn isolating(tokens: Vec<AddedToken>) -> Splitter {
    let pattern = regex(&any_of(tokens.iter().map(|token| &*token.content).collect()));
    Splitter::Pattern { pattern, behavior: Behavior::Isolated, invert: false }
}

/// A pattern that matches each of these texts, and takes the longest where several start.
pub(crate) fn any_of(mut texts: Vec<&str>) -> String {
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    let literal = |text: &str| -> String {
        let escaped = |c: char| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
        text.chars().flat_map(escaped).collect()
    };
    Vec::from_iter(texts.into_iter().map(literal)).join("|")
}

/// In tokenizer.json any token can match text, so those that must not get a score that loses to their spelling.
fn unigram_scores(pieces: &Pieces) -> Vec<f64> {
    let worst = pieces.scores.iter().copied().fold(0.0, f32::min);
    let score = |id: usize| {
        let len = pieces.vocab.token(id as u32).map_or(1, <[u8]>::len) as f32;
        match pieces.kinds[id] {
            PieceKind::Normal => pieces.scores[id],
            PieceKind::UserDefined => 0.1 * (len - 1.0),
            _ => (worst - 10.0) * (len + 2.0),
        }
    };
    (0..pieces.scores.len()).map(|id| score(id).into()).collect()
}

/// A splitter for tokenizer.json that keeps the matches of a tiktoken pattern.
fn for_oniguruma(pattern: &str) -> Result<Splitter, Fault> {
    let known = match pattern {
        patterns::R50K => Some(patterns::GPT2),
        patterns::CL100K => Some(patterns::CL100K_PORTABLE),
        patterns::GPT2
        | patterns::CL100K_PORTABLE
        | patterns::LLAMA3
        | patterns::QWEN
        | patterns::QWEN3_5
        | patterns::KIMI
        | patterns::O200K
        | patterns::TEKKEN => Some(pattern),
        _ => None,
    };
    if let Some(pattern) = known {
        return Ok(Splitter::Pattern {
            pattern: regex(pattern),
            behavior: Behavior::Isolated,
            invert: false,
        });
    }
    Ok(Splitter::Pattern {
        pattern: regex(&in_oniguruma(pattern)?),
        behavior: Behavior::Removed,
        invert: true,
    })
}

/// A pattern in tiktoken's syntax, respelled to mean the same in Oniguruma's.
pub(crate) fn in_oniguruma(pattern: &str) -> Result<String, Fault> {
    // `^` and `$` would match at every line, and `x{1,3}+` would repeat the group.
    let (mut out, mut chars, mut depth) = (String::new(), pattern.chars().peekable(), 0);
    let (mut atom, mut groups) = (0, Vec::new());
    while let Some(c) = chars.next() {
        let start = out.len();
        match c {
            '^' if depth == 0 => out.push_str(r"\A"),
            '$' if depth == 0 => out.push_str(r"\z"),
            '\\' => {
                let name = chars.next().ok_or("the pattern ends in a backslash")?;
                out.extend(['\\', name]);
                if matches!(name, 'p' | 'P' | 'x') && chars.peek() == Some(&'{') {
                    out.extend(chars.by_ref().take_while(|&c| c != '}').chain(['}']));
                } else if matches!(name, 'p' | 'P') {
                    // Oniguruma takes `\pL` for two letters.
                    out.extend(['{'].into_iter().chain(chars.next()).chain(['}']));
                }
            }
            '{' if depth == 0 => {
                out.extend(['{'].into_iter().chain(chars.by_ref().take_while(|&c| c != '}')).chain(['}']));
                if chars.next_if_eq(&'+').is_some() {
                    out.insert_str(atom, "(?>");
                    out.push(')');
                }
                continue;
            }
            _ => out.push(c),
        }
        match c {
            ')' if depth == 0 => atom = groups.pop().unwrap_or(0),
            '(' if depth == 0 => groups.push(start),
            _ if depth == 0 => atom = start,
            _ => {}
        }
        depth += i32::from(c == '[') - i32::from(c == ']' && depth > 0);
    }
    Ok(out)
}

pub(crate) fn for_ranks(tokenizer: &Tokenizer) -> Result<Spec, Fault> {
    let spec = tokenizer.spec();
    let (vocab, merges) = match (&spec.model, spec.splitters.last()) {
        (Model::Ranks(_), _) => return Ok(spec.clone()),
        (Model::Bpe { vocab, merges, .. }, Some(Splitter::ByteLevel { .. })) => (vocab, merges),
        _ => return Err("a rank file can only hold a byte-level BPE model".into()),
    };
    let pattern = spec.splitters.iter().rev().find_map(|splitter| match splitter {
        Splitter::ByteLevel { split: true, .. } => Some(patterns::GPT2),
        Splitter::Pattern { pattern: Pattern::Regex(pattern), .. } | Splitter::Tiktoken(pattern) => {
            Some(pattern)
        }
        _ => None,
    });
    // tiktoken would merge into any token that it has, so those that no merge makes stay out.
    let mut kept = vec![false; vocab.len()];
    merges.iter().for_each(|merge| kept[merge.result as usize] = true);
    let looks_up_whole = matches!(&spec.model, Model::Bpe { options, .. } if options.whole_piece_first);
    let is_added = |id: u32| spec.added_tokens.iter().any(|token| token.id == id);
    let tokens = vocab.iter().filter_map(|(id, token)| Some((byte_level::decode(token)?, id)));
    let tokens = tokens
        .filter(|(bytes, id)| kept[*id as usize] || bytes.len() == 1 || looks_up_whole && !is_added(*id));
    let vocab = Vocab::new(tokens).map_err(|error| error.to_string())?;
    Ok(known::ranks_spec(vocab, pattern.unwrap_or(r"[\s\S]+"), Vec::new()))
}

pub(crate) fn for_sentencepiece(tokenizer: &Tokenizer) -> Result<Spec, Fault> {
    let source = tokenizer.spec();
    let (scores, byte_fallback): (Vec<f32>, _) = match &source.model {
        Model::SentencePieceBpe(_) | Model::SentencePieceUnigram(_) => return Ok(source.clone()),
        Model::Unigram { scores, byte_fallback, .. } => {
            (scores.iter().map(|&score| score as f32).collect(), *byte_fallback)
        }
        Model::Bpe { vocab, merges, options, .. } if !options.bytes => {
            // The earlier a token's first merge, the better its score.
            let mut scores = vec![-(merges.len() as f32); vocab.len()];
            merges
                .iter()
                .enumerate()
                .rev()
                .for_each(|(rank, merge)| scores[merge.result as usize] = -(rank as f32));
            (scores, options.byte_fallback)
        }
        _ => return Err("SentencePiece has only Unigram, and BPE over characters".into()),
    };

    let mut options = SentencePieceNormalizer::default();
    (options.add_dummy_prefix, options.remove_extra_whitespaces, options.escape_whitespaces) =
        (false, false, false);
    for normalizer in &source.normalizers {
        match normalizer {
            Normalizer::Charsmap(bytes) => options.charsmap.clone_from(bytes),
            Normalizer::Prepend(_) => options.add_dummy_prefix = true,
            Normalizer::Strip { .. } | Normalizer::Replace(Pattern::Regex(_), _) => {
                options.remove_extra_whitespaces = true
            }
            Normalizer::Replace(_, marker) if marker == "▁" => options.escape_whitespaces = true,
            _ => {}
        }
    }
    for splitter in &source.splitters {
        match splitter {
            Splitter::Whitespace => options.remove_extra_whitespaces = true,
            Splitter::Metaspace { marker: '▁', prepend, .. } => {
                options.escape_whitespaces = true;
                options.add_dummy_prefix |= *prepend != Prepend::Never;
            }
            Splitter::Metaspace { marker: ' ', .. } => options.add_dummy_prefix = true,
            _ => {}
        }
    }
    if !options.escape_whitespaces {
        return Err("SentencePiece writes spaces as ▁, and this tokenizer doesn't".into());
    }

    let added = |id: u32| source.added_tokens.iter().find(|token| token.id == id);
    let token = |id: u32| source.model.vocab().token(id).or_else(|| Some(added(id)?.content.as_bytes()));
    let kind = |id: u32| match added(id) {
        _ if Some(id) == source.model.unknown() => PieceKind::Unknown,
        Some(token) if token.special => PieceKind::Control,
        Some(_) => PieceKind::UserDefined,
        None if byte_fallback
            && token(id).is_some_and(|token| matches!(token, [b'<', b'0', b'x', _, _, b'>'])) =>
        {
            PieceKind::Byte
        }
        None => PieceKind::Normal,
    };
    let ids = 0..tokenizer.vocab_size() as u32;
    let pieces = Pieces {
        vocab: Vocab::with_holes(ids.clone().map(token)).map_err(|error| error.to_string())?,
        scores: ids.clone().map(|id| scores.get(id as usize).copied().unwrap_or(0.0)).collect(),
        kinds: ids.map(kind).collect(),
    };
    let mut spec = Spec::new(if matches!(source.model, Model::Bpe { .. }) {
        Model::SentencePieceBpe(pieces)
    } else {
        Model::SentencePieceUnigram(pieces)
    });
    (spec.normalizers, spec.metadata) = (vec![Normalizer::SentencePiece(options)], source.metadata.clone());
    Ok(spec)
}
