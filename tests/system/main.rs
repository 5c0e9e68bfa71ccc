//! Whole-system tests.

mod addresses;
mod browser;
mod cluster;
mod discovery;
mod etcd;
mod etcd_access;
mod etcd_space;
mod lab;
mod lan;
mod library;
mod map;
mod misbehaviour;
mod nat;
mod needs;
mod operator;
mod outages;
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
