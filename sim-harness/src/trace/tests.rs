mod formats;
mod gpx;
mod units;
mod wide;

use neighbourcast_shared::geometry::{Point, Vec3};

use super::*;
use crate::{Movement, Track};

const CLEAN: &str = "id,t,x,y\n1,0,0,0\n1,0.5,1.5,-1\n1,2,3,0\n2,0.5,10,10.25\n2,1,11,10\n";

fn try_replay(file: impl AsRef<[u8]>, flags: &[(&str, &str)]) -> Result<Movement, ScenarioError> {
    let mut scenario = Scenario { warmup: 0.0, ..Scenario::default() };
    flags.iter().try_for_each(|(key, value)| scenario.set(key, value))?;
    Movement::of_trace(&scenario, &Trace::from_bytes(file.as_ref(), &scenario)?)
}

fn replay(file: &str, flags: &[(&str, &str)]) -> Movement {
    try_replay(file, flags).unwrap_or_else(|error| panic!("{error}\n{file}"))
}

fn nameless(mut movement: Movement) -> Movement {
    movement.tracks.iter_mut().for_each(|track| track.name = None);
    movement
}

fn jumps(track: &Track) -> Vec<f64> {
    track.legs.iter().filter(|leg| leg.jump).map(|leg| leg.start).collect()
}

/// A table with a row for each of `ids` in each of `frames`.
fn grid(ids: u32, frames: u32, row: impl Fn(f64, f64) -> String) -> String {
    let cells = (0..frames).flat_map(|t| (1..=ids).map(move |id| (id.into(), t.into())));
    cells.map(|(id, t)| row(id, t) + "\n").collect()
}

#[test]
fn entities_live_from_their_first_sample_to_their_last_after_the_warm_up() {
    let movement = replay(CLEAN, &[("warmup", "5")]);
    let [first, second] = &movement.tracks[..] else { panic!("{movement:?}") };
    assert_eq!(
        (first.joins, first.leaves, second.joins, second.leaves),
        (0.0, None, 5.5, Some(6.0))
    );
    let places = [4.0, 5.25, 7.0].map(|t| first.position(t));
    assert_eq!(places, [Point::ZERO, Point::new(0.75, -0.5), Point::new(3.0, 0.0)]);
    let corners = (Point::new(0.0, -1.0), Point::new(11.0, 10.25));
    assert_eq!((movement.duration, (movement.world.min, movement.world.max)), (2.0, corners));
    assert_eq!(replay(CLEAN, &[("duration", "0.4")]).tracks.len(), 1);
    assert_eq!(replay(CLEAN, &[("time-scale", "10")]).duration, 20.0);
}

#[test]
fn tables_as_people_save_them_give_the_clean_result() {
    let (_, rows) = CLEAN.split_once('\n').unwrap();
    let by_cell = |change: fn([&str; 4]) -> String| -> String {
        let cells = |row| <[_; 4]>::try_from(str::split(row, ',').collect::<Vec<_>>()).unwrap();
        rows.lines().map(|row| change(cells(row)) + "\n").collect()
    };
    let continental = |separator| CLEAN.replace(',', separator).replace('.', ",");
    let files = [
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",,\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n# a \"remark\n,,,\n").replace("-1", "−1"),
        continental(";"),
        continental("\t"),
        continental(" "),
        format!("\u{feff}sep=,\nPlayer x, y by time\nExported,2026\n\n{CLEAN}"),
        format!("# id t x y\n{}", rows.replace(',', " ")),
        format!("Player,FRAME,Pos_X,Y [m]\n{rows}1,0,0,0\nPlayer,FRAME,Pos_X,Y [m]\n"),
        format!("{}{}", "id,t,x,y\n-,s,m,m\n", rows.lines().rev().collect::<Vec<_>>().join("\n")),
        format!("id time (s) x (m) y (m)\n{}", rows.replace(',', " \t")),
        format!("|id|t|x|y|\n|-|-|-|-|\n{}", by_cell(|cells| format!("|{}|", cells.join("|")))),
        format!("A walk\n{rows}"),
        by_cell(|[id, t, x, y]| format!("{t}\t\t{id}.0\t{x}\t{y}")),
        by_cell(|[id, t, x, y]| format!("\"{}, \"\"Z\"\"\",{t},{x},{y}", id.replace('1', "zoë"))),
        "y,name,note,x,time,id,frame\n".to_owned()
            + &by_cell(|[id, t, x, y]| format!("{y},,\"a,\nb\",{x},{t},{id},7")),
        "id,t_ms,x,y\n".to_owned()
            + &by_cell(|[id, t, x, y]| {
                format!("{id},{},{x},{y}", 1.7e12 + 1e3 * t.parse::<f64>().unwrap())
            }),
        "id,timestamp,x,y\n".to_owned()
            + &by_cell(|[id, t, x, y]| format!("{id},2024-02-29T23:59:0{t}+0100,{x},{y}")),
        format!("{CLEAN}2,0.7,,\nglimpse,1,500,500\nTotal,4,25.5,19.25\n"),
    ];
    let clean = nameless(replay(CLEAN, &[]));
    files.iter().for_each(|file| assert_eq!(nameless(replay(file, &[])), clean, "{file}"));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        for file in [CLEAN.into(), format!("\u{feff}{CLEAN}")] {
            let bytes: Vec<_> = file.encode_utf16().flat_map(order).collect();
            assert_eq!(nameless(try_replay(bytes, &[]).unwrap()), clean);
        }
    }
    let odd = by_cell(|[id, t, x, y]| format!("{x},9,{y},{t},{id}"));
    assert_eq!(nameless(replay(&odd, &[("columns", "x,_,y,t,id")])), clean);
    let named = format!("x,y,z,when,who\n{odd}");
    assert_eq!(nameless(replay(&named, &[("columns", "id=who,t=when,y=z")])), clean);
}

#[test]
fn a_headerless_table_is_read_only_where_its_order_is_plain() {
    let place = |id: f64, t: f64| format!("{} {}", (id * 37.0) % 100.0 + t, (id * 61.0) % 90.0);
    for (ids, frames) in [(3, 40), (40, 5)] {
        let id_first =
            replay(&grid(ids, frames, |id, t| format!("{id} {t} {}", place(id, t))), &[]);
        let time_first =
            replay(&grid(ids, frames, |id, t| format!("{t} {id} {}", place(id, t))), &[]);
        assert_eq!((id_first.peers, &id_first), (ids as usize, &time_first));
    }
    let convoy = grid(3, 10, |id, t| format!("{id} {t} {} {id}", t * 50.0));
    assert!(try_replay(&convoy, &[]).unwrap_err().to_string().contains("--columns id,t,x,y"));
    assert_eq!(replay(&convoy, &[("columns", "id,t,x,y")]).peers, 3);
}

#[test]
fn what_is_broken_or_ambiguous_is_refused_with_its_line() {
    let with = |row: &str| format!("{CLEAN}\n{row}\n");
    let fcd = |body: &str| format!("<fcd-export>\n<timestep time=\"0\">\n{body}");
    for (file, message) in [
        (String::new(), "holds no positions"),
        ("id,t,x,y\n".into(), "holds no positions"),
        ("\nDear reader".into(), "line 2: `Dear reader` begins no table"),
        (with("2,3,abc,1"), "line 8: x is `abc`, which is not a number"),
        (with("2,3,1,NaN"), "line 8: y is `NaN`"),
        (with("2,3,1e300,1"), "line 8: x is `1e300`, which is not between"),
        (with("2,3,1"), "line 8: y is missing"),
        (with(",3,1,1"), "line 8: the id is missing"),
        (with("2,3,1,5,2,5"), "line 8: the row has 6 cells, but the table has 4 columns"),
        (with("2,3,\"1,234\",1"), "line 8: `1,234` has a comma but `0.5` on line 3 a point"),
        (with("2,3,\"1,234.5\",1"), "without thousands separators"),
        (with("2,3,\"1,1"), "line 8: a quote is never closed"),
        (with("2.0,1,5,5"), "line 8: `2` is somewhere else at the same time on line 6"),
        (with("2,1e9,5,5"), "the trace lasts 1000000000 s"),
        (
            "id\tt\tx\ty\n1\t0\t999\t0\n1\t1\t1,001\t0".into(),
            "line 3: the comma in `1,001` may mark",
        ),
        ("id,t,x,y\n1,0,n/a,n/a\n1,1,0,0\n1,2,0,0".into(), "line 2: x is `n/a`"),
        ("1,0.5,?,?\n1,1.5,0,0\n1,2,0,0".into(), "line 1: x is `?`"),
        ("id,t,x,z\n1,0,0,0".into(), "line 1: no column is named as y"),
        ("a,b,c,d\n1,0.5,0,0".into(), "line 1: no column is named as id"),
        ("id,t,time,x,y\n1,0,0,0,0".into(), "line 1: both `t` and `time` could be t"),
        ("id,t,x,y\n1,0,0,0\n2,1,0,0".into(), "no entity has two samples"),
        ("id,t,x,y\n1,1.7e12,0,0\n1,1.8e12,0,0".into(), "--time-scale 0.001"),
        ("1 0 5 5 0 0\n2 0 6 7 0 0\n".into(), "line 1: this may be a table without a header"),
        ("0 1 1 5 2 2\n0 1 1 5 2 2 9 3 3\n0 1 1 5 2".into(), "line 3: 5 numbers do not make"),
        ("0 1 1 5 2 2\n0 1 1 5 2 2 4 3 3".into(), "line 2: BonnMotion's time runs backwards"),
        ("$node_(0) set X_ 1\nexec touch x".into(), "line 2: `exec touch x` is not an ns-2"),
        ("#\n$node_(0) set X_ 1".into(), "line 2: `$node_(0)` is given no X_ and Y_"),
        (fcd("<vehicle id=\"a\" x=\"1\"/>"), "line 3: the attribute `y` is missing"),
        (fcd("</timestep>\n"), "line 4: the file ends before `</fcd-export>`"),
        ("<?xml version=\"1.0\"?>\n<routes/>".into(), "line 2: this XML is `<routes>`"),
        (with("2,3,\"1\"1,1"), "line 8: text follows a closing quote"),
        (
            with("2,01.03.2024,1,1"),
            "line 8: the time is `01.03.2024`, which is not a number, h:mm:ss or an ISO date",
        ),
        (
            "0 9 0 9 0 9\n0 a 1 1\n1 a 1 1\n2 a 1 1\n3 a 1 1\n4 a 1".into(),
            "line 6: `4 a 1` is not `time id x y`",
        ),
        ("0\n1\n1\n0\n5\n2\n2\n7\n".into(), "line 8: `7` is not a DisasterArea status"),
        (
            "$node_(0) set X_ 1\n$node_(0) set Y_ 1\n$ns_ at 1 \"$node_(0) setdest 5 5 1.2 0\""
                .into(),
            "line 3: `$node_(0)` has a setdest of four numbers",
        ),
        ("id,t\0\0,x".into(), "not a text file"),
    ] {
        let refusal = try_replay(&file, &[]).map(drop).expect_err(&file).to_string();
        assert!(refusal.contains(message), "{refusal}\n{file}");
    }
}

#[test]
fn an_impossible_jump_is_a_teleport_and_a_fast_entity_is_not() {
    let x = |id: f64, t: f64| match id as u32 {
        1 if t >= 5.0 => t + 400.0,
        2 if t == 8.0 => 300.0,
        3 => 40.0 * t,
        _ => t,
    };
    let file =
        "id t x y\n".to_owned() + &grid(6, 20, |id, t| format!("{id} {t} {} {id}", x(id, t)));
    let tracks = replay(&file, &[]).tracks;
    assert_eq!(
        tracks.iter().take(4).map(jumps).collect::<Vec<_>>(),
        [&[5.0][..], &[8.0, 9.0], &[], &[]]
    );
    assert_eq!([4.9, 5.0].map(|t| tracks[0].position(t).x), [4.0, 405.0]);
    assert!(replay(&file, &[("max-speed", "1000")]).tracks.iter().all(|t| jumps(t).is_empty()));
    let lone = replay("id t x y\n1 0 0 0\n1 1 0 0\n1 2 900 0\n1 3 900 0", &[]);
    assert_eq!(jumps(&lone.tracks[0]), [2.0]);
}

#[test]
fn an_ns2_node_follows_its_latest_order() {
    let script = r#"# nodes: 2
        set god_ [God instance]
        $node_(7) set X_ 0.0
        $node_(7) set Y_ 0.0
        $node_(7) set Z_ 0.0
        $god_ set-dist 0 1 2
        $ns_ at 6.0 "$node_(7) setdest 40.0 30.0 5.0" ;# cuts the first order short
        $ns_ at 2.0 "$node_(7) setdest 100.0 0.0 10.0"
        $ns_ at 3.0 "$god_ set-dist 0 1 1"
        $ns_ at 13.0 "$node_(7) setdest 0.0 0.0 0.0"
        $ns_ at 15.0 "$node_(7) set X_ 7.0"
        $ns_ at 15.0 "$node_(7) set Y_ 8.0"
        $ns_ at 16.0 "$node_(7) setdest 7.0 12.0 1.0""#;
    let movement = replay(script, &[]);
    let node = &movement.tracks[0];
    let places = [1.0, 6.0, 9.0, 14.0, 15.0, 30.0].map(|t| node.position(t)).map(|at| (at.x, at.y));
    assert_eq!(
        places,
        [(0.0, 0.0), (40.0, 0.0), (40.0, 15.0), (40.0, 30.0), (7.0, 8.0), (7.0, 12.0)]
    );
    assert_eq!(
        (movement.duration, jumps(node), node.name.as_deref()),
        (20.0, vec![15.0], Some("7"))
    );
}

#[test]
fn a_bonnmotion_node_waits_before_its_first_waypoint_and_after_its_last() {
    let flat = replay("2 0 0 4 10 0 6 10 10\n0 50 50 9 50 59\n", &[]);
    let node = &flat.tracks[1];
    let places = [0.0, 3.0, 8.0].map(|t| node.position(t)).map(|at| (at.x, at.y));
    assert_eq!(places, [(0.0, 0.0), (5.0, 0.0), (10.0, 10.0)]);
    assert_eq!((node.joins, node.leaves, flat.duration), (0.0, None, 9.0));
    let solid = replay("#3D\n2 0 0 7 4 10 0 9 6 10 10 9\n0 50 50 1 9 50 59 1\n", &[]);
    assert_eq!(solid.tracks[1].position_3d(3.0), Vec3::new(5.0, 0.0, 8.0));
}

#[test]
fn fcd_has_vehicles_and_persons_whose_ids_may_be_the_same() {
    let step = |t: &str, x: &str| {
        format!(
            r#"<timestep time="{t}"><vehicle id="a&amp;b" x="{x}" y="0" speed="1"/>
            <person id="a&amp;b" x="0" y="{x}"></person></timestep>"#
        )
    };
    let body =
        format!("<fcd-export>{}{}</fcd-export>", step("100.00", "0"), step("00:01:42", "0.001"));
    let movement = replay(&format!("<?xml version=\"1.0\"?>\n{body}"), &[]);
    let names: Vec<_> = movement.tracks.iter().filter_map(|track| track.name.as_deref()).collect();
    assert_eq!((names, movement.duration), (vec!["person a&b", "a&b"], 2.0));
    assert_eq!(movement.tracks[1].position(1.0), Point::new(0.0005, 0.0));
    let geo = replay(&format!("<!-- <fcd-output.geo value=\"true\"/> -->{body}"), &[]);
    assert!((geo.world.size().y - 110.574).abs() < 1e-3);
}
