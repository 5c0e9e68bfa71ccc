//! The zone map as it is stored.

use neighbourcast_shared::geometry::{Point, Rect};
use neighbourcast_tracker::core::{ShardConfig, StaleMap, ZoneMap};

use crate::rig::{Puppet, Rig, basic};

const GOLDEN: &str = include_str!("zone_map.json");

fn golden() -> ZoneMap {
    serde_json::from_str(GOLDEN).unwrap()
}

#[test]
fn the_stored_form_is_read_and_written_unchanged() {
    let map = golden();
    assert_eq!(serde_json::to_string(&map).unwrap(), GOLDEN.trim_end());
    assert_eq!((map.epoch(), map.zones().len(), map.owners().len()), (7, 7, 2));
    let zone = map.zone_at(Point::new(750.0, 100.0));
    assert_eq!(zone.rect, Rect { min: Point::new(750.0, 0.0), max: Point::new(1000.0, 250.0) });
    assert_eq!(zone.owner, Some(map.owners()[1]));
    assert_eq!(map.zone_at(Point::new(1e15, -1e15)), zone);
}

#[test]
fn a_damaged_map_is_refused_by_name() {
    for (good, bad, complaint) in [
        ("\"format\":1", "\"format\":3", "has format 3"),
        ("\"format\":1", "\"format\":2", "heights"),
        ("[1,0],[2,null]", "[2,null],[1,0]", "do not tile"),
        (",[1,null]]", "]", "do not tile"),
        (",[1,null]]", ",[1,null],[0,0]]", "do not tile"),
        ("[1,0]", "[99,0]", "too deep"),
        ("[2,1]", "[2,5]", "no id"),
        ("\"x\":0.0", "\"x\":2000.0", "not an area"),
    ] {
        let error = serde_json::from_str::<ZoneMap>(&GOLDEN.replacen(good, bad, 1)).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[test]
fn a_stale_map_is_refused_and_one_of_another_world_is_replaced() {
    let world = Rect::square(64.0);
    let mut rig = Rig::single(ShardConfig { world, ..basic() });
    rig.map = golden();
    assert_eq!(rig.shards[0].set_map(rig.now, golden()), Ok(()));
    assert_eq!(rig.shards[0].set_map(rig.now, golden()), Err(StaleMap { offered: 7, held: 7 }));
    rig.join(Puppet::at(1.0, 1.0));
    rig.run(0.1);
    assert_eq!((rig.map.epoch(), rig.map.world()), (8, world));
}
