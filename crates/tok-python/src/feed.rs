//! Draws documents from an iterable, a few megabytes at a time. It runs on the calling thread, and the work on others.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arrow::Source;
use crate::convert::{Text, each, in_item, iterate};
use crate::error::invalid;
use crate::texts::Texts;
use crate::work::{self, Stop, Task};

/// About how many bytes are drawn at a time.
const HANDFUL: usize = 4 << 20;

/// Answers whether it wants more.
type Take<'a> = &'a mut dyn FnMut(Texts) -> PyResult<bool>;

/// Gives `take` the documents of a column, or of an iterable of documents, lists and columns. With a `field`, a table
/// stands for that column.
fn each_handful(texts: &Bound<'_, PyAny>, field: Option<&str>, take: Take<'_>) -> PyResult<bool> {
    let py = texts.py();
    if let Some(source) = Source::of(texts, field)?.filter(|source| !source.has_lists_of_texts()) {
        return of_column(py, source, take);
    }
    let (mut handful, mut bytes) = (Vec::<Text>::new(), 0);
    for (index, item) in iterate(texts)?.enumerate() {
        py.check_signals()?;
        let (item, first) = (item?, handful.len());
        let column = add(&item, field, &mut handful).map_err(|error| in_item(py, index, error))?;
        bytes += handful[first..].iter().map(|text| size_of::<Text>() + text.len()).sum::<usize>();
        if bytes >= HANDFUL || column.is_some() && bytes > 0 {
            bytes = 0;
            if !take(Texts::of_objects(std::mem::take(&mut handful)))? {
                return Ok(false);
            }
        }
        if !column.map_or(Ok(true), |column| of_column(py, column, take))? {
            return Ok(false);
        }
    }
    take(Texts::of_objects(handful))
}

/// Adds one document or a list of them. A column is returned instead.
fn add(item: &Bound<'_, PyAny>, field: Option<&str>, handful: &mut Vec<Text>) -> PyResult<Option<Source>> {
    match Source::of(item, field)? {
        Some(column) => return Ok(Some(column)),
        None if item.is_instance_of::<PyString>() || item.try_iter().is_err() => {
            handful.push(item.extract()?)
        }
        None => handful.extend(each(item, |text| text.extract::<Text>())?),
    }
    Ok(None)
}

fn of_column(py: Python<'_>, mut source: Source, take: Take<'_>) -> PyResult<bool> {
    if !source.has_texts() {
        return Err(source.not_texts());
    }
    while let Some(column) = source.next(py)?.map(Arc::new) {
        let (mut start, mut bytes) = (0, 0);
        for end in 1..=column.len {
            bytes += size_of::<&str>() + column.get(end - 1).map_or(0, <[u8]>::len);
            if bytes >= HANDFUL || end == column.len {
                py.check_signals()?;
                if !take(Texts::of_rows(column.clone(), start..end)?)? {
                    return Ok(false);
                }
                (start, bytes) = (end, 0);
            }
        }
    }
    Ok(true)
}

/// Has `take` add all the documents to `state`, on the pool. A null is no document.
pub fn fold<T: Send + 'static>(
    pool: &rayon::ThreadPool,
    texts: &Bound<'_, PyAny>,
    state: T,
    take: fn(&mut T, &[&str], &Stop) -> Result<(), tok::Error>,
) -> PyResult<T> {
    let (lost, mut state) = (|| invalid("the work was lost"), Some(state));
    each_handful(texts, None, &mut |handful| {
        // The last owner is this thread, so that Python's objects are released under the GIL.
        let (handful, mut lent_state) = (Arc::new(handful), state.take().ok_or_else(lost)?);
        let lent = handful.clone();
        let mut task = Task::spawn(pool, move |stop| {
            take(&mut lent_state, lent.present(), stop).map(|()| lent_state).map_err(invalid)
        });
        state = Some(task.wait(texts.py(), || Ok(()))??);
        Ok(true)
    })?;
    state.ok_or_else(lost)
}

/// The calling thread's end of a [`channel`].
pub struct Feeder {
    /// `None` marks the end. Without that mark, the documents end in an error.
    handfuls: Sender<Option<Texts>>,
    /// Hears of each handful that is taken, so that only one waits at a time.
    taken: Receiver<()>,
}

/// One document of a handful.
pub struct Document(Arc<Texts>, usize);

impl AsRef<str> for Document {
    fn as_ref(&self) -> &str {
        self.0.present()[self.1]
    }
}

/// Takes documents to a job that asks for them on its own threads. `None` is a null.
pub fn channel() -> (Feeder, impl Iterator<Item = io::Result<Option<Document>>> + Send) {
    let ((handfuls, waiting), (tell, taken)) = (mpsc::channel::<Option<Texts>>(), mpsc::channel());
    let next_handful = move || {
        let Ok(handful) = waiting.recv() else {
            return Some(vec![Err(io::Error::other("the iterable did not come to its end"))]);
        };
        // Sending fails only if the feeder has gone, which the next handful shows.
        let _ = tell.send(());
        let handful = Arc::new(handful?);
        Some(handful.spread(0..).map(|at| Ok(at.map(|at| Document(handful.clone(), at)))).collect())
    };
    (Feeder { handfuls, taken }, std::iter::from_fn(next_handful).flatten())
}

impl Feeder {
    /// Sends all the documents, unless the job ends first. It calls `tick` now and then.
    pub fn send_all(
        mut self,
        texts: &Bound<'_, PyAny>,
        field: &str,
        tick: impl Fn() -> PyResult<()>,
    ) -> PyResult<()> {
        let (py, mut is_first) = (texts.py(), true);
        let is_whole = each_handful(texts, Some(field), &mut |handful| {
            let has_room = std::mem::take(&mut is_first) || self.wait(py, &tick)?;
            Ok(has_room && self.handfuls.send(Some(handful)).is_ok())
        })?;
        if is_whole {
            // A job that has ended has an error of its own to report.
            let _ = self.handfuls.send(None);
        }
        Ok(())
    }

    /// Whether the job has taken the last handful, or has ended instead.
    fn wait(&mut self, py: Python<'_>, tick: impl Fn() -> PyResult<()>) -> PyResult<bool> {
        loop {
            py.check_signals().and_then(|()| tick())?;
            let taken = &mut self.taken;
            match py.detach(move || taken.recv_timeout(work::TICK)) {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => return Ok(outcome.is_ok()),
            }
        }
    }
}
