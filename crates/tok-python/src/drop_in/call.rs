//! The inputs and the ids of one call, which its rows share.

use std::num::NonZeroU16;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use tok::batch::Side;
use tok::{EncodeOptions, Origin};

use super::engine::Engine;
use super::given::Given;
use super::layout::{Layout, Slot};
use super::settings::{Settings, Truncation};
use crate::convert::Threads;
use crate::error::invalid;
use crate::work::{self, Stop};

/// So many bytes are encoded before anyone would miss Ctrl-C.
const UNINTERRUPTED: usize = 2 << 20;
/// How many texts the threads take between two looks for Ctrl-C.
const SLAB: usize = 1 << 13;

/// Which tokens of an input's two sequences a row shows.
pub type Window = [Range<usize>; 2];

/// Those of a sequence's tokens, once they have been asked for.
type Origins = OnceLock<Vec<Origin>>;

#[pyclass(frozen, module = "tok._tok")]
pub struct Call {
    pub(super) engine: Py<Engine>,
    pub(super) settings: Arc<Settings>,
    /// The `Shared` of python/tok/transformers/_stock.py, for what only the stock backend knows.
    pub(super) stock: Py<PyAny>,
    pub(super) given: Arc<Given>,
    encoded: Encoded,
    /// What truncation keeps of each input.
    pub(super) kept: Vec<Window>,
    /// The length that rows are padded to, or 0.
    pub(super) width: usize,
    /// For each input, those of its two sequences.
    origins: OnceLock<Box<[[Origins; 2]]>>,
}

struct Encoded {
    ids: Vec<u32>,
    /// 0, and then where each text's ids end.
    ends: Vec<usize>,
}

/// tokenizers' own switch.
fn threads() -> Threads {
    let value = std::env::var("TOKENIZERS_PARALLELISM").ok()?.to_ascii_lowercase();
    ["", "off", "false", "f", "no", "n", "0"].contains(&&*value).then_some(NonZeroU16::MIN)
}

impl Encoded {
    fn of(py: Python<'_>, engine: &Engine, given: &Arc<Given>) -> PyResult<Option<Self>> {
        let bytes = given.size();
        let threads = if bytes < work::SMALL { Some(NonZeroU16::MIN) } else { threads() };
        let options = EncodeOptions::new().add_special_tokens(false);
        let (mut ids, mut ends) =
            (Vec::with_capacity(bytes / 3 + 8), Vec::with_capacity(given.texts.len() + 1));
        ends.push(0);
        // With one thread, handing a batch over would only move its text and ids from one core's cache to another's.
        if threads.is_some() && bytes < UNINTERRUPTED {
            return work::here(py, bytes, || {
                let encode = |text: &str| {
                    engine.tokenizer.encode_into(text, &options, &mut ids).map(|()| ends.push(ids.len()))
                };
                let outcome = given.texts.iter().map(|text| &**text).try_for_each(encode);
                Ok(outcome.ok().map(|()| Self { ids, ends }))
            });
        }
        let tokenizer = engine.tokenizer.clone();
        work::run(py, threads, bytes, given.clone(), move |given, stop: &Stop| {
            for slab in given.texts.chunks(SLAB) {
                stop.check()?;
                if tokenizer.encode_batch_into(slab, &options, &mut ids, &mut ends).is_err() {
                    return Ok(None);
                }
            }
            Ok(Some(Self { ids, ends }))
        })
    }
}

impl Call {
    /// `None` where the stock backend is left to answer.
    pub(super) fn new(
        engine: &Bound<'_, Engine>,
        settings: Arc<Settings>,
        stock: Py<PyAny>,
        given: Given,
    ) -> PyResult<Option<Self>> {
        let (py, given) = (engine.py(), Arc::new(given));
        let Some(encoded) = Encoded::of(py, engine.get(), &given)? else { return Ok(None) };
        // To split special tokens changes nothing unless one matched.
        if settings.splits_special && encoded.ids.iter().any(|&id| engine.get().tokenizer.is_special(id)) {
            return Ok(None);
        }
        let (inputs, engine, origins) = (given.inputs.len(), engine.clone().unbind(), OnceLock::new());
        let kept = Vec::with_capacity(inputs);
        let mut call = Self { engine, settings, stock, given, encoded, kept, width: 0, origins };
        for input in 0..inputs {
            let Some(kept) = call.first_window(py, input)? else { return Ok(None) };
            call.kept.push(kept);
        }
        if let Some(padding) = &call.settings.padding {
            let longest =
                call.kept.iter().enumerate().map(|(input, kept)| length(call.slots(input, kept), kept));
            let width = padding.width(longest.max().unwrap_or(0));
            let Some(width) = width.filter(|&width| u32::try_from(width).is_ok()) else { return Ok(None) };
            call.width = width;
        }
        Ok(Some(call))
    }

    /// All the ids of one of an input's sequences.
    #[inline]
    pub(super) fn ids(&self, input: usize, sequence: usize) -> &[u32] {
        let (Encoded { ids, ends }, texts) = (&self.encoded, &self.given.inputs[input].sequences[sequence]);
        &ids[ends[texts.start]..ends[texts.end]]
    }

    #[inline]
    fn layout(&self, input: usize) -> Option<&Layout> {
        let layouts = &self.engine.get().layouts[usize::from(self.given.inputs[input].is_pair)];
        layouts[usize::from(self.settings.add_special_tokens)].as_ref()
    }

    #[inline]
    pub(super) fn slots(&self, input: usize, window: &Window) -> &[Slot] {
        let are_later = [0, 1].map(|sequence| window[sequence] != self.kept[input][sequence]);
        self.layout(input).map_or(&[], |layout| layout.slots(are_later))
    }

    fn first_window(&self, py: Python<'_>, input: usize) -> PyResult<Option<Window>> {
        let mut seen = [0, 1].map(|sequence| 0..self.ids(input, sequence).len());
        let Some(truncation) = &self.settings.truncation else { return Ok(self.layout(input).map(|_| seen)) };
        if self.engine.get().stops_early {
            let is_over = |tokens: usize| tokens > truncation.max_length;
            let [first, second] = &self.given.inputs[input].sequences;
            // It does so in each word of a list, and drops tokens from the middle of the sequence.
            let ends = &self.encoded.ends[first.start..=second.end];
            if self.settings.is_words && ends.windows(2).any(|word| is_over(word[1] - word[0])) {
                return Ok(None);
            }
            // The first window depends on that only through which of two long texts counts as the longer.
            if seen.iter().all(|tokens| is_over(tokens.len() + 1)) {
                seen = [self.seen(py, input, 0)?, self.seen(py, input, 1)?];
            }
        }
        Ok(self.windows(truncation, input, seen).next())
    }

    /// The windows that hold what truncation doesn't keep.
    pub(super) fn overflowing(&self, py: Python<'_>, input: usize) -> PyResult<Vec<Window>> {
        let Some(truncation) = &self.settings.truncation else { return Ok(Vec::new()) };
        let seen = [self.seen(py, input, 0)?, self.seen(py, input, 1)?];
        Ok(self.windows(truncation, input, seen).skip(1).collect())
    }

    /// There are none if the tokens that were `seen` can't be made to fit.
    fn windows(
        &self,
        truncation: &Truncation,
        input: usize,
        seen: Window,
    ) -> impl Iterator<Item = Window> + use<> {
        let lengths = seen.each_ref().map(Range::len);
        let windows = self.layout(input).and_then(|it| truncation.convert().windows(lengths, it.added).ok());
        let shift = move |window: Window| {
            [0, 1].map(|at| seen[at].start + window[at].start..seen[at].start + window[at].end)
        };
        windows.into_iter().flatten().map(shift)
    }

    /// The tokens of a sequence that the stock backend would make before it truncates. That is all of them, except that
    /// tokenizers 0.23.1 and 0.23.2 stop after the word that reaches the maximum length.
    pub(super) fn seen(&self, py: Python<'_>, input: usize, sequence: usize) -> PyResult<Range<usize>> {
        let all = self.ids(input, sequence).len();
        let stops = |it: &&Truncation| {
            self.engine.get().stops_early && !self.settings.is_words && all > it.max_length
        };
        let Some(truncation) = self.settings.truncation.as_ref().filter(stops) else { return Ok(0..all) };
        let (text, is_left) = (&self.given.sequence(input, sequence)[0], truncation.direction == Side::Left);
        let count = self.stock.call_method1(py, "tokens_made", (text, truncation.max_length, is_left))?;
        let count = count.extract::<usize>(py)?.clamp(truncation.max_length, all);
        Ok(if is_left { all - count..all } else { 0..count })
    }

    /// Where a sequence's tokens came from. Few callers ask, so this encodes it again.
    pub(super) fn origins(&self, input: usize, sequence: usize) -> PyResult<&[Origin]> {
        let cell = &self.origins.get_or_init(|| self.kept.iter().map(|_| Default::default()).collect())
            [input][sequence];
        if let Some(origins) = cell.get() {
            return Ok(origins);
        }
        let texts = Vec::from_iter(self.given.sequence(input, sequence).iter().map(|text| &**text));
        let given =
            if self.settings.is_words { tok::Input::Words(&texts) } else { tok::Input::Text(texts[0]) };
        let (tokenizer, mut origins) = (&self.engine.get().tokenizer, Vec::new());
        given
            .encode_into(tokenizer, &EncodeOptions::new(), &mut Vec::new(), Some(&mut origins))
            .map_err(invalid)?;
        Ok(cell.get_or_init(|| origins))
    }
}

/// The length of a row before padding.
#[inline]
pub fn length(slots: &[Slot], window: &Window) -> usize {
    slots.iter().map(|slot| slot.sequence.map_or(1, |at| window[at].len())).sum()
}
