//! The grid of runs that a comparison asks for, all checked before any starts.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use neighbourcast_node::Strategies;
use neighbourcast_shared::{spec::StrategySpec, table::Set};

use super::{
    SCENARIO, Swept,
    setup::{Setup, Traces, idle_keys},
};
use crate::{Movement, RunError, Scenario, check_run, scenario::parameter};

/// The most runs in a plan.
const MAX_RUNS: usize = 10_000;

/// A parameter and the values that it takes in turn. As text: `latency=1,20,100`.
#[derive(Clone, Debug)]
pub struct Sweep {
    key: String,
    values: Vec<String>,
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, values) = text.split_once('=').unwrap_or_default();
        let key = key.trim().trim_start_matches("--");
        let key = parameter::find(key).map_or(key, |parameter| parameter.key);
        let values: Vec<String> = values.split(',').map(|value| value.trim().into()).collect();
        if key.is_empty() || values.iter().any(String::is_empty) {
            return Err("write a parameter and its values, as in latency=1,20,100".into());
        } else if key == "strategy" {
            return Err("name the strategies with --strategies".into());
        }
        Ok(Self { key: key.into(), values })
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.values.join(","))
    }
}

impl Sweep {
    /// The parameter.
    pub fn key(&self) -> &str {
        &self.key
    }

    fn is_of_a_strategy(&self) -> bool {
        Swept::of(&self.key).is_of_a_strategy
    }

    /// The strategy with the swept parameter, which may be written `strategy.parameter`.
    fn applied(&self, spec: &StrategySpec, value: &str) -> Result<StrategySpec, RunError> {
        match self.key.split_once('.') {
            Some((name, key)) if name == spec.name() => Ok(spec.with(key, value)?),
            Some((name, _)) => Err(RunError::refused(format!("`{name}` is not being compared"))),
            None => Ok(spec.with(&self.key, value)?),
        }
    }

    fn is_given_in(&self, spec: &StrategySpec) -> bool {
        self.key.rsplit('.').next().is_some_and(|key| spec.get(key).is_some())
    }
}

/// One strategy at one point of the sweeps.
#[derive(Clone, Debug)]
pub struct Case {
    /// The strategy as the user named it, without swept parameters.
    pub strategy: String,
    /// The value of each sweep; `None` where the strategy has no such parameter.
    pub values: Vec<Option<String>>,
    /// The whole scenario, with the first seed.
    pub scenario: Scenario,
}

impl Case {
    /// The strategy and the swept values, as in `basic, speed 20`.
    pub fn label(&self, swept: &[String]) -> String {
        match self.setting(swept) {
            setting if setting.is_empty() => self.strategy.clone(),
            setting => format!("{}, {setting}", self.strategy),
        }
    }

    /// The swept values alone, as in `speed 20, loss 0.1`.
    pub fn setting(&self, swept: &[String]) -> String {
        let values = swept.iter().zip(&self.values);
        let values = values.filter_map(|(key, value)| Some(format!("{key} {}", value.as_ref()?)));
        values.collect::<Vec<_>>().join(", ")
    }
}

/// Cases that are known to be fit to run.
pub struct Plan {
    pub(super) swept: Vec<String>,
    pub(super) cases: Vec<Case>,
    pub(super) seeds: usize,
    pub(super) strategies: Strategies,
    pub(super) traces: Traces,
    base: Scenario,
    /// The scenario that was named, and then those that are swept.
    files: Vec<PathBuf>,
    /// Lines for the user: how traces were understood, and which flags have no effect.
    pub notes: Vec<String>,
}

impl Plan {
    /// Every strategy at every combination of swept values. Without `names`, the scenario's strategy.
    pub fn new(
        setup: &Setup,
        names: &[String],
        sweeps: &[Sweep],
        seeds: usize,
        strategies: Strategies,
    ) -> Result<Self, RunError> {
        let sizes = sweeps.iter().map(|sweep| sweep.values.len());
        if sizes.chain([seeds, names.len().max(1)]).fold(1, usize::saturating_mul) > MAX_RUNS {
            return Err(RunError::refused(format!("that is more than {MAX_RUNS} runs")));
        }
        let swept: Vec<_> = sweeps.iter().map(|sweep| sweep.key.clone()).collect();
        if let Some(key) = swept.iter().find(|&key| swept.iter().filter(|&k| k == key).count() > 1)
        {
            return Err(RunError::refused(format!("{key} is swept twice")));
        }
        let base = setup.scenario().map_err(RunError::refused)?;
        let names = if names.is_empty() { std::slice::from_ref(&base.strategy) } else { names };
        let (cases, traces, notes) = Default::default();
        let files = vec![setup.scenario.clone()];
        let mut plan =
            Self { swept, cases, seeds, strategies, traces, base: base.clone(), files, notes };
        let mut warnings = Set::default();
        for values in grid(sweeps) {
            let scenario = plan.scenario_at(setup, &base, sweeps, &values)?;
            let movement = plan.traces.movement(&scenario).map_err(RunError::refused)?;
            plan.add_cases(names, sweeps, &values, &scenario, &movement)?;
            warnings.extend(plan.traces.misfits(&scenario, movement.duration));
        }
        // A strategy's own sweep reads best in one piece.
        plan.cases.sort_by_cached_key(|case| {
            let points =
                sweeps.iter().zip(&case.values).filter(|(sweep, _)| !sweep.is_of_a_strategy());
            let point = points
                .map(|(sweep, own)| sweep.values.iter().position(|v| Some(v) == own.as_ref()));
            (point.collect::<Vec<_>>(), names.iter().position(|name| *name == case.strategy))
        });
        let keys = setup.settings.iter().map(|(key, _)| key).chain(&plan.swept).map(String::as_str);
        let idle = idle_keys(keys, plan.cases.iter().map(|case| &case.scenario));
        plan.notes = plan.traces.accounts().chain(idle).chain(warnings).collect();
        Ok(plan)
    }

    fn scenario_at(
        &mut self,
        setup: &Setup,
        base: &Scenario,
        sweeps: &[Sweep],
        values: &[&str],
    ) -> Result<Scenario, RunError> {
        let settings = || sweeps.iter().zip(values).filter(|(sweep, _)| !sweep.is_of_a_strategy());
        let mut scenario = base.clone();
        if let Some((_, name)) = settings().find(|(sweep, _)| sweep.key == SCENARIO) {
            let loaded = Scenario::load(name).and_then(|loaded| setup.applied_to(loaded));
            scenario = loaded.map_err(RunError::refused)?;
            self.files.push(name.into());
        }
        for (sweep, value) in settings().filter(|(sweep, _)| sweep.key != SCENARIO) {
            let refused = |why| RunError::refused(format!("--sweep {why}"));
            scenario.set(&sweep.key, value).map_err(refused)?;
        }
        self.traces.read(&scenario).map_err(RunError::refused)?;
        Ok(scenario)
    }

    fn add_cases(
        &mut self,
        names: &[String],
        sweeps: &[Sweep],
        values: &[&str],
        scenario: &Scenario,
        movement: &Movement,
    ) -> Result<(), RunError> {
        let checked = |spec: StrategySpec| {
            let scenario = Scenario { strategy: spec.to_string(), ..scenario.clone() };
            check_run(&scenario, movement, &self.strategies).map(|()| scenario)
        };
        let mut refusals = vec![Vec::new(); sweeps.len()];
        for name in names {
            let mut spec: StrategySpec = name.parse()?;
            checked(spec.clone())?;
            let mut own: Vec<_> = values.iter().map(|&value| Some(value.to_owned())).collect();
            for (index, sweep) in sweeps.iter().enumerate().filter(|(_, s)| s.is_of_a_strategy()) {
                // A strategy has the parameter if it takes any of the values; then it must take all.
                let tried = |value: &String| sweep.applied(&spec, value).and_then(checked);
                match tried(&sweep.values[0]) {
                    Err(why) if sweep.values.iter().all(|value| tried(value).is_err()) => {
                        refusals[index].push(why.to_string());
                        own[index] = None;
                    }
                    _ if sweep.is_given_in(&spec) => {
                        let why = format!("{} is both swept and given in `{name}`", sweep.key);
                        return Err(RunError::refused(why));
                    }
                    _ => spec = sweep.applied(&spec, values[index])?,
                }
            }
            if !self.cases.iter().any(|case| case.strategy == *name && case.values == own) {
                self.cases.push(Case {
                    strategy: name.clone(),
                    values: own,
                    scenario: checked(spec)?,
                });
            }
        }
        let untaken =
            sweeps.iter().zip(refusals).find(|(_, refusals)| refusals.len() == names.len());
        untaken.map_or(Ok(()), |(Sweep { key, .. }, mut refusals)| {
            refusals.dedup();
            let nearest = parameter::nearest(key, parameter::PARAMETERS.iter().map(|p| p.key));
            Err(RunError::refused(format!(
                "cannot sweep `{key}`: {}. The scenario's nearest parameter is `{nearest}`",
                refusals.join(". ")
            )))
        })
    }

    /// The number of runs.
    pub fn runs(&self) -> usize {
        self.cases.len() * self.seeds
    }

    /// The scenario before any sweep.
    pub fn base(&self) -> &Scenario {
        &self.base
    }

    /// The seed that every case starts from, if they agree.
    pub fn first_seed(&self) -> Option<u64> {
        let seed = self.cases[0].scenario.seed;
        self.cases.iter().all(|case| case.scenario.seed == seed).then_some(seed)
    }

    /// The files that flags cannot stand in for: traces, and scenario files that are swept.
    pub fn inputs(&self) -> Set<&Path> {
        let is_file = |name: &&PathBuf| Scenario::built_in(&name.to_string_lossy()).is_none();
        let swept = self.files[1..].iter().filter(is_file).map(PathBuf::as_path);
        swept.chain(self.traces.paths()).collect()
    }

    /// Whether writing to `path` would destroy a scenario file or a trace of this plan.
    pub fn reads(&self, path: &Path) -> bool {
        let mut inputs = self.files.iter().map(PathBuf::as_path).chain(self.traces.paths());
        let Ok(real) = path.canonicalize() else { return false };
        real.is_file() && inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real))
    }
}

/// Every combination of values, with the last sweep changing fastest.
fn grid(sweeps: &[Sweep]) -> Vec<Vec<&str>> {
    sweeps.iter().fold(vec![Vec::new()], |points, sweep| {
        let extended = points.iter().flat_map(|point: &Vec<&str>| {
            sweep.values.iter().map(move |value| [point, &[value.as_str()][..]].concat())
        });
        extended.collect()
    })
}
