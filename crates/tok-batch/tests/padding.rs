//! Padding, planning and packing: the edge cases, and the properties that hold for any rows.

use proptest::collection::vec;
use proptest::prelude::*;
use tok_batch::{Batch, Error, Packed, Packing, Padding, Planner, Side, Width, pack, pad, pad_into};

#[test]
fn a_window_without_tokens_has_one_masked_column() {
    let rows = [vec![], vec![], vec![1, 2]];
    let empty_rows: Batch<i32> = pad(&rows, 0, 2, None, &Padding::new(9)).unwrap();
    assert_eq!(empty_rows.shape(), [2, 1]);
    assert_eq!((empty_rows.input_ids, empty_rows.attention_mask), (vec![9, 9], vec![0, 0]));
    assert_eq!(pad::<u32>(&rows, 3, 0, None, &Padding::new(9)).unwrap().shape(), [0, 1]);
}

#[test]
fn bad_windows_are_typed_errors_that_leave_the_buffers_alone() {
    let rows = [vec![1], vec![2, u32::MAX]];
    let before: Batch<i32> = pad(&rows, 0, 1, None, &Padding::new(0)).unwrap();
    let error = |start, count, order: Option<&[usize]>, width| {
        let mut batch = before.clone();
        let error = pad_into(&rows, start, count, order, &Padding::new(0).width(width), &mut batch);
        assert_eq!(batch, before);
        error.unwrap_err()
    };
    let (longest, max) = (Width::Longest, usize::MAX);
    let mismatch = |message: &str| Error::Mismatch(message.into());
    assert_eq!(error(1, 2, None, longest), mismatch("a window of 2 rows from row 1 ends past the 2 rows"));
    assert_eq!(
        error(max, 2, None, longest),
        mismatch(&format!("a window of 2 rows from row {max} ends past the 2 rows"))
    );
    assert_eq!(
        error(0, 2, Some(&[0]), longest),
        mismatch("a window of 2 rows from entry 0 ends past the 1 entries of the order")
    );
    assert_eq!(
        error(0, 2, Some(&[0, 2]), longest),
        mismatch("entry 1 of the order is 2, but there are only 2 rows")
    );
    assert_eq!(
        error(0, 2, Some(&[0, 0]), Width::Fixed(max)),
        Error::TooLarge(format!("2 rows of width {max} are more cells than one buffer can hold"))
    );
    assert_eq!(
        error(1, 1, None, longest),
        Error::TooLarge("the value 4294967295 doesn't fit in i32: use i64".into())
    );
    assert!(matches!(error(0, 1, None, Width::MultipleOf(0)), Error::InvalidOption(_)));
    assert_eq!(
        pad::<i64>(&rows, 0, 2, None, &Padding::new(0).width(Width::Fixed(1))),
        Err(Error::RowTooLong {
            row: 1,
            reason: "has 2 tokens, more than the fixed width of 1: truncate it first".into()
        })
    );
}

#[test]
fn the_padding_share_counts_every_window() {
    let rows = [10, 2, 9, 3].map(|length| vec![7; length]);
    let share = |planner: Planner| planner.plan(&rows).unwrap().padding_share();
    assert_eq!(share(Planner::new()), 1.0 - 24.0 / 40.0);
    assert_eq!(share(Planner::new().batch_size(2)), 1.0 - 24.0 / 38.0);
    assert_eq!(share(Planner::new().batch_size(2).group_by_length(true)), 1.0 - 24.0 / 26.0);
}

#[test]
fn a_row_over_the_budget_is_named_and_a_stream_goes_on_without_it() {
    let rows = [vec![1], vec![2; 5], vec![3]];
    let planner = Planner::new().max_tokens(4);
    let reason = "alone takes 5 cells, over the budget of 4: truncate it or raise the budget".into();
    let error = Error::RowTooLong { row: 1, reason };
    assert_eq!(planner.plan(&rows), Err(error.clone()));
    let windows: Vec<_> = planner.stream(rows, 8).unwrap().collect();
    assert_eq!(windows, [Err(error), Ok(vec![(0, vec![1]), (2, vec![3])])]);
}

fn any_rows() -> impl Strategy<Value = Vec<Vec<u32>>> {
    vec(vec(0..5u32, 0..=12), 0..40)
}

proptest! {
    #[test]
    fn planned_windows_hold_each_row_once_within_the_budgets(
        rows in any_rows(), batch_size in 1..9usize, budget in 16..60usize, step in 1..5usize,
        group: bool, left: bool,
    ) {
        let width = Width::MultipleOf(step);
        let planner = Planner::new().batch_size(batch_size).max_tokens(budget).group_by_length(group);
        let plan = planner.width(width).plan(&rows).unwrap();
        // The pad id also occurs as a token, so only the mask can tell them apart.
        let side = if left { Side::Left } else { Side::Right };
        let padding = Padding::new(0).side(side).width(width).position_ids(true);
        let (mut batch, mut unpadded) = (Batch::<u32>::default(), Vec::new());
        for window in plan.windows() {
            pad_into(&rows, window.start, window.len(), Some(plan.order()), &padding, &mut batch).unwrap();
            prop_assert!(batch.rows <= batch_size && batch.input_ids.len() <= budget);
            let longest = *batch.lengths.iter().max().unwrap();
            prop_assert_eq!(batch.width, longest.max(1).next_multiple_of(step));
            for (row, &length) in batch.lengths.iter().enumerate() {
                let cells = row * batch.width..(row + 1) * batch.width;
                let start = if left { cells.end - length } else { cells.start };
                let on: Vec<usize> = cells.filter(|&cell| batch.attention_mask[cell] == 1).collect();
                prop_assert!(on.iter().copied().eq(start..start + length));
                prop_assert!(on.iter().map(|&cell| batch.position_ids[cell]).eq(0..length as u32));
                unpadded.push(on.iter().map(|&cell| batch.input_ids[cell]).collect::<Vec<_>>());
            }
        }
        prop_assert!(plan.inverse().iter().map(|&place| &unpadded[place]).eq(&rows));
        prop_assert_eq!(&plan.restore(unpadded).unwrap(), &rows);
        let rank = |&row: &usize| (if group { rows[row].len() } else { 0 }, row);
        prop_assert!(plan.order().is_sorted_by_key(rank));
    }

    #[test]
    fn a_stream_yields_each_row_once_within_its_look_ahead(
        rows in any_rows(), look_ahead in 1..20usize, group: bool,
    ) {
        let planner = Planner::new().batch_size(4).max_tokens(30).group_by_length(group);
        let read = std::cell::Cell::new(0);
        let counted = rows.iter().inspect(|_| read.set(read.get() + 1));
        let (mut seen, mut sizes) = (Vec::new(), Vec::new());
        for window in planner.stream(counted, look_ahead).unwrap() {
            let window = window.unwrap();
            let width = window.iter().map(|(_, row)| row.len()).max().unwrap();
            prop_assert!(window.len() <= 4 && window.len() * width <= 30);
            prop_assert!(window.iter().all(|(index, _)| read.get() - index <= look_ahead));
            sizes.push(window.len());
            seen.extend(window);
        }
        seen.sort();
        prop_assert!(seen.into_iter().eq(rows.iter().enumerate()));
        if !group && look_ahead >= 4 {
            prop_assert!(planner.plan(&rows).unwrap().windows().iter().map(|window| window.len()).eq(sizes));
        }
    }

    #[test]
    fn unpacking_returns_the_rows(rows in any_rows(), width in 12..30usize, keep_order: bool) {
        let packed: Packed<u32> = pack(&rows, &Packing::new(width, 9).keep_order(keep_order)).unwrap();
        let mut starts = Vec::new();
        for (ids, placement) in rows.iter().zip(&packed.placements) {
            prop_assert_eq!(placement.is_none(), ids.is_empty());
            let Some(placement) = placement else { continue };
            let start = placement.row * width + placement.column;
            let cells = start..start + ids.len();
            prop_assert_eq!(&packed.input_ids[cells.clone()], &ids[..]);
            prop_assert!(packed.position_ids[cells.clone()].iter().copied().eq(0..ids.len() as u32));
            let row = placement.row * width..(placement.row + 1) * width;
            prop_assert!(row.filter(|&cell| packed.segment_ids[cell] == packed.segment_ids[start]).eq(cells));
            starts.push(start);
        }
        let tokens: usize = rows.iter().map(Vec::len).sum();
        prop_assert_eq!(packed.segment_ids.iter().filter(|&&segment| segment > 0).count(), tokens);
        prop_assert_eq!(packed.input_ids.len(), packed.rows * width);
        prop_assert!(packed.rows <= 2 * tokens / width + 1);
        prop_assert!(!keep_order || starts.is_sorted());
    }
}
