//! Whole-system tests.

mod browser;
mod cluster;
mod etcd;
mod lab;
mod lan;
mod library;
mod map;
mod misbehaviour;
mod nat;
mod needs;
mod operator;
mod python;
mod refusals;
mod released;
mod report;
mod research;
mod scrape;
mod stdio;
mod studies;
mod support;
mod views;
