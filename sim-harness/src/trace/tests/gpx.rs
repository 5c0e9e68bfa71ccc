//! GPX.

use super::*;

const WALK: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="a watch" xmlns="http://www.topografix.com/GPX/1/1">
<metadata><name>Sunday</name><time>2020-01-01T00:00:00Z</time></metadata>
<wpt lat="1" lon="1"><name>Far away</name></wpt>
<trk><name>Ann &amp; <![CDATA[<Bo>]]></name><trkseg>
<trkpt lat="52.000" lon="13.000"><ele>30</ele><time>2024-03-01T10:00:00Z</time></trkpt>
<trkpt lat="52.0005" lon="13.000"><time>2024-03-01T10:00:00Z</time></trkpt>
</trkseg><trkseg><trkpt lat="52.5" lon="13.5"/>
<trkpt lon="13.000" lat="52.001"><time> 2024-03-01T11:01:40+01:00 </time>
<extensions><x:time>7</x:time><x:ele>900</x:ele></extensions></trkpt>
</trkseg></trk>
<trk><trkseg>
<trkpt lat="52.000" lon="13.001"><time>2024-03-01T10:00:20Z</time></trkpt>
<trkpt lat="52.000" lon="13.002"><time>2024-03-01T10:00:50.5Z</time></trkpt>
</trkseg></trk>
</gpx>"#;

fn names(file: &str) -> Vec<String> {
    replay(file, &[]).tracks.into_iter().filter_map(|track| track.name).collect()
}

#[test]
fn each_track_is_an_entity_in_metres() {
    assert_eq!(names(WALK), ["Ann & <Bo>", "track 2"]);
    let Movement { tracks, duration, .. } = replay(WALK, &[]);
    assert_eq!((duration, tracks[1].joins, tracks[1].leaves), (100.0, 20.0, Some(50.5)));
    let way = tracks[0].position_3d(100.0) - tracks[0].position_3d(0.0);
    // A thousandth of a degree of latitude is 111.27 m there.
    assert!((way - Vec3::new(0.0, 111.27, 0.0)).length() < 0.05, "{way:?}");
    assert_eq!(tracks[0].position_3d(100.0).z, 30.0);

    let account = Trace::from_bytes(WALK.as_bytes(), &Scenario::default()).unwrap().to_string();
    for remark in ["without a time: 1", "repeat a time: 1", "routes left out: 1"] {
        assert!(account.contains(remark), "{account}");
    }
}

#[test]
fn tracks_of_one_name_stay_apart() {
    let file = WALK.replace("Ann &amp; <![CDATA[<Bo>]]>", "Run");
    assert_eq!(
        names(&file.replace("<trk><trkseg>", "<trk><name>Run</name><trkseg>")),
        ["Run", "Run, track 2"]
    );
}

#[test]
fn a_broken_file_or_a_mere_plan_is_refused() {
    for (file, message) in [
        (WALK.replace("lat=\"52.001\"", ""), "line 9: the attribute `lat` is missing"),
        (WALK.replace("52.001", "152.001"), "line 9: this is not a longitude and a latitude"),
        (WALK.replace("2024-03-01T10:00:20Z", "noon"), "line 13: the time is `noon`"),
        (WALK.replace("</gpx>", ""), "the file ends before `</gpx>`"),
        (WALK.replace("time>", "desc>"), "no track with times"),
        ("<gpx><rte><rtept lat='1' lon='2'/></rte></gpx>".into(), "no track with times"),
        ("<gpx/>".into(), "holds no positions"),
    ] {
        let refusal = try_replay(&file, &[]).map(drop).expect_err(&file).to_string();
        assert!(refusal.contains(message), "{refusal}\n{file}");
    }
}
