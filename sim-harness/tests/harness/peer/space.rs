//! Worlds in which height counts, or is another axis.

use neighbourcast_node::{Delivery, Position, Space, Sphere, Target, Up, core::Settings};
use neighbourcast_sim_harness::{net::Node, world::World};

use super::{STRATEGIES, inbox, only_neighbour};

fn add(world: &mut World, space: Space, up: Up, at: (f64, f64, f64)) -> Node {
    let node = world.add(Settings { at: at.into(), space, up, ..Settings::default() });
    world.set_steering(node, false);
    node
}

#[test]
fn height_counts_for_sight_only_in_3d() {
    for strategy in STRATEGIES {
        let mut world = World::simple(strategy, 20);
        let [ground, roof, sky] =
            [0.0, 90.0, 400.0].map(|z| add(&mut world, Space::ThreeD, Up::Z, (z / 100.0, 0.0, z)));
        world.run_for(5.0);
        assert_eq!((world.view(ground), world.view(sky)), (vec![roof], vec![]), "{strategy}");
    }
}

#[test]
fn a_flat_peer_sees_those_above_it_that_do_not_see_it() {
    let mut world = World::simple("predictive", 20);
    let flat = world.add(Settings::default());
    let sky = add(&mut world, Space::ThreeD, Up::Z, (5.0, 0.0, 900.0));
    world.run_for(10.0);
    assert_eq!((world.view(flat), world.view(sky)), (vec![sky], vec![]));
}

#[test]
fn a_whisper_and_a_sphere_do_not_reach_another_floor() {
    let mut world = World::simple("predictive", 20);
    let [speaker, beside, above] = [(0.0, 0.0, 0.0), (3.0, 0.0, 3.0), (0.0, 1.0, 50.0)]
        .map(|at| add(&mut world, Space::ThreeD, Up::Z, at));
    for (node, z) in [(beside, 0.0), (above, 50.0)] {
        world
            .peer(node, |peer, now| peer.subscribe_sphere(now, Sphere::new((900.0, 0.0, z), 5.0)))
            .unwrap();
    }
    world.run_for(5.0);
    world.peer(speaker, |peer, now| {
        peer.cast(now, b"psst", Delivery::Reliable, Some(10.0)).unwrap();
        peer.publish(now, Target::Sphere(Sphere::new((900.0, 0.0, 45.0), 5.0)), b"upstairs")
            .unwrap();
    });
    world.run_for(2.0);
    assert_eq!([beside, above].map(|node| inbox(&mut world, node)), [["psst"], ["upstairs"]]);
}

#[test]
fn games_with_either_axis_up_share_a_world() {
    let mut world = World::simple("predictive", 20);
    let unreal = add(&mut world, Space::Flat, Up::Z, (0.0, 0.0, 0.0));
    let godot = add(&mut world, Space::Flat, Up::Y, (1.0, 500.0, 3.0));
    add(&mut world, Space::Flat, Up::Y, (0.0, 0.0, 5000.0));
    world.peer(godot, |peer, now| peer.set_facing(now, [0.0, 0.6, 0.0, 0.8])).unwrap();
    world.run_for(5.0);
    let seen = only_neighbour(&mut world, unreal);
    assert_eq!(seen.position, Position::from((1.0, 3.0, 500.0)));
    assert!((seen.facing[2] + 0.6).abs() < 1e-3 && seen.facing[1] == 0.0, "{seen:?}");
    assert_eq!(world.view(godot), [unreal]);
}
