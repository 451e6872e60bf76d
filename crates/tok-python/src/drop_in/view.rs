//! The fields of one row: a window of an input's tokens, with the post-processor's and the padding.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::{PyList, PySequence};
use tok::spec::Trim;

use super::call::{self, Call, Window};
use super::layout::Slot;
use super::settings::Padding;
use crate::ids;

/// A shorter list is filled sooner than Python would repeat one.
const WORTH_REPEATING: usize = 48;

/// A field that has a number for each token.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Ids,
    TypeIds,
    AttentionMask,
    SpecialTokensMask,
}

/// A stretch of a row.
pub enum Run<'a> {
    Padding(&'a Padding, usize),
    Special(&'a Slot),
    /// With the index of the sequence, and its tokens that are shown.
    Sequence(&'a Slot, usize, Range<usize>),
}

impl Run<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Padding(_, count) => *count,
            Self::Special(_) => 1,
            Self::Sequence(.., tokens) => tokens.len(),
        }
    }

    /// The value that a field has throughout. The ids of a sequence are not asked for.
    #[inline]
    fn value(&self, field: Field) -> u32 {
        match (field, self) {
            (Field::Ids, Self::Padding(padding, _)) => padding.pad_id,
            (Field::Ids, Self::Special(slot) | Self::Sequence(slot, ..)) => slot.id,
            (Field::TypeIds, Self::Padding(padding, _)) => padding.pad_type_id,
            (Field::TypeIds, Self::Special(slot) | Self::Sequence(slot, ..)) => slot.type_id,
            (Field::AttentionMask, _) => u32::from(!matches!(self, Self::Padding(..))),
            (Field::SpecialTokensMask, _) => u32::from(!matches!(self, Self::Sequence(..))),
        }
    }
}

pub struct View<'a> {
    call: &'a Call,
    input: usize,
    window: &'a Window,
    slots: &'a [Slot],
    unpadded: usize,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(call: &'a Call, input: usize, window: &'a Window) -> Self {
        let slots = call.slots(input, window);
        Self { call, input, window, slots, unpadded: call::length(slots, window) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.unpadded.max(self.call.width)
    }

    /// How much padding there is before and after the rest.
    #[inline]
    fn margins(&self) -> (usize, usize) {
        self.call
            .settings
            .padding
            .as_ref()
            .map_or((0, 0), |it| it.direction.margins(self.unpadded, self.call.width))
    }

    #[inline]
    fn body(&self) -> impl Iterator<Item = Run<'a>> {
        self.slots.iter().map(|slot| match slot.sequence {
            Some(at) => Run::Sequence(slot, at, self.window[at].clone()),
            None => Run::Special(slot),
        })
    }

    fn runs(&self) -> impl Iterator<Item = Run<'a>> {
        let ((before, after), padding) = (self.margins(), self.call.settings.padding.as_ref());
        let margin = |count| padding.filter(|_| count > 0).map(|padding| Run::Padding(padding, count));
        margin(before).into_iter().chain(self.body()).chain(margin(after))
    }

    /// The value that a field has in the padding, or 0 if there is none.
    #[inline]
    pub fn blank(&self, field: Field) -> u32 {
        self.call.settings.padding.as_ref().map_or(0, |padding| Run::Padding(padding, 0).value(field))
    }

    /// Writes a field over `cells`, of which there is a [`blank`](Self::blank) one for each token.
    #[inline]
    pub fn write<T: Copy + From<u32>>(&self, field: Field, cells: &mut [T]) {
        let (blank, mut rest) = (self.blank(field), &mut cells[self.margins().0..]);
        for run in self.body() {
            let own;
            (own, rest) = rest.split_at_mut(run.len());
            match run {
                Run::Sequence(_, at, shown) if field == Field::Ids => {
                    let ids = &self.call.ids(self.input, at)[shown];
                    own.iter_mut().zip(ids).for_each(|(cell, &id)| *cell = id.into());
                }
                run if run.value(field) != blank => own.fill(run.value(field).into()),
                _ => {}
            }
        }
    }

    /// `cells` is working memory.
    pub fn list<'py>(
        &self,
        py: Python<'py>,
        field: Field,
        cells: &mut Vec<u32>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if field != Field::Ids && self.len() >= WORTH_REPEATING {
            return self.repeated(py, field).map(Bound::into_any);
        }
        cells.clear();
        cells.resize(self.len(), self.blank(field));
        self.write(field, cells);
        ids::to_list(py, cells).map(Bound::into_any)
    }

    fn repeated<'py>(&self, py: Python<'py>, field: Field) -> PyResult<Bound<'py, PySequence>> {
        let mut stretches: Vec<(u32, usize)> = Vec::new();
        self.runs().for_each(|run| match stretches.last_mut() {
            Some((last, count)) if *last == run.value(field) => *count += run.len(),
            _ => stretches.push((run.value(field), run.len())),
        });
        let mut lists =
            stretches.into_iter().map(|(value, count)| PyList::new(py, [value])?.as_sequence().repeat(count));
        let first = lists.next().unwrap_or_else(|| Ok(PyList::empty(py).into_sequence()))?;
        lists.try_fold(first, |all, list| all.in_place_concat(&list?))
    }

    /// A field that has `blank` wherever the token isn't a sequence's. `shown` gives those of a sequence.
    pub fn of_sequences<T: Clone, I: IntoIterator<Item = T>>(
        &self,
        blank: impl Fn(&Run<'_>) -> T,
        shown: impl Fn(usize, Range<usize>) -> PyResult<I>,
    ) -> PyResult<Vec<T>> {
        let mut cells = Vec::with_capacity(self.len());
        for run in self.runs() {
            match run {
                Run::Sequence(_, at, tokens) => cells.extend(shown(at, tokens)?),
                run => cells.resize(cells.len() + run.len(), blank(&run)),
            }
        }
        Ok(cells)
    }

    pub fn offsets(&self) -> PyResult<Vec<[u32; 2]>> {
        let shown = |sequence, tokens: Range<usize>| {
            let mut offsets =
                self.call.origins(self.input, sequence)?[tokens.clone()].iter().map(|it| [it.start, it.end]);
            let first =
                offsets.next().map(|first| self.untrimmed(sequence, tokens.start, first)).transpose()?;
            Ok(first.into_iter().chain(offsets))
        };
        self.of_sequences(|_| [0, 0], shown)
    }

    pub fn offset_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let pairs =
            self.offsets()?.into_iter().map(|[start, end]| (ids::to_int(py, start), ids::to_int(py, end)));
        PyList::new(py, pairs).map(Bound::into_any)
    }

    /// tokenizers trims each window as if it started the text, and so leaves one space before its first token.
    fn untrimmed(&self, sequence: usize, token: usize, [start, end]: [u32; 2]) -> PyResult<[u32; 2]> {
        let tokenizer = &self.call.engine.get().tokenizer;
        if token == 0 || tokenizer.spec().template.trim_offsets != [Trim::KeepPrefixSpace] {
            return Ok([start, end]);
        }
        let name = tokenizer.id_to_token(self.call.ids(self.input, sequence)[token]).unwrap_or_default();
        let spaces = name.chars().take_while(|&c| c == 'Ġ' || c.is_whitespace()).count();
        let has_lost_one = spaces == 1 && self.call.origins(self.input, sequence)?[token - 1].end < start;
        Ok(if has_lost_one { [start - 1, end - u32::from(name.chars().count() == 1)] } else { [start, end] })
    }

    /// Each sequence whose place the encoding records, with its start and end.
    pub fn ranges(&self) -> Vec<(usize, usize, usize)> {
        let (mut ranges, mut start) = (Vec::new(), 0);
        for run in self.runs() {
            if let Run::Sequence(Slot { has_range: true, .. }, at, _) = run {
                ranges.push((at, start, start + run.len()));
            }
            start += run.len();
        }
        ranges
    }

    pub fn n_sequences(&self) -> usize {
        self.slots.iter().filter(|slot| slot.has_range).count().max(1)
    }
}
