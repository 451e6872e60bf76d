//! Prompts that enter in slices or are reused, and hooks on the logits.

#[allow(dead_code, reason = "the scheduler's tests use the rest")]
mod toy;

use proptest::collection::vec;
use proptest::prelude::*;
use tok_batch::generate::{
    Beam, Config, Contrastive, Finish, LogitsHook, Output, Penalties, Request, Sampling, Search,
    SeqBatchScheduler,
};
use toy::Toy;

/// Adds a request after each step, and gives the outputs by uid, and how many tokens were reused.
fn run(config: Config, requests: &[Request]) -> (Vec<Output>, u64) {
    let mut scheduler = SeqBatchScheduler::new(Toy::default(), config).unwrap();
    for (uid, request) in (0..).zip(requests) {
        scheduler.add_request(uid, request.clone()).unwrap();
        scheduler.increment_forward(uid as usize % 2);
    }
    scheduler.increment_forward(usize::MAX);
    let mut outputs = scheduler.collect_results();
    outputs.sort_by_key(|output| output.uid);
    (outputs, scheduler.stats().reused_tokens)
}

proptest! {
    #[test]
    fn slices_and_reuse_change_no_output(
        prompts in vec((0..14usize, vec(1..3u32, 1..7), 0..4usize), 1..9),
        chunk in 1..20usize,
        remembered in 0..60usize,
    ) {
        let searches = [Search::Greedy, Beam::new(2).into(), Contrastive::new(3, 0.5).into(), Sampling::new(1).into()];
        let request = |(shared, own, search): &(usize, Vec<u32>, usize)| {
            Request::new([&vec![5; *shared], &own[..]].concat()).search(searches[*search])
        };
        let requests: Vec<_> = prompts.iter().map(request).collect();
        let config = Config::new().max_batch(3);
        prop_assert_eq!(run(config.prefill_chunk(chunk).prefix_cache_tokens(remembered), &requests).0, run(config, &requests).0);
    }
}

#[test]
fn a_shared_start_is_run_once_within_the_bound() {
    let requests = [1, 2, 3].map(|last| Request::new([&[5; 12][..], &[last; 3]].concat()).max_new_tokens(1));
    let reused = [0, 10, 100].map(|tokens| run(Config::new().prefix_cache_tokens(tokens), &requests).1);
    assert_eq!(reused, [0, 20, 24]);
}

#[test]
fn a_running_request_keeps_its_pace_while_a_prompt_enters_or_is_cancelled() {
    let mut scheduler = SeqBatchScheduler::new(Toy::default(), Config::new().prefill_chunk(4)).unwrap();
    scheduler.add_request(0, Request::new([1]).end_tokens([])).unwrap();
    scheduler.init_forward();
    (1..3).for_each(|uid| scheduler.add_request(uid, Request::new([2; 12])).unwrap());
    let mut step = || Vec::from_iter(scheduler.increment_forward(1).iter().map(|token| token.uid));
    assert_eq!([step(), step(), step()], [vec![0], vec![0], vec![0, 1]]);
    scheduler.increment_forward(1);
    assert!(scheduler.cancel(2) && scheduler.collect_results().pop().unwrap().finish == Finish::Cancelled);
}

#[test]
fn the_penalties_follow_their_definitions() {
    let mut penalties = Penalties::new()
        .bias([(0, 1.0)])
        .repetition(2.0)
        .presence(0.5)
        .frequency(0.25)
        .min_new_tokens(4, [4]);
    let mut logits = [3.0, -1.0, 2.0, 2.0, 2.0];
    penalties.apply(&[0], &[1, 2, 2], &mut logits).unwrap();
    assert_eq!(logits, [2.0, -2.75, 0.0, 2.0, f32::NEG_INFINITY]);
}

#[test]
fn min_p_keeps_the_likely_enough_and_a_hook_fails_only_its_request() {
    let mut scheduler = SeqBatchScheduler::new(Toy::default(), Config::new()).unwrap();
    for uid in 0..200 {
        let hook = move |_: &[u32], _: &[u32], logits: &mut [f32]| {
            logits.fill(f32::NEG_INFINITY);
            logits[1..4].copy_from_slice(&[0.5f32, 0.3, 0.2].map(f32::ln));
            if uid == 0 { Err("no".into()) } else { Ok(()) }
        };
        let request = Request::new([1]).search(Sampling::new(uid).min_p(0.5)).max_new_tokens(1);
        scheduler.add_request_with(uid, request, vec![Box::new(hook)]).unwrap();
    }
    scheduler.increment_forward(usize::MAX);
    let outputs = scheduler.collect_results();
    assert!(outputs.iter().all(|it| matches!(it.finish, Finish::Failed(_)) == (it.uid == 0)));
    assert_eq!(
        std::collections::BTreeSet::from_iter(outputs.into_iter().flat_map(|it| it.ids)),
        [1, 2].into()
    );
}
