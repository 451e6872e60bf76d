//! What each class makes of a SentencePiece model. None runs it as it is: they take its pieces for a
//! tokenizer.json's model, some in another order, and bring stages of their own.

use ahash::AHashSet;
use tok_pipeline::spec::*;

use super::classes::Stages;
use super::tokens::Tokens;
use crate::convert::marker_decoders;
use crate::error::Fault;

const MAX_EXTRA_IDS: u32 = 100_000;

pub(super) struct Source<'a> {
    pieces: &'a Pieces,
    rules: &'a SentencePieceNormalizer,
    spec: &'a Spec,
    is_bpe: bool,
}

fn replace(regex: &str, by: &str) -> Normalizer {
    Normalizer::Replace(Pattern::Regex(regex.into()), by.into())
}

fn replace_text(text: &str, by: &str) -> Normalizer {
    Normalizer::Replace(Pattern::Literal(text.into()), by.into())
}

fn metaspace(prepend: Prepend, split: bool) -> Splitter {
    Splitter::Metaspace { marker: '▁', prepend, split }
}

fn text(piece: &[u8]) -> String {
    String::from_utf8_lossy(piece).into_owned()
}

/// T5's `<extra_id_0>` and so on.
pub(super) fn extra_ids(count: Option<u32>) -> Result<Vec<String>, Fault> {
    match count.unwrap_or(100) {
        count @ ..=MAX_EXTRA_IDS => Ok((0..count).map(|n| format!("<extra_id_{n}>")).collect()),
        count => Err(format!("extra_ids is {count}, above the limit of {MAX_EXTRA_IDS}")),
    }
}

/// Every way to make a token of two others, among those that `is_used`.
fn all_merges(vocab: &Vocab, is_used: impl Fn(u32) -> bool) -> Vec<Merge> {
    let id = |part: &str| vocab.id(part).filter(|&id| is_used(id));
    let mut merges = Vec::new();
    for (result, token) in vocab.iter().filter(|&(id, _)| is_used(id)) {
        let token = String::from_utf8_lossy(token);
        let halves = token.char_indices().skip(1).map(|(at, _)| token.split_at(at));
        merges.extend(
            halves.filter_map(|(left, right)| Some(Merge { left: id(left)?, right: id(right)?, result })),
        );
    }
    merges
}

impl<'a> Source<'a> {
    pub(super) fn of(spec: &'a Spec) -> Option<Self> {
        let [Normalizer::SentencePiece(rules)] = &spec.normalizers[..] else { return None };
        let is_bpe = matches!(spec.model, Model::SentencePieceBpe(_));
        Some(Self { pieces: spec.model.pieces()?, rules, spec, is_bpe })
    }

    /// The class's tokenizer, or `None` if it doesn't read such a file. The control pieces go to `tokens`.
    pub(super) fn convert(
        &self,
        stages: Stages,
        tokens: &mut Tokens,
        extra_ids: &[String],
        is_legacy: bool,
    ) -> Result<Option<Spec>, Fault> {
        let matches_user_defined = matches!(stages, Stages::Llama | Stages::Gemma);
        let whole = self.pieces.vocab.iter().filter_map(|(id, piece)| match self.pieces.kinds[id as usize] {
            PieceKind::Control => Some(AddedToken::special(&text(piece), id)),
            PieceKind::UserDefined if matches_user_defined => Some(AddedToken::new(&text(piece), id)),
            _ => None,
        });
        tokens.fallback_extra = Some(whole.collect());
        match stages {
            Stages::Generic => self.generic(tokens, is_legacy).map(Some),
            Stages::Llama | Stages::Gemma => Ok(Some(self.llama(stages, tokens))),
            _ => self.unigram(stages, tokens, extra_ids),
        }
    }

    fn charsmap(&self) -> Option<Normalizer> {
        (!self.rules.charsmap.is_empty()).then(|| Normalizer::Charsmap(self.rules.charsmap.clone()))
    }

    fn llama(&self, stages: Stages, tokens: &Tokens) -> Spec {
        let (vocab, is_gemma) = (self.pieces.vocab.clone(), stages == Stages::Gemma);
        let mut options = BpeOptions::default();
        (options.fuse_unknown, options.byte_fallback) = (true, true);
        options.unknown = tokens.text_of("unk_token").filter(|_| is_gemma).and_then(|token| vocab.id(token));
        // In the order of the ids, whatever the scores say.
        let merges = all_merges(&vocab, |_| true);
        let mut spec = Spec::new(Model::Bpe { vocab, merges, options, dropout: 0.0 });
        match is_gemma {
            true => spec.normalizers.push(replace_text(" ", "▁")),
            false => spec.splitters.push(metaspace(Prepend::First, false)),
        }
        spec.decoders = Some(marker_decoders(!is_gemma));
        spec
    }

    fn unigram(&self, stages: Stages, tokens: &Tokens, extra_ids: &[String]) -> Result<Option<Spec>, Fault> {
        let own =
            self.pieces.vocab.iter().map(|(id, piece)| (text(piece), self.pieces.scores[id as usize].into()));
        let role = |role: &str| (tokens.text_of(role).unwrap_or(role).to_owned(), 0.0);
        let (entries, unknown): (Vec<(String, f64)>, _) = match stages {
            Stages::XlmRoberta => {
                let first = ["bos_token", "pad_token", "eos_token", "unk_token"].map(role);
                (first.into_iter().chain(own.skip(3)).chain([role("mask_token")]).collect(), Some(3))
            }
            Stages::Camembert => {
                let unused = |token: &str, score| (format!("{token}NOTUSED"), score);
                let first = [
                    unused("<s>", 0.0),
                    role("pad_token"),
                    unused("</s>", 0.0),
                    role("unk_token"),
                    unused("<unk>", -100.0),
                ];
                (first.into_iter().chain(own.skip(1)).chain([role("mask_token")]).collect(), Some(3))
            }
            Stages::T5 => {
                (own.chain(extra_ids.iter().rev().map(|token| (token.clone(), 0.0))).collect(), Some(2))
            }
            Stages::Albert => (own.collect(), Some(1)),
            Stages::XlNet | Stages::DebertaV2 => (own.collect(), self.spec.model.unknown()),
            _ => return Ok(None),
        };
        let (names, scores): (Vec<_>, _) = entries.into_iter().unzip();
        let vocab = Vocab::from_tokens(names).map_err(|error| error.to_string())?;
        let mut spec = Spec::new(Model::Unigram { vocab, scores, unknown, byte_fallback: false });

        let strip = Normalizer::Strip { left: false, right: true };
        spec.normalizers = match (stages, self.charsmap()) {
            (Stages::Albert | Stages::XlNet, charsmap) => {
                let first = [
                    replace_text("``", "\""),
                    replace_text("''", "\""),
                    Normalizer::Form(Form::Nfkd),
                    Normalizer::StripMarks,
                ];
                first
                    .into_iter()
                    .chain((stages == Stages::Albert).then_some(Normalizer::Lowercase))
                    .chain(charsmap)
                    .collect()
            }
            (Stages::DebertaV2, Some(charsmap)) => vec![charsmap, strip, replace(" {2,}", " ")],
            (Stages::DebertaV2, None) => {
                vec![replace(r"\s{2,}|[\n\r\t]", " "), Normalizer::Form(Form::Nfc), strip]
            }
            (_, charsmap) => charsmap.into_iter().collect(),
        };
        spec.splitters.extend((stages != Stages::DebertaV2).then_some(Splitter::Whitespace));
        spec.splitters.push(metaspace(Prepend::Always, true));
        spec.decoders = Some(vec![Decoder::Metaspace { marker: '▁', prepend: Prepend::Always }]);
        Ok(Some(spec))
    }

    /// The class that knows no model goes by the file's own settings.
    fn generic(&self, tokens: &mut Tokens, is_legacy: bool) -> Result<Spec, Fault> {
        let (Pieces { scores, kinds, .. }, rules) = (self.pieces, self.rules);
        let vocab = if self.is_bpe { self.renamed(tokens)? } else { self.pieces.vocab.clone() };
        let (unknown, byte_fallback) = (self.spec.model.unknown(), kinds.contains(&PieceKind::Byte));
        let user_defined = self.pieces.of_kind(PieceKind::UserDefined).filter_map(|(id, _)| vocab.token(id));
        let mut user_defined: Vec<String> = user_defined.map(text).collect();
        user_defined.sort_by_key(|piece| std::cmp::Reverse(piece.chars().count()));

        let own_roles = self.spec.metadata.roles.iter().filter(|(role, _)| *role != "pad_token");
        own_roles.for_each(|(role, token)| tokens.suggest(role, token, "the SentencePiece model"));
        if let Some((_, piece)) = self.pieces.of_kind(PieceKind::Unknown).next() {
            tokens.suggest("unk_token", &text(piece), "the SentencePiece model");
        }
        tokens.numbered.values_mut().for_each(|token| token.normalized &= !rules.add_dummy_prefix);

        let mut spec = Spec::new(if self.is_bpe {
            let mut merges = all_merges(&vocab, |id| kinds[id as usize] == PieceKind::Normal);
            // Adding 0 makes the two zeros one.
            let score = |merge: &Merge| scores[merge.result as usize] + 0.0;
            merges.sort_by(|a, b| score(b).total_cmp(&score(a)));
            let mut options = BpeOptions::default();
            (options.unknown, options.fuse_unknown, options.byte_fallback) = (unknown, true, byte_fallback);
            options.whole_piece_first = !user_defined.is_empty();
            Model::Bpe { vocab, merges, options, dropout: 0.0 }
        } else {
            Model::Unigram {
                vocab,
                scores: scores.iter().map(|&score| score.into()).collect(),
                unknown,
                byte_fallback,
            }
        });
        spec.normalizers.extend(self.charsmap());
        if rules.remove_extra_whitespaces {
            spec.normalizers.extend([replace(r"\A +| +\z", ""), replace(" {2,}", " ")]);
        }
        spec.normalizers.extend(rules.escape_whitespaces.then(|| replace_text(" ", "▁")));
        if rules.add_dummy_prefix {
            spec.normalizers.extend(is_legacy.then(|| replace(r"\A▁", "▁▁")));
            spec.splitters.push(metaspace(if is_legacy { Prepend::Always } else { Prepend::First }, false));
        }
        if !user_defined.is_empty() {
            let escape = |c: char| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
            let escaped: Vec<String> =
                user_defined.iter().map(|piece| piece.chars().flat_map(escape).collect()).collect();
            let pattern = Pattern::Regex(escaped.join("|"));
            spec.splitters.push(Splitter::Pattern { pattern, behavior: Behavior::Isolated, invert: false });
        }
        spec.decoders = Some(marker_decoders(rules.add_dummy_prefix));
        spec.metadata.pad_id = self.spec.metadata.pad_id;
        Ok(spec)
    }

    /// The pieces, under the names that the config gives to their ids.
    fn renamed(&self, tokens: &Tokens) -> Result<Vocab, Fault> {
        let pieces = || self.pieces.vocab.iter();
        let kept: AHashSet<&[u8]> =
            pieces().filter(|(id, _)| !tokens.numbered.contains_key(id)).map(|it| it.1).collect();
        let name = |id| {
            tokens.numbered.get(&id).map(|token| token.content.as_bytes()).filter(|it| !kept.contains(it))
        };
        Vocab::from_tokens(pieces().map(|(id, piece)| name(id).unwrap_or(piece)))
            .map_err(|error| error.to_string())
    }
}
