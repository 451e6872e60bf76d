//! A pack job on threads of its own, which the calling thread watches.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use rayon::ThreadPool;
use tok::corpus::pack::{Monitor, Phase, Progress};

use crate::convert::Threads;
use crate::work::{self, Task};

pub struct Job<'py, T> {
    task: Task<T>,
    reporter: Reporter<'py>,
    _pool: ThreadPool,
}

struct Reporter<'py> {
    progress: Option<Bound<'py, PyAny>>,
    /// What `progress` hasn't heard yet.
    news: Arc<Mutex<Option<Progress>>>,
}

impl Reporter<'_> {
    fn report(&self) -> PyResult<()> {
        let news = self.news.lock().unwrap_or_else(PoisonError::into_inner).take();
        let mut calls = self.progress.iter().zip(news);
        calls.try_for_each(|(progress, news)| progress.call1((news.done, news.total)).map(drop))
    }
}

impl<'py, T: Send + 'static> Job<'py, T> {
    pub fn start(
        threads: Threads,
        progress: Option<Bound<'py, PyAny>>,
        job: impl FnOnce(Monitor<'_>) -> PyResult<T> + Send + 'static,
    ) -> PyResult<Self> {
        let (pool, reporter) = (work::new_pool(threads)?, Reporter { progress, news: Arc::default() });
        let news = reporter.news.clone();
        let task = Task::spawn(&pool, move |stop| {
            job(&mut |progress: Progress| {
                if progress.phase == Phase::Packing {
                    *news.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
                }
                stop.flow()
            })
        });
        Ok(Self { task, reporter, _pool: pool })
    }

    /// Calls `progress` if there has been any.
    pub fn report(&self) -> PyResult<()> {
        self.reporter.report()
    }

    pub fn finish(mut self, py: Python<'_>) -> PyResult<T> {
        match self.task.wait(py, || self.reporter.report()) {
            Ok(result) => result.and_then(|value| self.report().map(|()| value)),
            Err(interruption) => Err(self.abandon(py, interruption)),
        }
    }

    /// Waits for a job that is stopping, so that its folder is free for the next run. Ctrl-C doesn't wait for that.
    pub fn abandon(&mut self, py: Python<'_>, reason: PyErr) -> PyErr {
        self.task.wait(py, || Ok(())).err().unwrap_or(reason)
    }
}
