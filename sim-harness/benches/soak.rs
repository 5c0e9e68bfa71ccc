//! 100 real QUIC peers with 2% churn a second, for 20 minutes or the number given after `--`.
//!
//! It fails unless memory, tasks, links and descriptors level off.

mod measure;

use std::{fs, process::ExitCode};

use neighbourcast_sim_harness::{Gauges, RunOptions};

const GAUGES: [&str; 4] = ["MB", "tasks", "link ends", "descriptors"];
/// The most that the mean of the last quarter may exceed that of the second.
const GROWTH: f64 = 1.1;

fn means(readings: &[[f64; 4]]) -> [f64; 4] {
    let sum = |gauge: usize| readings.iter().map(|reading| reading[gauge]).sum::<f64>();
    std::array::from_fn(|gauge| sum(gauge) / readings.len() as f64)
}

fn main() -> ExitCode {
    let seconds = (measure::arguments().first().unwrap_or(&20) * 60).to_string();
    let churn = [("churn", "0.02"), ("churn-crashes", "0.5"), ("duration", &seconds)];
    let town = measure::town(100, &[&churn[..], &[("transport", "quic")]].concat());
    let mut readings = Vec::new();
    println!("minute{}", GAUGES.map(|name| format!("{name:>13}")).concat());
    let mut gauges = |now: Gauges| {
        let descriptors =
            fs::read_dir("/proc/self/fd").expect("this benchmark needs Linux").count();
        readings.push([
            measure::memory() / 1e6,
            now.tasks as f64,
            now.links as f64,
            descriptors as f64,
        ]);
        if let (minutes, []) = readings.as_chunks::<60>() {
            let columns = means(&minutes[minutes.len() - 1]).map(|mean| format!("{mean:13.1}"));
            println!("{:6}{}", minutes.len(), columns.concat());
        }
    };
    let mut options = RunOptions::default();
    options.gauges = Some(&mut gauges);
    let (outcome, took) = measure::run(&town, options);
    println!(
        "consistency {:.3}%, {} handshakes, {took}",
        outcome.consistency * 100.0,
        outcome.handshakes
    );

    let quarters: Vec<[f64; 4]> = readings.chunks(readings.len() / 4).map(means).collect();
    let growths = [0, 1, 2, 3].map(|gauge| quarters[3][gauge] / quarters[1][gauge]);
    for (name, growth) in GAUGES.iter().zip(growths) {
        println!("{name}: the last quarter is {growth:.3} × the second");
    }
    if growths.iter().all(|&growth| growth <= GROWTH) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
