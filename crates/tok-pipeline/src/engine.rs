//! A spec, compiled: stages that each split or rewrite, a model behind the last, and a plan for running them.
//!
//! Every call is a [`walk`] through some stages into a sink. The sink is a [`strategy`] for tokenizing a piece, or the
//! cache of [`words`], which has more stages and a strategy behind it.

mod added;
mod ascii;
mod bulk;
mod caches;
mod cuts;
mod divided;
mod fold;
mod guard;
mod isolation;
mod lazy;
mod model;
mod parts;
mod plain_chars;
mod plan;
mod report;
mod running_sum;
mod skip;
mod stage;
mod strategy;
mod walk;
mod words;

use std::sync::{Arc, OnceLock};

use tok_models::Sampler;
use tok_pretokenize::Ranges;

use self::added::Added;
pub(crate) use self::added::Trust;
use self::bulk::{BulkScratch, InBulk};
pub(crate) use self::caches::CacheSettings;
use self::caches::Caches;
pub(crate) use self::cuts::{Cut, Cuts};
use self::divided::{DividedPieces, DividedScratch};
use self::guard::SpecialGuard;
use self::lazy::get_or_try;
pub(crate) use self::model::AnyModel;
use self::parts::{ByParts, PartScratch};
use self::plan::{Plan, Then};
use self::report::Report;
use self::running_sum::RunningSum;
use self::stage::Stage;
pub(crate) use self::stage::{replacer, sentencepiece};
use self::strategy::{Guarded, ModelScratch, Plain, Sampled};
pub(crate) use self::walk::{Call, Visitor};
use self::walk::{Frame, Place, Sink, Walk, frames_for};
use self::words::{Blocks, CachedWords, WordScratch};
use crate::output::Output;
use crate::spec::{Model, Spec};
use crate::{Error, Mode, Tables};

pub(crate) struct Engine {
    pub(crate) spec: Arc<Spec>,
    pub(crate) mode: Mode,
    pub(crate) added: Arc<Added>,
    pub(crate) model: Arc<AnyModel>,
    guard: SpecialGuard,
    plan: Arc<Plan>,
    pub(crate) cuts: Option<Cuts>,
    pub(crate) report: Report,
    /// Unless the plan is the general one: what it takes to make that, and the result.
    general: Option<General>,
}

struct General {
    stages: Vec<Stage>,
    /// The engine's model works on bytes, and so is not the file's.
    folded: bool,
    engine: OnceLock<Box<Engine>>,
}

/// Working memory for one call at a time.
pub(crate) struct Scratch {
    words: Caches,
    parts: Caches,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    ahead: Vec<Frame>,
    behind: Vec<Frame>,
    ranges: Ranges,
    words: WordScratch,
    bulk: BulkScratch,
    divided: DividedScratch,
    parts: PartScratch,
    model: ModelScratch,
}

/// Buffers that a text of more than this many bytes has grown are let go after the call.
const LARGE_TEXT: usize = 1 << 22;

impl Scratch {
    pub(crate) fn new(settings: Arc<CacheSettings>) -> Self {
        Self {
            words: Caches::of_words(settings.clone()),
            parts: Caches::of_parts(settings),
            buffers: Buffers::default(),
        }
    }

    #[inline]
    fn release_after(&mut self, text: &str) {
        if text.len() > LARGE_TEXT {
            self.buffers = Buffers::default();
        }
    }
}

impl Engine {
    pub(crate) fn new(spec: Arc<Spec>, mode: Mode, tables: Tables) -> Result<Self, Error> {
        let normalizers = stage::normalizers(&spec, mode)?;
        let added = Arc::new(Added::new(&spec, &normalizers)?);
        let stages = stage::in_file_order(&spec, &normalizers, &added, mode)?;
        let has_dropout = matches!(spec.model, Model::Bpe { dropout, .. } if dropout != 0.0);
        if mode == Mode::Reference || has_dropout {
            let model = Arc::new(AnyModel::new(&spec.model, false, mode, tables)?);
            let mut engine = Self::without_shortcuts(spec, mode, added, model, &stages);
            let reason =
                if has_dropout { "the model drops merges at random" } else { "this is reference mode" };
            engine.report.note::<()>("any shortcut", Err(reason));
            return Ok(engine);
        }

        let mut report = Report::default();
        let on_bytes =
            matches!(&spec.model, Model::Bpe { .. }).then(|| fold::without_spelling(&spec, &stages));
        let on_bytes = on_bytes.and_then(|outcome| report.note("BPE on raw bytes", outcome));
        let needed = on_bytes.unwrap_or_else(|| plan::without_idle_splitter(&spec, &stages));
        let (folded, fused) = (on_bytes.is_some(), plan::fuse_splitters(needed));
        let model = Arc::new(AnyModel::new(&spec.model, folded, mode, tables)?);
        let plan = Arc::new(Plan::choose(&fused, &added, &model, mode, &mut report));
        let model_forgets = !matches!(&*model, AnyModel::Unigram(unigram) if unigram.has_running_sum());
        let cuts = report.note(
            "cutting a text for threads and appending",
            Cuts::new(&fused, &added, &plan, model_forgets),
        );
        report.taken.extend(
            fused.iter().filter_map(Stage::splitter).map(|it| format!("splitting by {}", it.matcher())),
        );

        let (guard, general) = (
            SpecialGuard::new(spec.clone(), folded, mode),
            General { stages, folded, engine: OnceLock::new() },
        );
        Ok(Self { spec, mode, added, model, guard, plan, cuts, report, general: Some(general) })
    }

    fn without_shortcuts(
        spec: Arc<Spec>,
        mode: Mode,
        added: Arc<Added>,
        model: Arc<AnyModel>,
        stages: &[Stage],
    ) -> Self {
        let (guard, plan) = (SpecialGuard::new(spec.clone(), false, mode), Arc::new(Plan::general(stages)));
        Self { spec, mode, added, model, guard, plan, cuts: None, report: Report::default(), general: None }
    }

    /// The same pipeline with its stages as the file states them, for work that needs the model's true pieces.
    pub(crate) fn general(&self) -> Result<&Self, Error> {
        let Some(General { stages, folded, engine }) = &self.general else { return Ok(self) };
        let make = || {
            let unfolded =
                || AnyModel::new(&self.spec.model, false, self.mode, Tables::default()).map(Arc::new);
            let model = if *folded { unfolded()? } else { Arc::clone(&self.model) };
            Ok(Box::new(Self::without_shortcuts(
                self.spec.clone(),
                self.mode,
                self.added.clone(),
                model,
                stages,
            )))
        };
        get_or_try(engine, make).map(Box::as_ref)
    }

    /// Puts a BPE's commonest tokens in a new scratch's cache, so that the first sighting of such a word is a hit.
    pub(crate) fn seed(&self, scratch: &mut Scratch) {
        if let (Then::Words(plan), AnyModel::Bpe(bpe)) = (&self.plan.then, &*self.model)
            && plan.behind.is_empty()
        {
            let tokens = bpe.whole_tokens().filter(|&(id, _)| !self.guard.is_special(id));
            scratch.words.get::<false>().seed(self.model.get().vocab().len(), tokens);
        }
    }

    /// Appends the tokens of the call's text, without the template. After an error `out` is as it was.
    #[inline]
    pub(crate) fn encode<const SPANS: bool>(
        &self,
        call: Call<'_>,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        let Buffers { ahead, behind, ranges, words, bulk, divided, parts, model: model_scratch } =
            &mut scratch.buffers;
        let (guard, stages, unsplit) = (&self.guard, &self.plan.ahead, self.plan.unsplit);
        let by_parts = ByParts::<SPANS> {
            model: &self.model,
            guard,
            unsplit,
            caches: &mut scratch.parts,
            scratch: model_scratch,
            parts,
        };
        let result = match (&self.plan.then, &*self.model) {
            (Then::Model, model) if self.mode == Mode::Reference => {
                let plain = Plain { model: model.get(), scratch: by_parts.scratch };
                self.walk::<SPANS>(call, stages, ahead, &mut Guarded::new(guard, plain), out)
            }
            // Whether a marker matches depends on who wrote the text, which the cache doesn't know.
            (Then::Words(plan), _) if !call.markers.is_empty() && plan.matches_added() => {
                self.walk(call, &plan.behind, ahead, &mut Guarded::new(guard, by_parts), out)
            }
            (Then::Model, _) => self.walk(call, stages, ahead, &mut Guarded::new(guard, by_parts), out),
            (Then::Words(plan), AnyModel::Unigram(unigram))
                if self.plan.word_end().is_some() && unigram.has_running_sum() =>
            {
                let (cache, frames) = (scratch.words.get::<SPANS>(), frames_for(&plan.behind, behind));
                let model = Guarded::new(guard, RunningSum::new(unigram, by_parts.scratch));
                let blocks = Blocks { plan, cache, model, frames, scratch: words };
                self.walk::<SPANS>(call, stages, ahead, &mut CachedWords { ranges, blocks }, out)
            }
            (Then::Words(plan), _) => {
                let (cache, frames) = (scratch.words.get::<SPANS>(), frames_for(&plan.behind, behind));
                let model = Guarded::new(guard, InBulk { by_parts, scratch: bulk });
                let blocks = Blocks { plan, cache, model, frames, scratch: words };
                self.walk(call, stages, ahead, &mut CachedWords { ranges, blocks }, out)
            }
            (Then::Parts(splitter), _) => {
                let (cache, model) = (scratch.words.get::<SPANS>(), Guarded::new(guard, by_parts));
                self.walk(
                    call,
                    stages,
                    ahead,
                    &mut DividedPieces { splitter, ranges, cache, model, scratch: divided },
                    out,
                )
            }
        };
        scratch.release_after(call.text);
        result
    }

    /// [`encode`](Self::encode), with a random segmentation of each piece.
    pub(crate) fn sample<const SPANS: bool>(
        &self,
        call: Call<'_>,
        sampler: Sampler,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<(), Error> {
        let (engine, Buffers { ahead, model, .. }) = (self.general()?, &mut scratch.buffers);
        let mut sink =
            Guarded::new(&engine.guard, Sampled { model: engine.model.get(), sampler, scratch: model });
        let result = engine.walk::<SPANS>(call, &engine.plan.ahead, ahead, &mut sink, out);
        scratch.release_after(call.text);
        result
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
        let result = self.walk(
            call,
            stages.get(..depth).unwrap_or(stages),
            &mut scratch.buffers.ahead,
            &mut visitor,
            out,
        );
        scratch.release_after(call.text);
        result
    }

    #[inline]
    fn walk<const SPANS: bool>(
        &self,
        call: Call<'_>,
        stages: &[Stage],
        frames: &mut Vec<Frame>,
        sink: &mut impl Sink<SPANS>,
        out: &mut Output,
    ) -> Result<(), Error> {
        let (first, place) =
            (out.ids.len(), &mut Place { call, added: &self.added, gap: 0..call.text.len() });
        let result = Walk { place, sink, out }.all(stages, frames_for(stages, frames));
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
            depth += stage::lower(splitter)?.len();
            depths.push((format!("split: {}", name(splitter)), depth));
        }
        Ok(depths)
    }
}
