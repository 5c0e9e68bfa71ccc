//! Whole-system tests.

#[allow(dead_code)]
mod browser;
mod cluster;
mod etcd;
mod lab;
mod lan;
mod library;
mod map;
mod misbehaviour;
mod nat;
#[allow(dead_code)]
mod needs;
mod operator;
mod python;
mod refusals;
mod report;
mod research;
mod scrape;
mod stdio;
mod support;
mod views;
