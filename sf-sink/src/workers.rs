//! Threads that take work from one queue, and whose results are collected in order.
//!
//! A thread for each piece of work would leave cores idle: the system does not move threads that
//! live for a millisecond.

use std::{
    collections::VecDeque,
    io,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Mutex, mpsc},
    thread,
};

use crate::{encode::ENCODERS, spool::lock};

type Work = Box<dyn FnOnce() + Send>;

/// The threads start with the first work, and end once this is dropped and the queue is empty.
pub(crate) struct Workers<T> {
    queue: Option<mpsc::Sender<Work>>,
    results: VecDeque<mpsc::Receiver<thread::Result<T>>>,
}

impl<T> Default for Workers<T> {
    fn default() -> Self {
        Self { queue: None, results: VecDeque::new() }
    }
}

impl<T: Send + 'static> Workers<T> {
    pub(crate) fn run(&mut self, work: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
        let queue = match &self.queue {
            Some(queue) => queue,
            None => self.queue.insert(start()?),
        };
        let (sender, result) = mpsc::channel();
        queue.send(Box::new(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))))).ok();
        self.results.push_back(result);
        Ok(())
    }

    /// Waits for the oldest result, if more than `count` are still to be collected.
    pub(crate) fn oldest_beyond(&mut self, count: usize) -> Option<T> {
        let oldest = (self.results.len() > count).then(|| self.results.pop_front())??;
        let result = oldest.recv().unwrap_or_else(|gone| Err(Box::new(gone)));
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

fn start() -> io::Result<mpsc::Sender<Work>> {
    let (sender, queue) = mpsc::channel::<Work>();
    let queue = Arc::new(Mutex::new(queue));
    for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(ENCODERS) {
        let queue = queue.clone();
        let work = std::iter::from_fn(move || lock(&queue).recv().ok());
        thread::Builder::new().spawn(move || work.for_each(|work| work()))?;
    }
    Ok(sender)
}
