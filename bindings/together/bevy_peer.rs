//! The Bevy peer of `together.py`, which says what it must do and print.

use std::{env, time::Duration};

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use neighbourcast_bevy::prelude::*;

fn main() -> AppExit {
    let frames = ScheduleRunnerPlugin::run_loop(Duration::from_millis(30));
    App::new()
        .add_plugins((MinimalPlugins.set(frames), NeighbourcastPlugin))
        .add_systems(Startup, join)
        .add_systems(Update, (walk, look, listen, report))
        .run()
}

fn join(mut commands: Commands) {
    let tracker = env::args().nth(1).expect("the tracker's address");
    let config = Config::new(tracker).name("bevy").listen(([127, 0, 0, 1], 0).into());
    commands.spawn((LocalPlayer, Transform::from_xyz(0.0, 0.0, 20.0)));
    commands.queue(Join::in_3d(config.join_timeout(Duration::from_secs(60))));
}

fn walk(mut player: Single<&mut Transform, With<LocalPlayer>>, time: Res<Time>) {
    player.translation.x = 10.0 * time.elapsed_secs().sin();
}

fn look(peers: Query<(&Peer, &Transform)>, objects: Query<(), Added<SharedObject>>) {
    for (peer, at) in &peers {
        println!("sees {} {} {}", peer.name, at.translation.x, at.translation.z);
    }
    objects.iter().for_each(|()| println!("item"));
}

fn listen(
    connection: If<Res<Connection>>,
    mut messages: MessageReader<Received>,
    peers: Query<&Peer>,
) -> Result {
    for message in messages.read() {
        let sender = peers.iter().find(|it| it.id == message.from).ok_or("an unseen sender")?;
        let text = str::from_utf8(&message.data)?;
        println!("hears {} {text}", sender.name);
        match text {
            "speak" => _ = connection.cast("héllo from bevy", Delivery::Reliable, None)?,
            "grab" => connection.take(ObjectId::of_key("item"))?,
            _ => {}
        }
    }
    Ok(())
}

fn report(mut answers: MessageReader<Taken>, mut failures: MessageReader<JoinFailed>) -> Result {
    for answer in answers.read() {
        match &answer.result {
            Ok(data) => println!("took {}", str::from_utf8(data)?),
            Err(refusal) => println!("missed {}", refusal.as_str()),
        }
    }
    failures.read().next().map_or(Ok(()), |it| Err(it.0.clone().into()))
}
