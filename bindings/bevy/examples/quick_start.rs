//! Walks in a circle, and prints where the other players are.
use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use neighbourcast_bevy::prelude::*;

fn main() {
    let frames = ScheduleRunnerPlugin::run_loop(std::time::Duration::from_millis(16));
    let mut app = App::new();
    app.add_plugins((MinimalPlugins.set(frames), NeighbourcastPlugin));
    app.add_systems(Startup, join).add_systems(Update, (walk, show)).run();
}
fn join(mut commands: Commands) {
    commands.spawn(LocalPlayer);
    commands.queue(Join::in_3d(Config::new("127.0.0.1:4000")));
}
fn walk(mut player: Single<&mut Transform, With<LocalPlayer>>, time: Res<Time>) {
    player.translation = Quat::from_rotation_y(time.elapsed_secs()) * Vec3::X * 10.0;
}
fn show(peers: Query<(&Peer, &Transform)>) {
    peers.iter().for_each(|(peer, at)| println!("{} is at {:.1}", peer.id, at.translation));
}
