//! The formats of other simulators, and heights.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::*;

#[test]
fn a_gzipped_file_reads_as_its_content_and_a_cut_one_is_refused() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(CLEAN.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    assert_eq!(try_replay(&packed, &[]).unwrap(), replay(CLEAN, &[]));
    let cut = try_replay(&packed[..packed.len() - 9], &[]).unwrap_err();
    assert!(cut.to_string().contains("the gzip file is damaged"), "{cut}");
    assert!(text_file::unpack(&packed, 8).unwrap_err().contains("larger than the limit"));
}

#[test]
fn both_of_the_ones_formats_read() {
    let rows = grid(2, 4, |id, t| format!("{} p{id} {} {}", 10.0 * t, 100.0 + 20.0 * t, 50.0 * id));
    let paths = "1 0 30 100 160 50 100\n0 0,100,50 30,160,50\n1 0,100,100 15,130,100\n1 30,160,100";
    for file in [
        format!("0 30 100 160 50 100\n{rows}"),
        format!("0 30 100 160 50 100 0 0\n{rows}"),
        paths.into(),
    ] {
        let movement = replay(&file, &[]);
        let places: Vec<_> = movement.tracks.iter().map(|track| track.position(15.0)).collect();
        assert_eq!(
            (movement.duration, places),
            (30.0, vec![Point::new(130.0, 50.0), Point::new(130.0, 100.0)])
        );
    }
}

#[test]
fn a_disaster_area_node_is_away_between_leaving_and_returning() {
    let file = "0 0 0 0  10 10 0 2  20 10 0 1  30 0 0 0    0 5 5 0    0 7 7 0  40 7 47 0"
        .replace(' ', "\n");
    let tracks = replay(&file, &[]).tracks;
    let lives: Vec<_> =
        tracks.iter().map(|it| (it.name.as_deref().unwrap(), it.joins, it.leaves)).collect();
    assert_eq!(
        lives,
        [("0", 0.0, Some(10.0)), ("1", 0.0, None), ("2", 0.0, None), ("0, visit 2", 20.0, None)]
    );
    assert_eq!(
        [2, 3].map(|index| tracks[index].position(25.0)),
        [Point::new(7.0, 32.0), Point::new(5.0, 0.0)]
    );
}

#[test]
fn setdest_climbs_at_its_speed_and_keeps_the_height_if_it_gives_none() {
    let script = r#"$node_(0) set X_ 0
        $node_(0) set Y_ 0
        $node_(0) set Z_ 10
        $ns_ at 0 "$node_(0) setdest 30 0 50 5"
        $ns_ at 10 "$node_(0) setdest 30 20 2""#;
    let node = &replay(script, &[]).tracks[0];
    assert_eq!(
        [5.0, 15.0].map(|t| node.position_3d(t)),
        [Vec3::new(15.0, 0.0, 30.0), Vec3::new(30.0, 10.0, 50.0)]
    );
}

#[test]
fn a_row_without_a_height_keeps_the_last() {
    let track = &replay("id,t,x,y,alt\na,0,0,0,\na,1,1,9,4\na,2,2,9,n/a\na,3,3,9,6", &[]).tracks[0];
    assert_eq!([0.0, 2.0, 2.5].map(|t| track.position_3d(t).z), [4.0, 4.0, 5.0]);
}

#[test]
fn a_table_that_is_not_utf_8_keeps_its_numbers_and_units_and_is_remarked_on() {
    let file = b"id,t (\xb5s),x,y\nZo\xeb,0,0,0\nZo\xeb,2000000,4,0\n";
    let trace = Trace::from_bytes(file, &Scenario::default()).unwrap();
    assert_eq!(trace.length, 2.0);
    assert!(trace.to_string().contains("line 1 has a letter that is not UTF-8"), "{trace}");
}
