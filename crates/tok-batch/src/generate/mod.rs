//! Rolling-batch text generation over any model that implements [`LmAdapter`].
//!
//! A [`SeqBatchScheduler`] keeps the running requests in left-padded batches. New requests merge in
//! while it runs, finished ones leave, and the padding that they leave behind is trimmed. A request's
//! output depends only on the request and on the logits that the model gives it, not on when it
//! arrived or who shared its batch.
//!
//! ```
//! use tok_batch::generate::{Config, LmAdapter, Request, SeqBatchScheduler};
//!
//! fn serve(model: impl LmAdapter) -> Result<(), tok_batch::Error> {
//!     let mut scheduler = SeqBatchScheduler::new(model, Config::new().max_batch(8))?;
//!     scheduler.add_request(1, Request::new([464, 3290]).max_new_tokens(20))?;
//!     while !scheduler.is_idle() {
//!         // More requests may be added between any two steps.
//!         for token in scheduler.increment_forward(1) {
//!             println!("request {} goes on with {}", token.uid, token.id);
//!         }
//!         for output in scheduler.collect_results() {
//!             println!("request {} ended: {:?}", output.uid, output.finish);
//!         }
//!     }
//!     Ok(())
//! }
//! ```

mod adapter;
mod batcher;
mod config;
mod entering;
mod hook;
mod output;
mod pass;
mod policy;
mod prefixes;
mod request;
mod scheduler;
mod search;
mod searcher;
mod state;
mod tensor;

pub use adapter::{LmAdapter, LmInfo, LmInput, LmOutput, ModelError};
pub use batcher::SeqBatcher;
pub use config::{Config, Stats};
pub use hook::{LogitsHook, Penalties};
pub use output::{Finish, Output, Token};
pub use policy::Policy;
pub use request::Request;
pub use scheduler::SeqBatchScheduler;
pub use search::{Beam, Contrastive, EarlyStopping, HiddenLayer, Sampling, Search};
pub use tensor::{BatchTensor, Tensor};
