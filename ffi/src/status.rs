//! Errors, and the guard that keeps panics on this side.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};

use neighbourcast_node::{InputError, JoinError, ObjectError, ObjectRefusal, SendError};

/// How a call ended. Anything but `NC_STATUS_OK` is a failure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NcStatus {
    /// It worked.
    Ok = 0,
    /// A pointer is null, text is not UTF-8, or a number or a setting is out of range.
    Invalid = 1,
    /// Text or data is too long, or there are too many subscriptions or objects. See `nc_limits`.
    OverLimit = 2,
    /// No peer with that id is known.
    UnknownPeer = 3,
    /// Too many messages or requests are waiting. Try again later.
    Full = 4,
    /// The node has left.
    Left = 5,
    /// No tracker could be found or reached.
    Unreachable = 6,
    /// The tracker has another secret.
    WrongSecret = 7,
    /// The tracker does not hold the pinned key.
    WrongKey = 8,
    /// The tracker speaks another protocol version.
    Version = 9,
    /// The tracker is full, or cannot be joined for another reason.
    Refused = 10,
    /// A file, a port or a thread could not be had.
    System = 11,
    /// A bug in the library. Free the objects that the call was given.
    Internal = 12,
    /// Only an object's owner may do this.
    NotOwner = 13,
    /// No object with that id is known nearby.
    UnknownObject = 14,
    /// This player has no right to do this.
    Denied = 15,
}

pub(crate) struct Failure(pub NcStatus, pub String);

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self(NcStatus::Invalid, message.into())
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        let over = matches!(error, InputError::TooLarge { .. } | InputError::TooMany { .. });
        Self(if over { NcStatus::OverLimit } else { NcStatus::Invalid }, error.to_string())
    }
}

impl From<SendError> for Failure {
    fn from(error: SendError) -> Self {
        let status = match error {
            SendError::Input(error) => return error.into(),
            SendError::UnknownPeer(_) => NcStatus::UnknownPeer,
            SendError::Full => NcStatus::Full,
            SendError::Left => NcStatus::Left,
            _ => NcStatus::Invalid,
        };
        Self(status, error.to_string())
    }
}

impl From<ObjectError> for Failure {
    fn from(error: ObjectError) -> Self {
        let status = match error {
            ObjectError::Input(error) => return error.into(),
            ObjectError::NotOwner(_) => NcStatus::NotOwner,
            ObjectError::Unknown(_) => NcStatus::UnknownObject,
            ObjectError::Refused(ObjectRefusal::Denied) => NcStatus::Denied,
            ObjectError::Refused(ObjectRefusal::TooFar) => NcStatus::Invalid,
            ObjectError::Refused(_) => NcStatus::OverLimit,
            ObjectError::Full => NcStatus::Full,
            ObjectError::Left => NcStatus::Left,
            _ => NcStatus::Invalid,
        };
        Self(status, error.to_string())
    }
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        use JoinError::*;
        let status = match error {
            Config(_) => NcStatus::Invalid,
            File(_) | PortInUse(_) | System(_) => NcStatus::System,
            Resolve { .. } | NotDiscovered | Unreachable { .. } => NcStatus::Unreachable,
            WrongSecret { .. } => NcStatus::WrongSecret,
            WrongKey { .. } => NcStatus::WrongKey,
            Version { .. } => NcStatus::Version,
            Stopped => NcStatus::Left,
            _ => NcStatus::Refused,
        };
        Self(status, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> NcStatus {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return NcStatus::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
            Failure(NcStatus::Internal, format!("internal error: {text}"))
        }
    };
    let message = CString::new(message.replace('\0', "\u{fffd}")).unwrap_or_default();
    // This fails only while the thread is ending, when nobody is left to ask.
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

/// The body of every `nc_*_free`.
pub(crate) fn release<T>(object: Option<Box<T>>) {
    guard(|| {
        drop(object);
        Ok(())
    });
}

/// Why this thread's last failed call failed; empty if none has. Valid until its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn nc_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("broken\0")), NcStatus::Internal);
        let message = unsafe { std::ffi::CStr::from_ptr(nc_last_error()) };
        assert_eq!(message.to_str(), Ok("internal error: broken\u{fffd}"));
    }
}
