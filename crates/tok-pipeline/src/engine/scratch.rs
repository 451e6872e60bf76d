//! What one call at a time works with, and how its caches get their start.

use tok_models::Model;

use super::caches::Caches;
use super::guard::SpecialGuard;
use super::part_caches::{PartScratch, Parts};
use super::pieces::ModelScratch;
use super::plan::Plan;
use super::walk::Frame;
use super::words::WordScratch;

/// The caches and the working memory of one call at a time.
pub(crate) struct Scratch {
    pub(super) word_caches: Caches,
    pub(super) parts: Parts,
    /// One for each stage ahead of the cache.
    pub(super) frames: Vec<Frame>,
    pub(super) words: WordScratch,
    pub(super) model: ModelScratch,
    /// How much more text it takes until its cache is seeded, if that is still to come.
    until_seeding: Option<usize>,
}

/// Seeding a cache takes about as long as the words of this much text take to miss it.
const WORTH_SEEDING: usize = 128 << 10;

/// Buffers that a text of more than this many bytes has grown are let go after the call.
const LARGE_TEXT: usize = 1 << 22;

impl Scratch {
    /// Half of `cache_bytes` is for words, and half for parts.
    #[cold]
    pub(crate) fn new(cache_bytes: usize) -> Box<Self> {
        Box::new(Self {
            word_caches: Caches::new(cache_bytes / 2),
            parts: Parts { caches: Caches::new(cache_bytes / 2), scratch: PartScratch::default() },
            frames: Vec::new(),
            words: WordScratch::default(),
            model: ModelScratch::default(),
            until_seeding: Some(WORTH_SEEDING),
        })
    }

    /// Counts a text towards seeding, and returns whether that is now due.
    #[inline]
    pub(super) fn is_due_to_seed(&mut self, text: &str) -> bool {
        let Some(left) = self.until_seeding else { return false };
        self.until_seeding = left.checked_sub(text.len());
        self.until_seeding.is_none()
    }

    /// Puts the model's whole tokens in the caches, so that the first sighting of such a word is a hit.
    #[cold]
    pub(super) fn seed(&mut self, model: &dyn Model, plan: &Plan, guard: &SpecialGuard) {
        self.until_seeding = None;
        let tokens = || model.whole_tokens().filter(|&(id, _)| !guard.is_special(id));
        // The model divides nearly all of such pieces.
        if plan.unsplit && model.divides_by_neighbours() {
            self.parts.caches.get::<false>().seed(model.vocab().len(), tokens());
        }
        if let Some(words) = plan.words.as_ref().filter(|words| words.can_be_seeded()) {
            let tokens = tokens().filter(|(_, word)| words.leaves_alone(word));
            self.word_caches.get::<false>().seed(model.vocab().len(), tokens);
        }
    }

    #[inline]
    pub(super) fn release_after(&mut self, text: &str) {
        if text.len() > LARGE_TEXT {
            self.parts.scratch = PartScratch::default();
            self.frames = Vec::new();
            self.words = WordScratch::default();
            self.model = ModelScratch::default();
        }
    }
}
