//! Whole-system tests.

#[allow(dead_code)]
mod browser;
#[allow(dead_code)]
mod needs;
#[allow(dead_code, unused_imports)]
mod support;
mod library;
mod misbehaviour;
mod refusals;
mod stdio;
mod views;
