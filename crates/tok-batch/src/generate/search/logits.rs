//! Arithmetic on one row of logits.

/// Whether a row defines probabilities. −∞ bans a token; NaN, +∞ or banning all tokens is a fault.
pub fn usable(logits: &[f32]) -> bool {
    // A fold rather than `all`, so that it vectorizes.
    let below_infinity = logits.iter().fold(true, |all, &logit| all & (logit < f32::INFINITY));
    below_infinity && logits.iter().any(|logit| logit.is_finite())
}

/// The `k` likeliest tokens that aren't banned, with their logits: best first, the lower id on a tie.
pub fn top(logits: &[f32], k: usize) -> Vec<(u32, f32)> {
    let keep_best = |best: &mut Vec<(u32, f32)>| {
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        best.truncate(k);
    };
    let (mut best, mut floor) = (Vec::new(), f32::NEG_INFINITY);
    for (id, &logit) in logits.iter().enumerate() {
        if logit > floor {
            // Adding 0 turns −0 into 0, which `total_cmp` would otherwise tell apart.
            best.push((id as u32, logit + 0.0));
            if best.len() / 2 >= k {
                keep_best(&mut best);
                floor = best[k - 1].1;
            }
        }
    }
    keep_best(&mut best);
    best
}

/// [`top`], with log-probabilities in place of logits.
pub fn top_log_probabilities(logits: &[f32], k: usize) -> Vec<(u32, f32)> {
    let best = top(logits, k);
    let max = best.first().map_or(0.0, |&(_, logit)| logit);
    let log_sum = log_sum(logits, max);
    best.into_iter().map(|(id, logit)| (id, logit - max - log_sum)).collect()
}

/// Turns logits into log-probabilities.
pub fn normalize(logits: &mut [f32]) {
    let max = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let log_sum = log_sum(logits, max);
    logits.iter_mut().for_each(|logit| *logit = *logit - max - log_sum);
}

fn log_sum(logits: &[f32], max: f32) -> f32 {
    logits.iter().map(|&logit| f64::from((logit - max).exp())).sum::<f64>().ln() as f32
}
