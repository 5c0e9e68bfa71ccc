//! Whole-system tests.

#[allow(dead_code)]
mod browser;
mod library;
mod misbehaviour;
#[allow(dead_code)]
mod needs;
mod refusals;
mod stdio;
#[allow(dead_code, unused_imports)]
mod support;
mod views;
