//! The inputs and the ids of one call, which its rows share.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyTuple};
use tok::batch::Truncation;
use tok::{EncodeOptions, Input, Origin};

use super::engine::Engine;
use super::layout::Slot;
use super::settings::Padding;
use crate::error::invalid;

#[derive(IntoPyObjectRef)]
pub enum Sequence {
    Text(PyBackedStr),
    Words(Vec<PyBackedStr>),
}

/// The items of a list or a tuple.
fn items<'py>(given: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyAny>>> {
    let list = given.cast::<PyList>().map(|list| list.iter().collect());
    list.or_else(|_| given.cast::<PyTuple>().map(|tuple| tuple.iter().collect())).ok()
}

impl Sequence {
    fn new(given: &Bound<'_, PyAny>, is_words: bool) -> Option<Self> {
        if !is_words {
            return given.extract().ok().map(Self::Text);
        }
        items(given)?.iter().map(|word| word.extract().ok()).collect::<Option<_>>().map(Self::Words)
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Words(words) => words.iter().map(|word| word.len() + 1).sum(),
        }
    }

    fn encode(&self, engine: &Engine, origins: Option<&mut Vec<Origin>>) -> Result<Vec<u32>, tok::Error> {
        let (mut ids, options) = (Vec::with_capacity(self.size() / 3 + 4), EncodeOptions::new());
        let encode = |input: Input<'_>| input.encode_into(&engine.tokenizer, &options, &mut ids, origins);
        let words: Vec<&str>;
        encode(match self {
            Self::Text(text) => Input::Text(text),
            Self::Words(given) => {
                words = given.iter().map(|word| &**word).collect();
                Input::Words(&words)
            }
        })?;
        Ok(ids)
    }
}

/// One input: a sequence, or a pair of them.
pub struct Given(Sequence, Option<Sequence>);

impl Given {
    pub fn all(inputs: &Bound<'_, PyAny>, is_words: bool) -> Option<Vec<Self>> {
        let pair = |input| {
            let [first, second] = <[_; 2]>::try_from(items(input)?).ok()?;
            Some(Self(Sequence::new(&first, is_words)?, Some(Sequence::new(&second, is_words)?)))
        };
        let inputs = items(inputs)?;
        let one = |input| Sequence::new(input, is_words).map(|it| Self(it, None)).or_else(|| pair(input));
        inputs.iter().map(one).collect()
    }

    pub fn size(&self) -> usize {
        self.0.size() + self.1.as_ref().map_or(0, Sequence::size) + 1
    }

    pub fn get(&self, sequence: usize) -> &Sequence {
        self.1.as_ref().filter(|_| sequence == 1).unwrap_or(&self.0)
    }
}

/// Which tokens of an input's two sequences a row shows.
pub type Window = [Range<usize>; 2];

/// An input's two sequences, encoded. A second that it doesn't have is empty.
pub struct Item {
    pub ids: [Vec<u32>; 2],
    /// What truncation keeps.
    pub kept: Window,
    truncation: Truncation,
    /// How much room truncation leaves for special tokens.
    added: usize,
    origins: [OnceLock<Vec<Origin>>; 2],
}

impl Item {
    pub fn new(
        engine: &Engine,
        given: &Given,
        add_special_tokens: bool,
        splits_special: bool,
        truncation: Truncation,
    ) -> Option<Self> {
        let layout =
            engine.layouts[usize::from(given.1.is_some())][usize::from(add_special_tokens)].as_ref()?;
        let second = given.1.as_ref().map_or(Ok(Vec::new()), |second| second.encode(engine, None));
        let ids = [given.0.encode(engine, None).ok()?, second.ok()?];
        // To split special tokens changes nothing unless one matched.
        if splits_special && ids.iter().flatten().any(|&id| engine.tokenizer.is_special(id)) {
            return None;
        }
        // Where this fails, the stock backend is left to answer.
        let kept = truncation.windows(ids.each_ref().map(Vec::len), layout.added).ok()?.next()?;
        Some(Self { ids, kept, truncation, added: layout.added, origins: Default::default() })
    }

    /// The windows that hold what truncation doesn't keep.
    pub fn overflowing(&self) -> impl Iterator<Item = Window> {
        self.truncation.windows(self.ids.each_ref().map(Vec::len), self.added).into_iter().flatten().skip(1)
    }
}

pub struct Call {
    pub engine: Py<Engine>,
    pub given: Arc<Vec<Given>>,
    pub items: Vec<Item>,
    add_special_tokens: bool,
    /// With the width that it pads to.
    pub padding: Option<(Padding, usize)>,
    pub spell: Py<PyAny>,
}

impl Call {
    pub fn new(
        engine: Py<Engine>,
        given: Arc<Vec<Given>>,
        items: Vec<Item>,
        add_special_tokens: bool,
        padding: Option<Padding>,
        spell: Py<PyAny>,
    ) -> Option<Self> {
        let mut call = Self { engine, given, items, add_special_tokens, padding: None, spell };
        if let Some(padding) = padding {
            let longest = call.items.iter().enumerate().map(|(at, item)| call.unpadded(at, &item.kept)).max();
            let width = padding.width(longest.unwrap_or(0)).filter(|&width| u32::try_from(width).is_ok())?;
            call.padding = Some((padding, width));
        }
        Some(call)
    }

    pub fn slots(&self, item: usize, window: &Window) -> &[Slot] {
        let are_later = [0, 1].map(|sequence| window[sequence] != self.items[item].kept[sequence]);
        let layouts = &self.engine.get().layouts[usize::from(self.given[item].1.is_some())];
        layouts[usize::from(self.add_special_tokens)].as_ref().map_or(&[], |layout| layout.slots(are_later))
    }

    /// The length of a row before padding.
    pub fn unpadded(&self, item: usize, window: &Window) -> usize {
        self.slots(item, window).iter().map(|slot| slot.sequence.map_or(1, |at| window[at].len())).sum()
    }

    /// Where a sequence's tokens came from. Few callers ask, so this encodes it again.
    pub fn origins(&self, item: usize, sequence: usize) -> PyResult<&[Origin]> {
        let cell = &self.items[item].origins[sequence];
        if let Some(origins) = cell.get() {
            return Ok(origins);
        }
        let mut origins = Vec::new();
        self.given[item].get(sequence).encode(self.engine.get(), Some(&mut origins)).map_err(invalid)?;
        Ok(cell.get_or_init(|| origins))
    }
}
