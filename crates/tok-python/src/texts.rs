//! A batch of texts, borrowed from Python's strings or from an Arrow column.

use std::ops::Range;
use std::sync::Arc;

use pyo3::prelude::*;
use tok::Error;

use crate::arrow::{Source, Strings};
use crate::convert::{Text, each, in_item};
use crate::error::invalid;
use crate::work::Stop;

/// Bytes of text between two looks for Ctrl-C.
const SLAB: usize = 32 << 20;

enum Owner {
    Objects(Vec<Text>),
    Column(Arc<Strings>),
}

type Strs<'a> = Vec<&'a str>;

self_cell::self_cell!(
    struct Held {
        owner: Owner,
        #[covariant]
        dependent: Strs,
    }
);

/// Any iterable of `str`, or a column of strings.
pub struct Texts {
    held: Held,
    /// Whether each row has a text, if some are null.
    pub valid: Option<Vec<bool>>,
    /// Their bytes, and one more for each.
    pub size: usize,
}

impl FromPyObject<'_, '_> for Texts {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match Source::of(&object, None)? {
            Some(mut source) if source.has_texts() => Self::of_whole(source.all(object.py())?),
            Some(source) => Err(source.not_texts()),
            None => each(&object, |item| item.extract()).map(Self::of_objects),
        }
    }
}

impl Texts {
    fn new(held: Held, valid: Option<Vec<bool>>) -> Self {
        Self { size: held.borrow_dependent().iter().map(|text| text.len() + 1).sum(), held, valid }
    }

    pub fn of_objects(texts: Vec<Text>) -> Self {
        let held = Held::new(Owner::Objects(texts), |owner| match owner {
            Owner::Objects(texts) => texts.iter().map(|text| &**text).collect(),
            Owner::Column(_) => Vec::new(),
        });
        Self::new(held, None)
    }

    pub fn of_rows(column: Arc<Strings>, rows: Range<usize>) -> PyResult<Self> {
        let mut valid = Vec::with_capacity(rows.len());
        let held = Held::try_new(Owner::Column(column), |owner| {
            let mut texts = Vec::with_capacity(rows.len());
            let Owner::Column(column) = owner else { return PyResult::Ok(texts) };
            for row in rows {
                let text = column.get(row).map(simdutf8::basic::from_utf8).transpose();
                let text =
                    text.map_err(|_| invalid(format!("row {row} of the column is not valid UTF-8")))?;
                valid.push(text.is_some());
                texts.extend(text);
            }
            Ok(texts)
        })?;
        Ok(Self::new(held, valid.contains(&false).then_some(valid)))
    }

    fn of_whole(column: Strings) -> PyResult<Self> {
        let rows = 0..column.len;
        Self::of_rows(column.into(), rows)
    }

    /// An iterable of batches, or a column of lists of strings.
    pub fn lists(given: &Bound<'_, PyAny>) -> PyResult<Vec<Self>> {
        let Some(mut source) = Source::of(given, None)?.filter(Source::has_lists_of_texts) else {
            return each(given, |list| list.extract());
        };
        let of_list = |(row, list): (usize, Option<_>)| {
            let texts = Strings::new(&[list.ok_or_else(|| null_in(row))?], None).and_then(Self::of_whole);
            texts.map_err(|error| in_item(given.py(), row, error))
        };
        source.lists(given.py())?.into_iter().enumerate().map(of_list).collect()
    }

    pub fn is_column(&self) -> bool {
        matches!(self.held.borrow_owner(), Owner::Column(_))
    }

    /// The texts that aren't null.
    pub fn present(&self) -> &[&str] {
        self.held.borrow_dependent()
    }

    /// The texts, for a result that has no way to show a null.
    pub fn without_nulls(&self) -> PyResult<&[&str]> {
        let null = self.valid.iter().flatten().position(|is_valid| !is_valid);
        null.map_or(Ok(self.present()), |row| Err(null_in(row)))
    }

    /// Puts a `None` for each null among the results of the texts that are present.
    pub fn spread<T>(&self, results: impl IntoIterator<Item = T>) -> impl Iterator<Item = Option<T>> {
        let mut results = results.into_iter();
        let rows = self.valid.as_ref().map_or(self.present().len(), Vec::len);
        (0..rows)
            .map(move |row| self.valid.as_ref().is_none_or(|it| it[row]).then(|| results.next()).flatten())
    }

    /// Gives `work` the texts that are present, as many at a time as are done before Ctrl-C would be missed.
    pub fn each_slab<'a>(
        &'a self,
        stop: &Stop,
        mut work: impl FnMut(&'a [&'a str]) -> Result<(), Error>,
    ) -> PyResult<()> {
        let mut rest = self.present();
        while !rest.is_empty() {
            stop.check()?;
            let done = self.present().len() - rest.len();
            let mut sizes =
                rest.iter().scan(0, |size, text| Some(std::mem::replace(size, *size + text.len() + 1)));
            let (slab, later) = rest.split_at(sizes.position(|before| before >= SLAB).unwrap_or(rest.len()));
            work(slab).map_err(|error| match error {
                Error::InBatch { index, error } => {
                    let row = self.spread(0..).position(|present| present == Some(done + index));
                    invalid(Error::InBatch { index: row.unwrap_or(index), error })
                }
                error => invalid(error),
            })?;
            rest = later;
        }
        Ok(())
    }

    /// Each row's result, or `None` for a null.
    pub fn map<'a, T>(
        &'a self,
        stop: &Stop,
        work: impl Fn(&'a [&'a str]) -> Result<Vec<T>, Error>,
    ) -> PyResult<Vec<Option<T>>> {
        let mut results = Vec::new();
        self.each_slab(stop, |slab| work(slab).map(|more| results.extend(more)))?;
        Ok(self.spread(results).collect())
    }
}

fn null_in(row: usize) -> PyErr {
    invalid(format!(
        "row {row} is null, and this call has no result for a null; drop or fill the nulls first"
    ))
}
