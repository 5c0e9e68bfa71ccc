//! The peer's errors as `NeighbourcastError`s, each with a code.

use neighbourcast_node::{InputError, ObjectError, SendError};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../src/error.js")]
extern "C" {
    #[wasm_bindgen(js_name = NeighbourcastError)]
    pub type Error;
    #[wasm_bindgen(constructor, js_class = NeighbourcastError)]
    pub fn new(code: &str, message: &str) -> Error;
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn input(message: &str) -> Self {
        Self::new("input", message)
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::input(&error.to_string())
    }
}

impl From<SendError> for Error {
    fn from(error: SendError) -> Self {
        let code = match error {
            SendError::UnknownPeer(_) => "unknown_peer",
            SendError::Full => "full",
            SendError::Left => "left",
            _ => "input",
        };
        Self::new(code, &error.to_string())
    }
}

impl From<ObjectError> for Error {
    fn from(error: ObjectError) -> Self {
        let code = match error {
            ObjectError::NotOwner(_) => "not_owner",
            ObjectError::Unknown(_) => "unknown_object",
            ObjectError::Refused(refusal) => refusal.as_str(),
            ObjectError::Full => "full",
            ObjectError::Left => "left",
            _ => "input",
        };
        Self::new(code, &error.to_string())
    }
}
