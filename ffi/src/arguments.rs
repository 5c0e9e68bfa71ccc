//! Checks on what C hands in, and the handing out of results.

use std::{
    ffi::{CStr, c_char, c_void},
    mem::MaybeUninit,
    ptr::null_mut,
    time::Duration,
};

use crate::status::Failure;

pub(crate) fn given<T>(pointer: Option<T>, what: &str) -> Result<T, Failure> {
    pointer.ok_or_else(|| Failure::invalid(format!("`{what}` is null")))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str, Failure> {
    let text = given((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), what)?;
    text.to_str().map_err(|_| Failure::invalid(format!("`{what}` is not UTF-8")))
}

pub(crate) unsafe fn slice<'a, T>(
    pointer: *const T,
    length: usize,
    what: &str,
) -> Result<&'a [T], Failure> {
    if length == 0 {
        return Ok(&[]);
    }
    given((!pointer.is_null()).then_some(()), what)?;
    // A negative length that C turned into a size ends up here.
    if length > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::invalid(format!("the length of `{what}` is impossible")));
    }
    Ok(unsafe { std::slice::from_raw_parts(pointer, length) })
}

pub(crate) unsafe fn bytes<'a>(data: *const c_void, length: usize) -> Result<&'a [u8], Failure> {
    unsafe { slice(data.cast(), length, "data") }
}

pub(crate) fn seconds(seconds: f64, what: &str) -> Result<Duration, Failure> {
    // A century is for ever, and can still be added to any clock.
    let valid = (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(3.2e9)));
    valid.ok_or_else(|| Failure::invalid(format!("`{what}` must be 0 seconds or more")))
}

pub(crate) fn write<T>(out: Option<&mut MaybeUninit<T>>, value: T) -> Result<(), Failure> {
    given(out, "out")?.write(value);
    Ok(())
}

/// Sets `out` to null, and then to the object if one is made.
pub(crate) fn hand_out<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Result<T, Failure>,
) -> Result<(), Failure> {
    let out = given(out, "out")?.write(null_mut());
    *out = Box::into_raw(Box::new(make()?));
    Ok(())
}

/// Copies `text` and a closing zero into a buffer of `size` bytes.
pub(crate) unsafe fn write_text(text: &str, out: *mut c_char, size: usize) -> Result<(), Failure> {
    given((!out.is_null()).then_some(()), "out")?;
    if size <= text.len() {
        return Err(Failure::invalid(format!("`out` must hold {} bytes", text.len() + 1)));
    }
    unsafe {
        out.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        out.add(text.len()).write(0);
    }
    Ok(())
}
