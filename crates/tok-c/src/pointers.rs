//! From C's pointers to references, checking what can be checked.

use std::ffi::{CStr, c_char};

use crate::status::{Fault, Status};

pub fn bad(message: impl ToString) -> Fault {
    (Status::TokBadArgument, message.to_string())
}

pub unsafe fn shared<'a, T>(pointer: *const T, name: &str) -> Result<&'a T, Fault> {
    // SAFETY: unless it is null, the caller's pointer is to a live value that nothing changes meanwhile.
    unsafe { pointer.as_ref() }.ok_or_else(|| bad(format!("{name} is NULL")))
}

pub unsafe fn own<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T, Fault> {
    // SAFETY: unless it is null, the caller's pointer is to a live value that nothing else uses meanwhile.
    unsafe { pointer.as_mut() }.ok_or_else(|| bad(format!("{name} is NULL")))
}

/// Writes to a place that need not be initialized.
pub unsafe fn put<T>(place: *mut T, name: &str, value: T) -> Result<(), Fault> {
    // SAFETY: as for `own`, and any bytes are a `MaybeUninit`.
    unsafe { own(place.cast::<std::mem::MaybeUninit<T>>(), name) }?.write(value);
    Ok(())
}

pub unsafe fn slice<'a, T>(start: *const T, len: usize, name: &str) -> Result<&'a [T], Fault> {
    match len {
        0 => Ok(&[]),
        _ if start.is_null() => Err(bad(format!("{name} is NULL"))),
        _ if len > isize::MAX as usize / size_of::<T>() => Err(bad(format!("the length of {name} is {len}"))),
        // SAFETY: the caller's array has that many values, which nothing changes meanwhile.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, len) }),
    }
}

pub unsafe fn text<'a>(start: *const c_char, len: usize, name: &str) -> Result<&'a str, Fault> {
    // SAFETY: as for `slice`.
    let bytes = unsafe { slice(start.cast::<u8>(), len, name) }?;
    simdutf8::compat::from_utf8(bytes)
        .map_err(|error| bad(format!("{name} is not UTF-8 at byte {}", error.valid_up_to())))
}

/// `count` texts, each with its length.
pub unsafe fn texts<'a>(
    starts: *const *const c_char,
    lens: *const usize,
    count: usize,
) -> Result<Vec<&'a str>, Fault> {
    // SAFETY: as for `slice`, of both arrays and of each text.
    unsafe {
        let (starts, lens) = (slice(starts, count, "texts")?, slice(lens, count, "lens")?);
        let mut texts = Vec::with_capacity(count);
        for (at, (&start, &len)) in starts.iter().zip(lens).enumerate() {
            texts
                .push(text(start, len, "it").map_err(|(status, why)| (status, format!("text {at}: {why}")))?);
        }
        Ok(texts)
    }
}

/// A string that ends with NUL, or none for a null pointer.
pub unsafe fn string<'a>(start: *const c_char, name: &str) -> Result<Option<&'a str>, Fault> {
    // SAFETY: the caller's string has its NUL, and the text before that.
    (!start.is_null()).then(|| unsafe { text(start, CStr::from_ptr(start).count_bytes(), name) }).transpose()
}

/// Gives the caller what `make` makes, or else a null pointer.
pub unsafe fn create<T>(place: *mut *mut T, make: impl FnOnce() -> Result<T, Fault>) -> Result<(), Fault> {
    // SAFETY: as for `put`.
    unsafe {
        put(place, "out", std::ptr::null_mut())?;
        put(place, "out", Box::into_raw(Box::new(make()?)))
    }
}

pub unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: it came from `Box::into_raw`, and the caller frees it once.
        drop(unsafe { Box::from_raw(pointer) });
    }
}

/// Gives the caller an array: its start, and its length unless `len` is null.
pub unsafe fn lend<T>(values: Option<&[T]>, len: *mut usize) -> *const T {
    if !len.is_null() {
        // SAFETY: as for `put`.
        unsafe { len.write(values.map_or(0, <[T]>::len)) };
    }
    values.map_or(std::ptr::null(), <[T]>::as_ptr)
}

/// Refuses the flags that a function has no use for.
pub fn only(flags: u32, known: u32) -> Result<impl Fn(u32) -> bool, Fault> {
    match flags & !known {
        0 => Ok(move |flag| flags & flag != 0),
        others => Err(bad(format!("the flags {others:#x} are not this function's"))),
    }
}
