//! The inputs of one call: texts, lists of words, or pairs of either.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString, PyTuple};

/// The texts or the words of all inputs lie in one list.
pub struct Given {
    pub texts: Vec<PyBackedStr>,
    pub inputs: Vec<Input>,
    is_words: bool,
}

/// A sequence, or a pair of them.
pub struct Input {
    /// Which of the texts each has. A second sequence that isn't there has none.
    pub sequences: [Range<usize>; 2],
    pub is_pair: bool,
}

/// The items of a list or a tuple.
fn items<'py>(given: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyAny>>> {
    let list = given.cast::<PyList>().map(|list| list.iter().collect());
    list.or_else(|_| given.cast::<PyTuple>().map(|tuple| tuple.iter().collect())).ok()
}

impl Given {
    fn new(inputs: usize, is_words: bool) -> Self {
        Self { texts: Vec::with_capacity(inputs), inputs: Vec::with_capacity(inputs), is_words }
    }

    /// The argument of tokenizers' `encode_batch`.
    pub fn of_batch(inputs: &Bound<'_, PyAny>, is_words: bool) -> Option<Self> {
        let inputs = items(inputs).filter(|inputs| !inputs.is_empty())?;
        let mut given = Self::new(inputs.len(), is_words);
        for input in &inputs {
            given.push(input, None).or_else(|| {
                let [first, second] = <[_; 2]>::try_from(items(input)?).ok()?;
                given.push(&first, Some(&second))
            })?;
        }
        Some(given)
    }

    /// The first two arguments of transformers' calls, and whether they make a batch.
    pub fn of_call(
        text: &Bound<'_, PyAny>,
        pair: Option<&Bound<'_, PyAny>>,
        is_words: bool,
    ) -> Option<(Self, bool)> {
        let first = if is_words { &text.get_item(0).ok()? } else { text };
        if first.is_instance_of::<PyString>() {
            let mut given = Self::new(2, is_words);
            // transformers takes an empty second text for none.
            given.push(text, pair.filter(|pair| pair.len().ok() != Some(0)))?;
            return Some((given, false));
        }
        let Some(pair) = pair else { return Some((Self::of_batch(text, is_words)?, true)) };
        let (firsts, seconds) = (items(text)?, items(pair)?);
        let mut given = Self::new(firsts.len(), is_words);
        firsts.iter().zip(&seconds).try_for_each(|(first, second)| given.push(first, Some(second)))?;
        (firsts.len() == seconds.len() && !firsts.is_empty()).then_some((given, true))
    }

    fn push(&mut self, first: &Bound<'_, PyAny>, second: Option<&Bound<'_, PyAny>>) -> Option<()> {
        let first = self.push_sequence(first)?;
        let is_pair = second.is_some();
        let second = second.map_or(Some(first.end..first.end), |second| self.push_sequence(second))?;
        self.inputs.push(Input { sequences: [first, second], is_pair });
        Some(())
    }

    fn push_sequence(&mut self, sequence: &Bound<'_, PyAny>) -> Option<Range<usize>> {
        let start = self.texts.len();
        let text = |text: &Bound<'_, PyAny>| text.cast::<PyString>().ok()?.clone().try_into().ok();
        match self.is_words {
            true => {
                self.texts.extend(items(sequence)?.iter().map(text).collect::<Option<Vec<PyBackedStr>>>()?)
            }
            false => self.texts.push(text(sequence)?),
        }
        Some(start..self.texts.len())
    }

    /// The bytes of the texts, and one more for each.
    pub fn size(&self) -> usize {
        self.texts.iter().map(|text| text.len() + 1).sum()
    }

    /// The one text of a sequence, or its words.
    pub fn sequence(&self, input: usize, sequence: usize) -> &[PyBackedStr] {
        &self.texts[self.inputs[input].sequences[sequence].clone()]
    }
}
