//! A strategy from outside the project runs in `compare`.

#[expect(dead_code, reason = "the example's `main` reads the process's own arguments")]
#[path = "../../examples/own_strategy.rs"]
mod example;

/// Compiled here, it can use only what is public.
#[path = "../../../node/src/strategy/predictive/mod.rs"]
mod predictive;

use neighbourcast_node::Strategies;
use neighbourcast_sim_harness::command::Compare;
use serde_json::Value;

fn compare(flags: &str) -> Result<Vec<Value>, String> {
    compare_among(example::strategies(), flags)
}

fn compare_among(strategies: Strategies, flags: &str) -> Result<Vec<Value>, String> {
    let line = format!("mine --json --peers 25 --world 500 --warmup 2 --duration 6 {flags}");
    let compare = Compare::from_words(line.split_whitespace().map(String::from)).unwrap();
    let json = compare.run(strategies).map_err(|error| error.to_string())?;
    Ok(serde_json::from_str::<Value>(&json).unwrap()["runs"].as_array().unwrap().clone())
}

#[test]
fn its_parameter_can_be_swept_beside_the_built_in_strategies() {
    let runs = compare("--strategies basic,wide --sweep margin=1,1.5").unwrap();
    let names: Vec<_> = runs.iter().map(|run| &run["strategy"]).collect();
    assert_eq!(names, ["basic", "wide:margin=1", "wide:margin=1.5"]);
    let figure = |run: usize, key: &str| runs[run][key].as_f64().unwrap();
    assert!(
        figure(2, "errors") < figure(1, "errors") && figure(2, "messages") > figure(1, "messages")
    );
    assert!(compare("--strategies wide --sweep margin=1,9").unwrap_err().contains("from 1 to 3"));
}

#[test]
fn it_is_compared_by_default() {
    let runs = compare("--peers 5").unwrap();
    assert_eq!((runs.len(), &runs[4]["strategy"]), (5, &Value::from("wide")));
}

#[test]
fn a_copy_of_predictive_in_another_crate_gives_the_same_figures() {
    // The name is on the wire, so it is as long as the original's.
    let strategies = Strategies::default()
        .with("own-copied", |spec| Ok(Box::new(predictive::Predictive::new(spec)?)));
    let flags = "--strategies predictive,own-copied --loss 0.05 --fault tracker-down@1..5";
    let runs = compare_among(strategies, flags).unwrap();
    for key in ["consistency", "errors", "messages", "wire_bytes_per_peer_s", "handshakes"] {
        assert_eq!(runs[0][key].as_f64().expect(key), runs[1][key].as_f64().unwrap(), "{key}");
    }
}
