//! Deciding which requests share a forward pass.

/// How the running requests are divided into batches. It changes speed, never outputs.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Policy {
    /// Whenever a request comes or goes, splits all rows anew into the groups that cost least, at the model's
    /// [`pass_cost`](super::LmInfo::pass_cost).
    #[default]
    LengthGroups,
    /// A new request joins the first batch that it leaves with at most this share of padding (0 to 1),
    /// or else starts its own. At 1 there is always a single batch. It ignores what a pass costs, so it suits only a
    /// model for which that is little beside the padding.
    Threshold(f64),
}

/// A row's uid and length.
pub(super) type Member = (u64, usize);

impl Policy {
    /// The batches that the rows of `running` batches and the `new` rows should form.
    pub(super) fn assign(
        self,
        mut running: Vec<Vec<Member>>,
        new: &[Member],
        pass_cost: usize,
    ) -> Vec<Vec<Member>> {
        match self {
            Self::LengthGroups => {
                let rows = [&running.concat(), new].concat();
                let lengths: Vec<usize> = rows.iter().map(|&(_, length)| length).collect();
                let members = |group: Vec<usize>| group.into_iter().map(|row| rows[row]).collect();
                length_groups(&lengths, pass_cost).into_iter().map(members).collect()
            }
            Self::Threshold(limit) => {
                for request in new.chunk_by(|a, b| a.0 == b.0) {
                    let suits = |batch: &[Member]| padding_share(&[batch, request].concat()) <= limit;
                    match running.iter_mut().find(|batch| suits(batch)) {
                        Some(batch) => batch.extend(request),
                        None => running.push(request.to_vec()),
                    }
                }
                running
            }
        }
    }
}

fn padding_share(rows: &[Member]) -> f64 {
    let lengths = rows.iter().map(|&(_, length)| length);
    let cells = rows.len() * lengths.clone().max().unwrap_or(0);
    (cells - lengths.sum::<usize>()) as f64 / cells as f64
}

/// Splits rows into the groups that cost least, counting 1 for each padded cell and `pass_cost` for
/// each group. Returns each group's indices into `lengths`, longest first. Equally long rows stay together.
///
/// Rows of 10, 9, 3 and 2 tokens waste 16 cells together, and 2 as two groups. So a split pays if a pass costs less
/// than 14.
fn length_groups(lengths: &[usize], pass_cost: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    order.sort_by_key(|&row| std::cmp::Reverse(lengths[row]));

    // best[start] covers order[start..]: its cost, its number of groups, and where the first one ends.
    let mut best = vec![(0u128, 0usize, 0usize); order.len() + 1];
    for start in (0..order.len()).rev() {
        let mut cost = pass_cost as u128;
        best[start].0 = u128::MAX;
        for end in start + 1..=order.len() {
            cost += (lengths[order[start]] - lengths[order[end - 1]]) as u128;
            best[start] = best[start].min((cost + best[end].0, best[end].1 + 1, end));
        }
    }

    let (mut groups, mut start) = (Vec::new(), 0);
    while start < order.len() {
        groups.push(order[start..best[start].2].to_vec());
        start = best[start].2;
    }
    groups
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::length_groups;

    #[test]
    fn a_split_must_save_more_than_a_pass_costs() {
        assert_eq!(length_groups(&[10, 9, 3, 2], 13), [[0, 1], [2, 3]]);
        assert_eq!(length_groups(&[10, 9, 3, 2], 14), [[0, 1, 2, 3]]);
    }

    proptest! {
        #[test]
        fn length_groups_cost_no_more_than_any_partition(rows in vec((1..30usize, 0..3usize), 0..9), pass_cost in 0..30usize) {
            let lengths: Vec<usize> = rows.iter().map(|row| row.0).collect();
            let cost = |groups: &[Vec<usize>]| -> usize {
                let cells = |group: &Vec<usize>| group.iter().map(|&row| lengths[row] * group.len() + pass_cost).max();
                groups.iter().filter_map(cells).sum()
            };
            let other: Vec<Vec<_>> = (0..3).map(|group| (0..rows.len()).filter(|&row| rows[row].1 == group).collect()).collect();
            let groups = length_groups(&lengths, pass_cost);
            prop_assert!(cost(&groups) <= cost(&other));
            let mut all = groups.concat();
            all.sort();
            prop_assert!(all.into_iter().eq(0..rows.len()));
        }
    }
}
