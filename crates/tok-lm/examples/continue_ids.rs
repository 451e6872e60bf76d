//! Continues a list of ids with each search, all in one batch: `continue_ids MODEL_FOLDER ID...`

use tok_batch::generate::{Beam, Config, Contrastive, Request, Sampling, Search, SeqBatchScheduler};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let model = tok_lm::Model::load(arguments.next().ok_or("usage: continue_ids MODEL_FOLDER ID...")?)?;
    let prompt: Vec<u32> = arguments.map(|id| id.parse()).collect::<Result<_, _>>()?;

    let searches = [
        ("greedy", Search::Greedy),
        ("beam", Beam::new(3).into()),
        ("contrastive", Contrastive::new(4, 0.6).into()),
        ("sample", Sampling::new(7).top_p(0.9).into()),
    ];
    let mut scheduler = SeqBatchScheduler::new(model, Config::new())?;
    for (uid, (_, search)) in (0..).zip(searches) {
        scheduler.add_request(uid, Request::new(&prompt[..]).search(search).max_new_tokens(20))?;
    }
    scheduler.increment_forward(usize::MAX);
    for output in scheduler.collect_results() {
        println!("{}: {:?} ({:?})", searches[output.uid as usize].0, output.ids, output.finish);
    }
    Ok(())
}
