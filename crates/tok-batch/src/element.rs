//! The integer types that a rectangle can be made of, and checked allocation of one.

use crate::Error;

/// `i64`, `i32` or `u32`: whichever the inference runtime takes.
pub trait Element: sealed::Sealed + Copy + Default + Send + Sync + 'static {}

mod sealed {
    pub trait Sealed {
        const NAME: &'static str;
        const MAX: u32;
        /// Only for values that passed `check`.
        fn cast(value: u32) -> Self;
    }
}

macro_rules! element {
    ($($type:ident up to $max:expr),*) => {$(
        impl Element for $type {}
        impl sealed::Sealed for $type {
            const NAME: &'static str = stringify!($type);
            const MAX: u32 = $max;
            #[inline]
            fn cast(value: u32) -> Self {
                value as $type
            }
        }
    )*};
}
element!(i64 up to u32::MAX, i32 up to i32::MAX as u32, u32 up to u32::MAX);

/// Refuses values that `T` can't hold. Free for the types that hold every `u32`.
#[inline]
pub(crate) fn check<T: Element>(values: &[u32]) -> Result<(), Error> {
    if T::MAX < u32::MAX
        && let Some(&value) = values.iter().max().filter(|&&value| value > T::MAX)
    {
        return Err(Error::TooLarge(format!("the value {value} doesn't fit in {}: use i64", T::NAME)));
    }
    Ok(())
}

/// Makes room in `buffer` for `rows × width` cells, leaving its contents alone.
pub(crate) fn reserve<T: Element>(buffer: &mut Vec<T>, rows: usize, width: usize) -> Result<(), Error> {
    // Positions count up to the width, so it has to fit the element too.
    let cells = rows.checked_mul(width).filter(|_| width <= T::MAX as usize);
    cells
        .and_then(|cells| buffer.try_reserve(cells.saturating_sub(buffer.len())).ok())
        .ok_or_else(|| Error::too_many_cells(rows, width))
}

/// Converts a checked value.
#[inline]
pub(crate) fn cast<T: Element>(value: u32) -> T {
    T::cast(value)
}
