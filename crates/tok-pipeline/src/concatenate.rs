//! Joins lists on all of rayon's threads. Most of a copy into fresh memory is the system's work on its pages, and one
//! thread can't keep up with many that encode.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use rayon::prelude::*;

/// Appends the list of each of `owners` to `out`, in order.
pub(crate) fn concatenate<O, T: Copy + Send + Sync>(
    owners: &[O],
    list_of: impl Fn(&O) -> &Vec<T>,
    out: &mut Vec<T>,
) {
    let lists: Vec<&[T]> = owners.iter().map(|owner| &list_of(owner)[..]).collect();
    let added = lists.iter().map(|list| list.len()).sum();
    out.reserve(added);
    let mut room = out.spare_capacity_mut();
    let mut copies: Vec<(&[T], &mut [MaybeUninit<T>])> = Vec::with_capacity(lists.len());
    for list in lists {
        let (own, rest) = room.split_at_mut(list.len());
        copies.push((list, own));
        room = rest;
    }
    let copy = |(list, room): (&[T], &mut [MaybeUninit<T>])| {
        room.iter_mut().zip(list).for_each(|(place, &item)| _ = place.write(item));
    };
    // A call that has only one share stays on its own thread.
    if copies.len() < 2 {
        copies.into_iter().for_each(copy)
    } else {
        copies.into_par_iter().for_each(copy)
    }
    // SAFETY: the first `added` spare items were divided among the lists, and each was written above.
    unsafe { out.set_len(out.len() + added) };
}
