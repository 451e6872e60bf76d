//! A spec, compiled: stages that each split or rewrite, a model behind the last, and a plan for running them.
//!
//! ```text
//! text → stages ahead → cache of words ──hit──────────────────────────────────────────→ ids
//!         (walk)         (words)      └─miss→ stages behind → cache of parts → model ──┘
//!                                             (misses)        (parts)          (pieces)
//! ```
//!
//! The [`plan`] decides once, at load, which stages are ahead of the cache. Reference mode and sampling have no cache, and
//! all their stages are ahead.

mod added;
mod agreement;
mod blank_tokens;
mod caches;
mod char_table;
mod cuts;
mod escaping;
mod fold;
mod guard;
mod isolation;
#[cfg(feature = "train")]
mod last_splitter;
mod lazy;
mod misses;
mod model;
mod part_caches;
mod parts;
mod pieces;
mod plain_chars;
mod plan;
mod report;
mod scratch;
mod search;
mod stage;
mod stored_pattern;
mod values;
mod walk;
mod words;

use std::sync::{Arc, OnceLock};

use tok_models::Sampler;

pub(crate) use self::added::Trust;
use self::added::{Added, Matcher};
use self::blank_tokens::BlankTokens;
pub(crate) use self::cuts::{Cut, Cuts};
use self::fold::Fold;
use self::guard::SpecialGuard;
use self::lazy::get_or_try;
use self::model::BuiltModel;
pub(crate) use self::model::Kind;
use self::part_caches::Parts;
use self::pieces::{Method, ModelScratch, ToModel};
use self::plan::Plan;
use self::report::Report;
pub(crate) use self::scratch::Scratch;
use self::stage::Stage;
pub(crate) use self::stage::{replacer, sentencepiece};
pub(crate) use self::walk::{Call, Visitor};
use self::walk::{Frame, Place, Sink, Walk, frames_for};
use self::words::CachedWords;
use crate::output::Output;
use crate::spec::{Model, Spec};
use crate::{Error, Mode, Tables};

pub(crate) struct Engine {
    pub(crate) spec: Arc<Spec>,
    pub(crate) mode: Mode,
    pub(crate) added: Arc<Added>,
    pub(crate) model: Arc<BuiltModel>,
    guard: SpecialGuard,
    plan: Plan,
    blank_tokens: Option<BlankTokens>,
    pub(crate) cuts: Option<Cuts>,
    pub(crate) report: Report,
    /// Unless the plan is the general one: what it takes to make that, and the result.
    general: Option<General>,
}

struct General {
    stages: Vec<Stage>,
    /// The engine's model has a stage folded in, and so is not the file's.
    folded: bool,
    engine: OnceLock<Box<Engine>>,
}

impl Engine {
    pub(crate) fn new(spec: Arc<Spec>, mode: Mode, tables: Tables) -> Result<Self, Error> {
        let normalizers = stage::normalizers(&spec, mode)?;
        let added = Arc::new(Added::new(&spec, &normalizers, mode)?);
        let stages = stage::in_file_order(&spec, &normalizers, &added, mode)?;
        let has_dropout = matches!(spec.model, Model::Bpe { dropout, .. } if dropout != 0.0);
        if mode == Mode::Reference || has_dropout {
            let model = Arc::new(BuiltModel::new(&spec.model, Fold::Nothing, mode, tables)?);
            let mut engine = Self::without_shortcuts(spec, mode, added, model, &stages);
            let reason =
                if has_dropout { "the model drops merges at random" } else { "this is reference mode" };
            engine.report.note::<()>("any shortcut", Err(reason));
            return Ok(engine);
        }

        let mut report = Report::default();
        let needed = plan::without_idle_splitter(&spec, &stages);
        let (fold, left) = Fold::choose(&spec, needed, &mut report);
        let fused = plan::fuse_splitters(&left);
        // With no other stage ahead of the model, it makes no difference where blank tokens are matched.
        let is_bare = matches!((fold, &left[..]), (Fold::Marker(_), [_]));
        let blanks = if is_bare { blank_tokens::of(&spec) } else { Vec::new() };
        let model = Arc::new(BuiltModel::new(&spec.model, fold, mode, tables)?.matching(&blanks, mode)?);
        if let Some(reason) = model.disagreement {
            report.note::<()>("the model's own shortcuts", Err(reason));
        }
        let plan = Plan::choose(&fused, fold, &added, model.get(), mode, &mut report);
        let word_end = |marker: char, written: char| Some((marker, model.get().word_ends(written)?));
        let cuts = match fold {
            Fold::Marker(marker) => Cuts::new(needed, &added, word_end(marker, ' '), true),
            _ => Cuts::new(&fused, &added, plan.marker().and_then(|it| word_end(it, it)), !model.remembers()),
        };
        let cuts = report.note("cutting a text for threads and appending", cuts);
        for splitter in fused.iter().filter_map(Stage::splitter) {
            report.taken.push(format!("splitting by {}", splitter.matcher()));
        }

        let blank_tokens = BlankTokens::new(&blanks, &added, mode)?;
        let guard = SpecialGuard::new(spec.clone(), fold, blanks, mode);
        let general = Some(General { stages, folded: fold != Fold::Nothing, engine: OnceLock::new() });
        Ok(Self { spec, mode, added, model, guard, plan, blank_tokens, cuts, report, general })
    }

    fn without_shortcuts(
        spec: Arc<Spec>,
        mode: Mode,
        added: Arc<Added>,
        model: Arc<BuiltModel>,
        stages: &[Stage],
    ) -> Self {
        let guard = SpecialGuard::new(spec.clone(), Fold::Nothing, Vec::new(), mode);
        let plan = Plan::general(stages);
        let report = Report::default();
        Self { spec, mode, added, model, guard, plan, blank_tokens: None, cuts: None, report, general: None }
    }

    /// The same pipeline with its stages as the file states them, for work that needs the model's true pieces.
    pub(crate) fn general(&self) -> Result<&Self, Error> {
        let Some(General { stages, folded, engine }) = &self.general else { return Ok(self) };
        let make = || {
            let model = match folded {
                true => {
                    Arc::new(BuiltModel::new(&self.spec.model, Fold::Nothing, self.mode, Tables::default())?)
                }
                false => Arc::clone(&self.model),
            };
            let general =
                Self::without_shortcuts(self.spec.clone(), self.mode, self.added.clone(), model, stages);
            Ok(Box::new(general))
        };
        get_or_try(engine, make).map(Box::as_ref)
    }

    /// Seeds a scratch's caches now. Otherwise that waits until it has had enough text.
    pub(crate) fn seed(&self, scratch: &mut Scratch) {
        scratch.seed(self.model.get(), &self.plan, &self.guard);
    }

    /// Appends the tokens of the call's text, without the template. After an error `out` is as it was.
    #[inline]
    pub(crate) fn encode<const SPANS: bool>(
        &self,
        call: Call<'_>,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        if !SPANS && scratch.is_due_to_seed(call.text) {
            self.seed(scratch);
        }
        let Some(plan) = &self.plan.words else {
            return self.encode_without_words::<SPANS>(call, scratch, out);
        };
        // Whether a marker matches depends on who wrote the text, which the cache doesn't know.
        if !call.markers.is_empty() && plan.matches_added() {
            return self.encode_uncached::<SPANS>(
                call,
                &self.added.raw,
                &plan.behind,
                Method::Usual,
                scratch,
                out,
            );
        }
        let to_model = self.to_model::<SPANS>(Method::Usual, &mut scratch.parts, &mut scratch.model);
        let mut sink =
            CachedWords { plan, caches: &mut scratch.word_caches, to_model, scratch: &mut scratch.words };
        let result = self.walk(call, &self.added.raw, &self.plan.ahead, &mut scratch.frames, &mut sink, out);
        scratch.release_after(call.text);
        result
    }

    #[inline(never)]
    fn encode_without_words<const SPANS: bool>(
        &self,
        call: Call<'_>,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        let (first, stages) = (out.ids.len(), &self.plan.ahead);
        let Some(blanks) = &self.blank_tokens else {
            return self.encode_uncached::<SPANS>(call, &self.added.raw, stages, Method::Usual, scratch, out);
        };
        // The model matches them whoever wrote the text, and the caches hold what it gave.
        if call.markers.iter().any(|&id| blanks.has(id)) {
            return self.general()?.encode::<SPANS>(call, &mut Scratch::new(0), out);
        }
        self.encode_uncached::<SPANS>(call, &blanks.others, stages, Method::Usual, scratch, out)?;
        if SPANS {
            blanks.mark_piece_starts(call.text, first, out);
        }
        Ok(())
    }

    /// [`encode`](Self::encode), with a random segmentation of each piece.
    pub(crate) fn sample<const SPANS: bool>(
        &self,
        call: Call<'_>,
        sampler: Sampler,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        // Each draw is over a true piece.
        let general = self.general()?;
        general.encode_uncached::<SPANS>(
            call,
            &self.added.raw,
            &general.plan.ahead,
            Method::Sampled(sampler),
            scratch,
            out,
        )
    }

    #[inline(never)]
    fn encode_uncached<const SPANS: bool>(
        &self,
        call: Call<'_>,
        raw: &Matcher,
        stages: &[Stage],
        method: Method,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        let mut sink = self.to_model::<SPANS>(method, &mut scratch.parts, &mut scratch.model);
        let result = self.walk(call, raw, stages, &mut scratch.frames, &mut sink, out);
        scratch.release_after(call.text);
        result
    }

    #[inline]
    fn to_model<'a, const SPANS: bool>(
        &'a self,
        method: Method,
        parts: &'a mut Parts,
        scratch: &'a mut ModelScratch,
    ) -> ToModel<'a, SPANS> {
        let model = self.model.get();
        ToModel {
            model,
            guard: &self.guard,
            method,
            unsplit: self.plan.unsplit,
            parts,
            scratch,
            is_cacheable: true,
        }
    }

    /// Runs the first `depth` of the file's stages, with `visitor` in place of the model. `out` gets the added tokens.
    pub(crate) fn visit(
        &self,
        call: Call<'_>,
        depth: usize,
        mut visitor: Visitor<'_>,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        let stages = self.general.as_ref().map_or(&self.plan.ahead, |general| &general.stages);
        let stages = stages.get(..depth).unwrap_or(stages);
        let result = self.walk(call, &self.added.raw, stages, &mut scratch.frames, &mut visitor, out);
        scratch.release_after(call.text);
        result
    }

    #[inline]
    fn walk<const SPANS: bool>(
        &self,
        call: Call<'_>,
        raw: &Matcher,
        stages: &[Stage],
        frames: &mut Vec<Frame>,
        sink: &mut impl Sink<SPANS>,
        out: &mut Output,
    ) -> Result<(), Error> {
        let first = out.ids.len();
        let place = &mut Place { call, added: &self.added, gap: 0..call.text.len() };
        let result = Walk { place, sink, out }.all(raw, stages, frames_for(stages, frames));
        result.inspect_err(|_| out.truncate(first))
    }

    /// The name of each of the spec's stages, with how many of the general path's stages it takes to finish it.
    pub(crate) fn stage_depths(&self) -> Result<Vec<(String, usize)>, Error> {
        let name = |stage: &dyn std::fmt::Debug| {
            format!("{stage:?}").chars().take_while(char::is_ascii_alphanumeric).collect::<String>()
        };
        let normalizers = self.spec.normalizers.iter().map(|stage| format!("normalize: {}", name(stage)));
        let mut depths: Vec<_> =
            std::iter::once("added tokens".to_owned()).chain(normalizers).zip(0..).collect();
        let mut depth = self.spec.normalizers.len() + usize::from(self.added.has_normalized());
        for splitter in &self.spec.splitters {
            depth += stage::lower(&self.spec, splitter)?.len();
            depths.push((format!("split: {}", name(splitter)), depth));
        }
        Ok(depths)
    }
}
