//! The flags that choose and override a scenario, made from the list of parameters.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::{
    Scenario,
    scenario::parameter::{Form, PARAMETERS, Parameter},
    study::Setup,
};

const SCENARIO: &str = "scenario";

pub(super) fn flag(parameter: &Parameter) -> Arg {
    let usual = parameter.get(&Scenario::default());
    let usual = usual.map(|value| format!(" [classic: {value}]")).unwrap_or_default();
    let flag = Arg::new(parameter.key)
        .long(parameter.key)
        .value_name(parameter.value_name)
        .help(format!("{}{usual}", parameter.help))
        .help_heading(parameter.heading)
        .allow_negative_numbers(true)
        .action(ArgAction::Append);
    match parameter.form {
        Form::Switch => flag.num_args(0..=1).default_missing_value("true"),
        _ => flag,
    }
}

impl clap::Args for Setup {
    fn augment_args(command: Command) -> Command {
        let names: Vec<_> = Scenario::built_in_names().collect();
        let scenario = Arg::new(SCENARIO)
            .long(SCENARIO)
            .value_name("NAME|FILE.toml")
            .value_parser(value_parser!(PathBuf))
            .default_value("classic")
            .help(format!("{}, or a file; the other flags override it", names.join(", ")));
        command.arg(scenario).args(PARAMETERS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Setup {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let setting = |parameter: &Parameter| {
            let mut values = matches.get_many::<String>(parameter.key)?.cloned();
            let value = match parameter.form {
                Form::List => values.collect::<Vec<_>>().join(" "),
                _ => values.next_back()?,
            };
            Some((parameter.key.into(), value))
        };
        let scenario = matches.get_one(SCENARIO).cloned().unwrap_or_default();
        Ok(Self { scenario, settings: PARAMETERS.iter().filter_map(setting).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|setup| *self = setup)
    }
}
