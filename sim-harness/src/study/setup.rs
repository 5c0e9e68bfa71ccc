//! From a scenario's name and some flags to scenarios and their movement.

use std::path::{Path, PathBuf};

use super::digest;
use crate::{Movement, Scenario, ScenarioError, Trace, scenario::parameter};

/// A scenario as a command line gives it.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The name of a built-in scenario, or a file.
    pub scenario: PathBuf,
    /// The parameters that override it, each with its value.
    pub settings: Vec<(String, String)>,
}

impl Setup {
    /// The scenario with the settings applied.
    pub fn scenario(&self) -> Result<Scenario, ScenarioError> {
        self.applied_to(Scenario::load(&self.scenario)?)
    }

    pub(super) fn applied_to(&self, mut scenario: Scenario) -> Result<Scenario, ScenarioError> {
        for (key, value) in &self.settings {
            scenario.set(key, value).map_err(|why| ScenarioError::new(format!("--{why}")))?;
        }
        Ok(scenario)
    }
}

/// A warning for each of `keys` that changes none of the scenarios.
pub(super) fn idle_keys<'a>(
    keys: impl Iterator<Item = &'a str>,
    scenarios: impl Iterator<Item = &'a Scenario> + Clone,
) -> impl Iterator<Item = String> {
    keys.filter_map(|key| parameter::find(key).ok())
        .filter(move |parameter| !scenarios.clone().any(|scenario| parameter.matters_to(scenario)))
        .map(|parameter| format!("warning: {} has no effect on this scenario", parameter.key))
}

/// The traces that have been read. Each is read once, as it may be large or a pipe.
#[derive(Debug, Default)]
pub(super) struct Traces(Vec<(Scenario, Trace)>);

impl Traces {
    fn find(&self, scenario: &Scenario) -> Option<&Trace> {
        let reading = |s: &Scenario| {
            (s.trace.clone(), s.columns.clone(), s.time_scale, s.max_speed, s.degrees, s.up)
        };
        self.0.iter().find(|(known, _)| reading(known) == reading(scenario)).map(|(_, trace)| trace)
    }

    /// Reads the scenario's trace if it has one that is new.
    pub fn read(&mut self, scenario: &Scenario) -> Result<(), ScenarioError> {
        if self.find(scenario).is_none() {
            self.0.extend(Trace::of(scenario)?.map(|trace| (scenario.clone(), trace)));
        }
        Ok(())
    }

    pub fn movement(&self, scenario: &Scenario) -> Result<Movement, ScenarioError> {
        self.find(scenario)
            .map_or_else(|| Movement::of(scenario), |t| Movement::of_trace(scenario, t))
    }

    /// A warning for each way in which `duration` does not suit the scenario's trace or faults.
    pub fn misfits(&self, scenario: &Scenario, duration: f64) -> Vec<String> {
        let short =
            self.find(scenario).filter(|trace| trace.length > 0.0 && trace.length < duration);
        let short = short.map(|trace| {
            format!("warning: the trace ends after {:.1} s, and the run goes on", trace.length)
        });
        let late = scenario.faults.iter().filter(|fault| fault.outlasts(duration));
        let late =
            late.map(|fault| format!("warning: the run ends too soon to recover from {fault}"));
        short.into_iter().chain(late).collect()
    }

    /// For each scenario, the digest of its trace as that was read, if it has one.
    pub fn digests<'a>(
        &self,
        scenarios: impl Iterator<Item = &'a Scenario>,
    ) -> Vec<Option<String>> {
        let all: Vec<_> =
            self.0.iter().map(|(_, trace)| (trace, digest::of_value(trace))).collect();
        let of = |own: &Trace| all.iter().find(|(trace, _)| std::ptr::eq(*trace, own));
        scenarios.map(|scenario| Some(of(self.find(scenario)?)?.1.clone())).collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|(scenario, _)| scenario.trace.as_deref())
    }

    /// How each was understood.
    pub fn accounts(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(_, trace)| format!("trace: {trace}"))
    }
}
