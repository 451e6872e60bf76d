//! Runs a bimachine as two passes over one buffer, with one table lookup for each byte and no branch on the text.
//!
//! The buffer starts as the text, with a code for the class of each character beyond ASCII. The backward pass turns
//! each byte into a symbol, which is its class and what the right automaton knows there. The forward pass turns each
//! symbol into a label.

use super::bimachine::Bimachine;
use super::dfa::Numbering;
use crate::error::Obstacle;

/// How many stretches are stepped together. Each lookup waits for the one before it in its own stretch only.
pub(super) const LANES: usize = 5;

/// The code of class 0. The others follow.
pub(super) const FIRST_CLASS: u8 = 0x80;
/// The code for the bytes of a character before its last. No state changes on it, so they all get one label.
pub(super) const PADDING: u8 = 0xFF;

/// By state in the high byte and input in the low one: the next state in the high byte and the output in the low one.
type Table = Box<[u16; 1 << 16]>;

pub(super) struct Passes {
    backward: Table,
    forward: Table,
}

fn table() -> Table {
    // Zeroed memory comes untouched from the system, so only the rows that are filled cost anything.
    vec![0; 1 << 16].try_into().unwrap_or_else(|_| unreachable!("the lengths are equal"))
}

impl Passes {
    /// `ascii` has the class of each ASCII character.
    pub(super) fn new(machine: &Bimachine, ascii: &[usize]) -> Result<Self, Obstacle> {
        let Bimachine { left, right, .. } = machine;
        if left.len().max(right.len()) > 256 {
            return Err(Obstacle::TooLarge);
        }
        let mut numbering = Numbering::new();
        let column = |r| (0..left.len()).map(|l| machine.label(l, r) as u8).collect::<Vec<_>>();
        let columns: Vec<u16> = (0..right.len()).map(|r| numbering.of(column(r))).collect();

        let (mut backward, mut forward, mut symbols) = (table(), table(), Numbering::new());
        for (after, row) in backward.chunks_mut(256).enumerate().take(right.len()) {
            for class in (0..right.classes).map(Some).chain([None]) {
                let r = class.map_or(after, |class| right.next(after, class));
                let known = symbols.len();
                let symbol = u8::try_from(symbols.of((class, columns[r]))).map_err(|_| Obstacle::TooLarge)?;
                let code = class.map_or(PADDING.into(), |class| usize::from(FIRST_CLASS) + class);
                row[code] = (r as u16) << 8 | u16::from(symbol);
                for l in 0..if symbols.len() > known { left.len() } else { 0 } {
                    let next = class.map_or(l, |class| left.next(l, class));
                    forward[l << 8 | usize::from(symbol)] = (next as u16) << 8 | machine.label(l, r) as u16;
                }
            }
            for (byte, class) in ascii.iter().enumerate() {
                row[byte] = row[usize::from(FIRST_CLASS) + class];
            }
        }
        Ok(Self { backward, forward })
    }

    /// Turns the codes of a text into its labels.
    #[inline]
    pub(super) fn label(&self, codes: &mut [u8]) {
        run(&self.backward, 0, codes.iter_mut().rev());
        run(&self.forward, 0, codes.iter_mut());
    }

    /// The same for several texts.
    #[inline(never)]
    pub(super) fn label_together(&self, mut lanes: [&mut [u8]; LANES]) {
        let common = lanes.iter().map(|lane| lane.len()).min().unwrap_or(0);
        let ends = lanes.each_mut().map(|lane| {
            let start = lane.len() - common;
            &mut lane[start..]
        });
        let states = run_together::<true>(&self.backward, ends, common);
        for (lane, state) in lanes.iter_mut().zip(states) {
            run(&self.backward, state, lane.iter_mut().rev().skip(common));
        }
        let states = run_together::<false>(&self.forward, lanes.each_mut().map(|lane| &mut **lane), common);
        for (lane, state) in lanes.iter_mut().zip(states) {
            run(&self.forward, state, lane[common..].iter_mut());
        }
    }
}

#[inline(always)]
fn step(table: &[u16; 1 << 16], state: &mut usize, byte: &mut u8) {
    *state = table[*state & 0xFF00 | usize::from(*byte)].into();
    *byte = *state as u8;
}

#[inline(always)]
fn run<'a>(table: &[u16; 1 << 16], mut state: usize, bytes: impl Iterator<Item = &'a mut u8>) {
    bytes.for_each(|byte| step(table, &mut state, byte));
}

/// Steps through the first `len` bytes of each lane. It is a function of its own so that it has all the registers.
#[inline(never)]
fn run_together<const BACKWARD: bool>(
    table: &[u16; 1 << 16],
    lanes: [&mut [u8]; LANES],
    len: usize,
) -> [usize; LANES] {
    let [a, b, c, d, e] = lanes.map(|lane| lane[..len].iter_mut());
    let mut states = [0; LANES];
    let abreast = a.zip(b).zip(c).zip(d).zip(e).map(|((((a, b), c), d), e)| [a, b, c, d, e]);
    let step_all = |bytes: [&mut u8; LANES]| {
        for (byte, state) in bytes.into_iter().zip(&mut states) {
            step(table, state, byte);
        }
    };
    if BACKWARD {
        abreast.rev().for_each(step_all)
    } else {
        abreast.for_each(step_all)
    }
    states
}
