//! Tables with a pair of columns for each entity.

use super::*;

/// The same movement as `CLEAN`.
const ROWS: &str = "0,0,0,,\n0.5,1.5,-1,10,10.25\n1,NaN,NaN,11,10\n2,3,0,,\n";

#[test]
fn a_wide_table_gives_what_the_long_one_does() {
    let clean = nameless(replay(CLEAN, &[]));
    for (header, names) in [
        ("time,x0,y0,x1,y1", ["0", "1"]),
        ("t,Ann_x,Ann_y,Zoë_x,Zoë_y", ["Ann", "Zoë"]),
        ("Time [s],Player 1 X (m),Player 1 Y (m),Ball X (m),Ball Y (m)", ["Player 1", "Ball"]),
        ("frame,p1x,p1y,ballPosX,ballPosY", ["p 1", "ball"]),
        ("t,x_home_7,y_home_7,away.7.pos.x,away.7.pos.y", ["home 7", "away 7"]),
        ("t,a_x,a_y,d1_x,d1_y,a_vel_x,a_vel_y,vx1,vy1", ["a", "d 1"]),
    ] {
        let file = format!("{header}\n{ROWS}");
        let continental = file.replace(',', ";").replace("0.5", "0,5").replace("1.5", "1,5");
        for file in [format!("A match\n\n{file}"), continental.replace("10.25", "10,25"), file] {
            let movement = replay(&file, &[]);
            let found = Vec::from_iter(movement.tracks.iter().flat_map(|it| it.name.as_deref()));
            assert_eq!(found, names, "{file}");
            assert_eq!(nameless(movement), clean, "{file}");
        }
    }
    let odd = format!("when,x0,y0,x1,y1\n{ROWS}");
    assert_eq!(nameless(replay(&odd, &[("columns", "t=when")])), clean);
}

#[test]
fn pairs_may_have_heights_or_be_degrees() {
    let tracks = replay("t,a_x,a_y,ball_x,ball_y,ball_z\n0,0,0,1,1,0\n2,2,0,9,9,4", &[]).tracks;
    let places = Vec::from_iter(tracks.iter().map(|track| track.position_3d(1.0)));
    assert_eq!(places, [Vec3::new(1.0, 0.0, 0.0), Vec3::new(5.0, 5.0, 2.0)]);

    let tracks = replay("t,lat1,lon1,lat2,lon2\n0,52,13,52.001,13\n9,52,13,52.001,13", &[]).tracks;
    let apart = tracks[0].position(0.0).distance(tracks[1].position(0.0));
    assert!((apart - 111.27).abs() < 0.05, "{apart}");
}

#[test]
fn a_table_with_ids_stays_long() {
    let file = "id,t,x,y,ball_x,ball_y,goal_x,goal_y\na,0,0,0,1,1,2,2\na,1,1,0,1,1,2,2";
    assert_eq!(replay(file, &[]).tracks.len(), 1);
}

#[test]
fn half_a_pair_or_a_broken_row_is_refused() {
    for (file, message) in [
        ("t,x0,y0,x1,y1,x2\n0,1,1,2,2,3", "line 1: `x2` has no column of y"),
        ("t,x0,y0,x1,y1,x_1\n0,1,1,2,2,3", "line 1: both `x1` and `x_1`"),
        ("t,x0,y0,x1,y1\n0,1,1,2,2\n1,1,1,2,", "line 3: y is missing (in the columns of `1`)"),
        ("t,x0,y0,x1,y1\n#DIV/0!,1,1,2,2\n1,1,1,2,2", "line 2: the time is `#DIV/0!`"),
        ("when,x0,y0,x1,y1\n0,1,1,2,2", "line 1: no column is named as t"),
        ("t,pos_x,pos_y,vel_x,vel_y\n0,1,1,2,2", "line 1: no column is named as id"),
    ] {
        let refusal = try_replay(file, &[]).map(drop).expect_err(file).to_string();
        assert!(refusal.contains(message), "{refusal}\n{file}");
    }
}
