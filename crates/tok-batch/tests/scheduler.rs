//! The scheduler's promise over random arrivals, its searches against plain twins, and its limits.

mod toy;

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use tok_batch::Error;
use tok_batch::generate::{
    Beam, Config, Contrastive, Finish, HiddenLayer, Output, Policy, Request, Sampling, Search,
    SeqBatchScheduler, SeqBatcher,
};
use toy::{COPIED, END, HIDDEN, MAX_LENGTH, Toy, VOCAB};

fn start(model: Toy, config: Config, requests: &[Request]) -> SeqBatchScheduler<Toy> {
    let mut scheduler = SeqBatchScheduler::new(model, config).unwrap();
    (0..).zip(requests).for_each(|(uid, request)| scheduler.add_request(uid, request.clone()).unwrap());
    scheduler
}

/// The ids and finish reason of each request, by uid.
fn drain(scheduler: &mut SeqBatchScheduler<Toy>) -> Vec<(Vec<u32>, Finish)> {
    scheduler.increment_forward(usize::MAX);
    let mut outputs = scheduler.collect_results();
    outputs.sort_by_key(|output| output.uid);
    outputs.into_iter().map(|Output { ids, finish, .. }| (ids, finish)).collect()
}

fn alone(model: Toy, request: &Request) -> (Vec<u32>, Finish) {
    drain(&mut start(model, Config::new(), std::slice::from_ref(request))).remove(0)
}

/// A request that only its length ends.
fn endless(prompt: impl Into<Vec<u32>>, new_tokens: usize) -> Request {
    Request::new(prompt).max_new_tokens(new_tokens).end_tokens([])
}

fn probabilities(logits: &[f32]) -> Vec<f32> {
    let total: f32 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit.exp() / total).collect()
}

/// Contrastive search as its definition reads, with no cache. With `k` = 1 it is greedy search.
fn plain_search(model: Toy, prompt: &[u32], k: usize, alpha: f32, layer: HiddenLayer) -> Vec<u32> {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let mut ids = prompt.to_vec();
    while ids.len() < MAX_LENGTH && ids[prompt.len()..].last() != Some(&END) {
        let p = probabilities(&model.run(&ids).logits);
        let mut likeliest: Vec<usize> = (0..VOCAB).collect();
        likeliest.sort_by(|&a, &b| p[b].total_cmp(&p[a]));
        let score = |token: usize| {
            let output = model.run(&[&ids[..], &[token as u32]].concat());
            let states = if layer == HiddenLayer::Last { output.last_hidden } else { output.embeddings };
            let (earlier, new) = states.split_at(ids.len() * HIDDEN);
            let cosines =
                earlier.chunks(HIDDEN).map(|old| dot(old, new) / (dot(old, old) * dot(new, new)).sqrt());
            (1.0 - alpha) * p[token] - alpha * cosines.fold(f32::MIN, f32::max)
        };
        let best = likeliest[..k].iter().max_by(|&&a, &&b| score(a).total_cmp(&score(b)));
        ids.push(*best.unwrap() as u32);
    }
    ids.split_off(prompt.len())
}

fn any_request() -> impl Strategy<Value = Request> {
    let layer = prop_oneof![Just(HiddenLayer::Last), Just(HiddenLayer::Embedding)];
    let search = prop_oneof![
        Just(Search::Greedy),
        (1..16usize, -1.0..2.0f32)
            .prop_map(|(beams, penalty)| Beam::new(beams).length_penalty(penalty).into()),
        (1..16usize, layer).prop_map(|(k, layer)| Contrastive::new(k, 0.6).layer(layer).into()),
        (any::<u64>(), 0..8usize).prop_map(|(seed, k)| Sampling::new(seed).top_k(k).top_p(0.9).into()),
    ];
    let token = 0..VOCAB as u32;
    (vec(token.clone(), 0..14), search, 0..14usize, vec(token, 0..3)).prop_map(
        |(prompt, search, new, ends)| {
            Request::new(prompt).search(search).max_new_tokens(new).end_tokens(ends)
        },
    )
}

proptest! {
    #[test]
    fn an_output_does_not_depend_on_arrival_or_company(
        arrivals in vec((any_request(), 0..4usize), 1..12),
        (seed, pass_cost, max_batch, rolling) in (any::<u64>(), 0..20usize, 1..8usize, any::<bool>()),
        policy in prop_oneof![Just(Policy::LengthGroups), (0.0..=1.0).prop_map(Policy::Threshold)],
        fails_on in proptest::option::of((1..VOCAB as u32, 0..12u32)),
    ) {
        let model = Toy { seed, pass_cost, fails_on, nan_on: fails_on.map(|(id, at)| (id, at + 1)) };
        let config = Config::new().max_batch(max_batch).max_tokens(400).policy(policy).rolling(rolling);
        let mut scheduler = start(model, config, &[]);
        let mut tokens = Vec::new();
        for (uid, (request, steps)) in (0..).zip(&arrivals) {
            scheduler.add_request(uid, request.clone()).unwrap();
            tokens.extend(scheduler.increment_forward(*steps));
            prop_assert!(scheduler.running() <= max_batch);
            prop_assert!(scheduler.batches().iter().map(|batch| batch.len() * batch.width()).sum::<usize>() <= 400);
            prop_assert!(scheduler.batches().iter().all(|batch| batch.offsets().contains(&0)));
        }
        tokens.extend(scheduler.increment_forward(usize::MAX));

        let outputs = drain(&mut scheduler);
        prop_assert_eq!(outputs.len(), arrivals.len());
        for (uid, (output, (request, _))) in (0..).zip(outputs.iter().zip(&arrivals)) {
            prop_assert_eq!(output, &alone(model, request));
            prop_assert!(tokens.iter().filter(|token| token.uid == uid).map(|token| &token.id).eq(&output.0));
        }
    }
}

#[test]
fn greedy_and_contrastive_search_equal_their_plain_twin() {
    for seed in 0..40 {
        let (model, prompt) = (Toy { seed, ..Toy::default() }, [5, END, 7, END]);
        let ids = |search: Search| alone(model, &Request::new(prompt).search(search)).0;
        let greedy = plain_search(model, &prompt, 1, 0.0, HiddenLayer::Last);
        assert_eq!(ids(Search::Greedy), greedy);
        assert_eq!(ids(Sampling::new(seed).temperature(0.0).into()), greedy);
        for layer in [HiddenLayer::Last, HiddenLayer::Embedding] {
            assert_eq!(
                ids(Contrastive::new(4, 0.6).layer(layer).into()),
                plain_search(model, &prompt, 4, 0.6, layer)
            );
        }
    }
}

#[test]
fn samples_follow_the_tempered_and_filtered_distribution() {
    let model = Toy::default();
    let mut logits: Vec<(u32, f32)> = (0..).zip(model.run(&[3]).logits).collect();
    logits.sort_by(|a, b| b.1.total_cmp(&a.1));
    let p = probabilities(&logits[..6].iter().map(|(_, logit)| logit / 0.7).collect::<Vec<_>>());
    let kept = (1..=6).find(|&count| p[..count].iter().sum::<f32>() >= 0.8).unwrap();

    let mut counts = BTreeMap::new();
    for seed in 0..4000 {
        let request = endless([3], 1).search(Sampling::new(seed).temperature(0.7).top_k(6).top_p(0.8));
        *counts.entry(alone(model, &request).0[0]).or_insert(0.0) += 1.0 / 4000.0;
    }
    assert_eq!(counts.len(), kept);
    for rank in 0..kept {
        assert!((counts[&logits[rank].0] - p[rank] / p[..kept].iter().sum::<f32>()).abs() < 0.03);
    }
}

#[test]
fn bad_requests_fail_with_a_reason_and_lose_no_others() {
    let model = Toy { fails_on: Some((9, 1)), nan_on: Some((8, 1)), pass_cost: 99, ..Toy::default() };
    let invalid = |reason: &str| Error::InvalidRequest(reason.into());
    let model_error = |reason: &str| Finish::Failed(Error::Model(reason.into()));
    let cases = [
        (Request::new([]), Finish::Failed(invalid("the prompt is empty"))),
        (Request::new([1; 25]), Finish::Failed(Error::PromptTooLong { length: 25, max_length: 24 })),
        (
            Request::new([12]),
            Finish::Failed(invalid("the prompt holds the id 12, but the model's vocabulary has 12 tokens")),
        ),
        (
            Request::new([1]).search(Beam::new(9)),
            Finish::Failed(invalid("the request alone may grow to 216 tokens, over the budget of 200")),
        ),
        (Request::new([1, 9]), model_error("out of memory")),
        (Request::new([1, 8]), model_error("its logits are NaN or infinite")),
        (Request::new([1; 24]), Finish::Length),
        (Request::new([1; 5]).max_length(5), Finish::Length),
    ];
    let good = endless([2], 1);
    let requests: Vec<_> = cases.iter().map(|case| case.0.clone()).chain([good.clone()]).collect();
    let mut outputs = drain(&mut start(model, Config::new().max_tokens(200), &requests));
    assert_eq!(outputs.pop(), Some(alone(Toy::default(), &good)));
    assert_eq!(outputs, cases.map(|(_, finish)| (vec![], finish)));

    for search in
        [Beam::new(0).into(), Contrastive::new(2, 1.5).into(), Search::from(Sampling::new(0).top_p(0.0))]
    {
        let finish = alone(model, &Request::new([1]).search(search)).1;
        assert!(matches!(finish, Finish::Failed(Error::InvalidOption(_))));
    }
}

#[test]
fn a_uid_is_taken_until_collected_and_a_drained_scheduler_goes_on() {
    let mut scheduler = start(Toy::default(), Config::new(), &[endless([1], 3)]);
    for _ in 0..5 {
        assert_eq!(scheduler.add_request(0, endless([2], 9)), Err(Error::DuplicateUid(0)));
        scheduler.increment_forward(1);
    }
    let first = drain(&mut scheduler);
    assert_eq!(first[0].0.len(), 3);
    scheduler.add_request(0, endless([1], 3)).unwrap();
    assert_eq!(drain(&mut scheduler), first);
}

#[test]
fn cancelling_keeps_the_tokens_so_far_and_frees_the_place() {
    let (model, request) = (Toy::default(), endless([1, 2], 9));
    let mut scheduler = start(model, Config::new().max_batch(1), &vec![request.clone(); 3]);
    scheduler.increment_forward(4);
    assert_eq!([0, 1, 1, 7].map(|uid| scheduler.cancel(uid)), [true, true, false, false]);
    let whole = alone(model, &request);
    let expected = [(whole.0[..4].to_vec(), Finish::Cancelled), (vec![], Finish::Cancelled), whole];
    assert_eq!(drain(&mut scheduler), expected);
}

#[test]
fn the_policies_split_as_documented() {
    let uids = |policy, pass_cost| {
        let requests = [10, 3, 9, 2].map(|length| endless(vec![1; length], 5));
        let mut scheduler =
            start(Toy { pass_cost, ..Toy::default() }, Config::new().policy(policy), &requests);
        scheduler.init_forward();
        scheduler.batches().iter().map(SeqBatcher::uids).collect::<Vec<_>>()
    };
    assert_eq!(uids(Policy::LengthGroups, 13), [[0, 2], [1, 3]]);
    assert_eq!(uids(Policy::LengthGroups, 14).len(), 1);
    assert_eq!(uids(Policy::Threshold(0.2), 99), [[0, 2], [1, 3]]);
    assert_eq!(uids(Policy::Threshold(1.0), 0).len(), 1);
}

#[test]
fn rolling_refills_a_place_that_static_batching_leaves_empty() {
    for (rolling, running) in [(true, 2), (false, 1)] {
        let requests = [9, 2, 9].map(|new_tokens| endless([1], new_tokens));
        let mut scheduler = start(Toy::default(), Config::new().max_batch(2).rolling(rolling), &requests);
        scheduler.increment_forward(3);
        assert_eq!(scheduler.running(), running);
    }
}

#[test]
fn a_step_copies_no_past_column() {
    let requests = [endless([1; 12], 9), endless([2; 10], 9).search(Contrastive::new(5, 0.6))];
    let mut scheduler = start(Toy { pass_cost: 99, ..Toy::default() }, Config::new(), &requests);
    scheduler.init_forward();
    COPIED.set(0);
    scheduler.increment_forward(1);
    // Only the new column of the two rows that were kept, in each of three layers.
    assert_eq!(COPIED.get(), 2 * 3);
}
