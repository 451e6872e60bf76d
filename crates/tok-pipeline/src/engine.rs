//! A spec, compiled: a list of stages that each split or rewrite, and a model behind the last.

mod added;
mod ascii;
mod cuts;
mod misses;
mod model;
mod parts;
mod plan;
mod run;
mod stage;
mod words;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tok_models::Token;

use self::added::Added;
pub(crate) use self::added::Trust;
use self::ascii::AsciiWords;
pub(crate) use self::cuts::{Cut, Cuts};
pub(crate) use self::model::AnyModel;
pub(crate) use self::run::{Call, Scratch, Visitor};
use self::stage::Stage;
pub(crate) use self::stage::{replacer, sentencepiece};
pub(crate) use self::words::Shared;
use crate::cache::unpack_span;
use crate::spec::{Model, Spec};
use crate::{Error, Mode, Tables};

pub(crate) struct Engine {
    pub(crate) spec: Arc<Spec>,
    pub(crate) mode: Mode,
    pub(crate) added: Added,
    stages: Vec<Stage>,
    pub(crate) model: Arc<AnyModel>,
    /// The model works on bytes, and the stage that would spell them in GPT-2's alphabet is left out.
    folded: bool,
    /// Whether the stages include shortcuts.
    planned: bool,
    /// The model gets whole texts, and only the cache cuts them into words.
    unsplit: bool,
    ascii: Option<AsciiWords>,
    /// Some stage needs to know which pieces start at the start of the original text.
    tracks_origin: bool,
    /// The special tokens that the model itself might give, as a bit set.
    model_specials: Vec<u64>,
    pub(crate) cuts: Option<Cuts>,
    /// The model without those tokens, for the rare untrusted piece that would give one.
    guarded: OnceLock<AnyModel>,
    general: OnceLock<Box<Engine>>,
}

/// Tokens as they are made. The last two columns are filled only when offsets are wanted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub(crate) ids: Vec<u32>,
    pub(crate) spans: Vec<Range<usize>>,
    /// 1 for a token that starts a word, and 0 for any other.
    pub(crate) words: Vec<u32>,
}

impl Output {
    pub(crate) fn truncate(&mut self, len: usize) {
        self.ids.truncate(len);
        self.spans.truncate(len);
        self.words.truncate(len);
    }

    /// Appends `tokens`, each widened to whole characters of `text`, and counts the special ones in `specials`.
    #[inline]
    fn emit<const SPANS: bool>(
        &mut self,
        engine: &Engine,
        text: &str,
        tokens: &[Token],
        specials: &mut usize,
    ) {
        for token in tokens {
            self.ids.push(token.id);
            *specials += usize::from(engine.is_model_special(token.id));
            if SPANS {
                self.spans.push(whole_chars(text, token));
                self.words.push(0);
            }
        }
    }

    /// Appends the cached tokens of the word at `start`.
    #[inline]
    pub(crate) fn extend_from_values<const SPANS: bool>(&mut self, values: &[u32], start: usize) {
        if !SPANS {
            return self.ids.extend_from_slice(values);
        }
        for token in values.chunks_exact(2) {
            let (span, starts_word) = unpack_span(token[1], start);
            self.ids.push(token[0]);
            self.spans.push(span);
            self.words.push(starts_word);
        }
    }
}

/// A token's span, widened to whole characters of `text`.
#[inline]
fn whole_chars(text: &str, token: &Token) -> Range<usize> {
    let start = (0..=token.start).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    start..(token.end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

/// `OnceLock::get_or_init`, for a value whose making can fail.
pub(crate) fn get_or_try<T>(
    cell: &OnceLock<T>,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<&T, Error> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl Engine {
    pub(crate) fn new(spec: Arc<Spec>, mode: Mode, tables: Tables) -> Result<Self, Error> {
        let has_dropout = matches!(spec.model, Model::Bpe { dropout, .. } if dropout != 0.0);
        let planned = mode != Mode::Reference && !has_dropout;
        let folded = planned && plan::can_fold(&spec);
        let model = Arc::new(AnyModel::new(&spec.model, folded, mode, tables)?);
        Self::around(model, spec, mode, planned, folded)
    }

    fn around(
        model: Arc<AnyModel>,
        spec: Arc<Spec>,
        mode: Mode,
        planned: bool,
        folded: bool,
    ) -> Result<Self, Error> {
        let normalizers = stage::normalizers(&spec, mode)?;
        let added = Added::new(&spec, &normalizers)?;
        let mut stages = stage::in_file_order(&spec, &normalizers, &added, mode, folded)?;
        let (mut cuts, mut unsplit, mut ascii) = (None, false, None);
        if planned {
            let plan = plan::choose(&spec, &normalizers, &added, &mut stages, mode)?;
            cuts = Cuts::new(&spec, &normalizers, &added, &plan);
            unsplit = matches!(plan, plan::Plan::SpacedWords(Some(_)));
            ascii =
                matches!(plan, plan::Plan::RawWords).then(|| AsciiWords::new(&spec, &normalizers)).flatten();
        }

        let vocab = spec.model.vocab();
        let mut model_specials = vec![0; vocab.len().div_ceil(64)];
        let unknown = spec.model.unknown();
        for token in spec.added_tokens.iter().filter(|token| token.special && Some(token.id) != unknown) {
            if vocab.token(token.id).is_some() {
                model_specials[token.id as usize / 64] |= 1 << (token.id % 64);
            }
        }
        let tracks_origin = stages.iter().any(Stage::needs_origin);
        let (guarded, general) = (OnceLock::new(), OnceLock::new());
        Ok(Self {
            spec,
            mode,
            added,
            stages,
            model,
            folded,
            planned,
            unsplit,
            ascii,
            tracks_origin,
            model_specials,
            cuts,
            guarded,
            general,
        })
    }

    /// The same pipeline with its stages as the file states them, for work that needs the model's true pieces.
    pub(crate) fn general(&self) -> Result<&Self, Error> {
        if !self.planned {
            return Ok(self);
        }
        let make = || {
            let unfolded =
                || AnyModel::new(&self.spec.model, false, self.mode, Tables::default()).map(Arc::new);
            let model = if self.folded { unfolded()? } else { Arc::clone(&self.model) };
            Self::around(model, Arc::clone(&self.spec), self.mode, false, false).map(Box::new)
        };
        get_or_try(&self.general, make).map(Box::as_ref)
    }

    #[inline]
    fn is_model_special(&self, id: u32) -> bool {
        self.model_specials.get(id as usize / 64).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }

    fn guarded(&self) -> Result<&AnyModel, Error> {
        get_or_try(&self.guarded, || {
            let model = model::without(&self.spec.model, &|id| self.is_model_special(id))?;
            AnyModel::new(&model, self.folded, self.mode, Tables::default())
        })
    }

    /// The name of each of the spec's stages, with how many of the general path's stages it takes to finish it.
    pub(crate) fn milestones(&self) -> Result<Vec<(String, usize)>, Error> {
        let name = |stage: &dyn std::fmt::Debug| {
            format!("{stage:?}").chars().take_while(char::is_ascii_alphanumeric).collect::<String>()
        };
        let mut milestones = vec![("added tokens".to_owned(), 0)];
        milestones.extend(
            self.spec
                .normalizers
                .iter()
                .zip(1..)
                .map(|(stage, depth)| (format!("normalize: {}", name(stage)), depth)),
        );
        let mut depth = self.spec.normalizers.len() + usize::from(self.added.has_normalized());
        for splitter in &self.spec.splitters {
            depth += stage::lower(splitter)?.len();
            milestones.push((format!("split: {}", name(splitter)), depth));
        }
        Ok(milestones)
    }

    /// The shortcuts in use, in words.
    pub(crate) fn fast_path(&self) -> String {
        let mut shortcuts: Vec<String> =
            self.stages.iter().enumerate().filter_map(|(at, stage)| stage.shortcut(at == 0)).collect();
        shortcuts.extend(self.folded.then(|| "BPE on raw bytes".into()));
        if shortcuts.is_empty() { "none".into() } else { shortcuts.join(", ") }
    }
}
