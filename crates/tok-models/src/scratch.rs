//! The models' working memory.

use crate::bpe::Scratch as BpeScratch;
use crate::unigram::Scratch as UnigramScratch;

/// Working memory that is reused from call to call. Any model can use any scratch.
#[derive(Debug, Default)]
pub struct Scratch {
    pub(crate) bpe: BpeScratch,
    pub(crate) unigram: UnigramScratch,
    pub(crate) text: Vec<u8>,
}
