#![expect(clippy::disallowed_methods, reason = "deadlines are on the real clock")]

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use bevy::{ecs::query::QueryFilter, prelude::*};
use neighbourcast_bevy::prelude::*;

const PATIENCE: Duration = Duration::from_secs(60);

/// A process that is killed when this is dropped.
pub struct Program {
    child: Child,
    lines: Receiver<String>,
    started: Instant,
}

impl Program {
    pub fn start(command: &mut Command) -> Self {
        let started = command.stdout(Stdio::piped()).spawn();
        let mut child = started.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        let mut output = BufReader::new(output).lines().map_while(Result::ok);
        thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Self { child, lines, started: Instant::now() }
    }

    pub fn find<T>(&self, mut find: impl FnMut(&str) -> Option<T>) -> T {
        loop {
            let left = PATIENCE.checked_sub(self.started.elapsed()).expect("waited in vain");
            if let Some(found) = find(&self.lines.recv_timeout(left).unwrap()) {
                return found;
            }
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Runs the `neighbourcast` command from the `PATH`, and gives the tracker's `KEY@HOST:PORT`.
pub fn tracker(listen: &str) -> (Program, String) {
    let arguments = ["tracker", "--log", "off", "--no-data", "--listen", listen];
    let program = Program::start(Command::new("neighbourcast").args(arguments));
    let address = program.find(|line| line.split(' ').find(|it| it.contains('@')).map(Into::into));
    (program, address)
}

pub fn config(tracker: &str) -> Config {
    Config::new(tracker).listen(([127, 0, 0, 1], 0).into()).join_timeout(PATIENCE)
}

#[derive(Resource)]
struct Log<M>(Vec<M>);

fn keep<M: Message + Clone>(app: &mut App) {
    let copy =
        |mut new: MessageReader<M>, mut log: ResMut<Log<M>>| log.0.extend(new.read().cloned());
    app.insert_resource(Log::<M>(Vec::new())).add_systems(Last, copy);
}

pub struct Game {
    pub app: App,
    pub player: Entity,
}

impl Game {
    pub fn new(join: Join) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin, NeighbourcastPlugin));
        let kept = [keep::<Joined>, keep::<JoinFailed>, keep::<PlayerRemoved>, keep::<Received>];
        let more = [keep::<Taken>, keep::<SyncFailed>, keep::<StateChanged>, keep::<NodeEvent>];
        keep::<Transacted>(&mut app);
        keep::<RecordRead>(&mut app);
        kept.into_iter().chain(more).for_each(|keep| keep(&mut app));
        let player = app.world_mut().spawn(LocalPlayer).id();
        let mut game = Self { app, player };
        game.queue(join);
        game
    }

    pub fn queue(&mut self, command: impl bevy::prelude::Command<Out = ()>) {
        command.apply(self.app.world_mut());
    }

    pub fn log<M: Message>(&self) -> &[M] {
        &self.app.world().resource::<Log<M>>().0
    }

    pub fn connection(&self) -> &Connection {
        self.app.world().resource()
    }

    pub fn is_connected(&self) -> bool {
        self.app.world().contains_resource::<Connection>()
    }

    pub fn all<F: QueryFilter>(&mut self) -> Vec<Entity> {
        self.app.world_mut().query_filtered::<Entity, F>().iter(self.app.world()).collect()
    }

    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.app.world().get::<C>(entity).is_some()
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    pub fn transform(&mut self, entity: Entity) -> Mut<'_, Transform> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    pub fn is_near(&mut self, entity: Entity, place: Vec3) -> bool {
        self.transform(entity).translation.distance(place) < 0.5
    }
}

/// Runs frames of all the games until something holds.
#[track_caller]
pub fn until<const N: usize>(games: &mut [Game; N], mut holds: impl FnMut(&mut [Game; N]) -> bool) {
    let start = Instant::now();
    loop {
        games.iter_mut().for_each(|game| game.app.update());
        if holds(games) {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain");
        thread::sleep(Duration::from_millis(16));
    }
}

/// Ada and Bob in 3D, in sight of each other.
pub fn pair() -> (Program, [Game; 2]) {
    let (tracker, address) = tracker("127.0.0.1:0");
    let mut games = ["Ada", "Bob"].map(|name| Game::new(Join::in_3d(config(&address).name(name))));
    until(&mut games, |games| games.iter_mut().all(|it| it.all::<With<Peer>>().len() == 1));
    (tracker, games)
}
