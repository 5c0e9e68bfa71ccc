//! Degrees, axes and dates.

use super::*;

fn account(file: &str, flags: &[(&str, &str)]) -> String {
    let mut scenario = Scenario::default();
    flags.iter().for_each(|(key, value)| scenario.set(key, value).unwrap());
    Trace::from_bytes(file.as_bytes(), &scenario)
        .map_or_else(|it| it.to_string(), |it| it.to_string())
}

fn apart(movement: &Movement) -> f64 {
    let place = |name| {
        movement.tracks.iter().find(|it| it.name.as_deref() == Some(name)).unwrap().position(0.5)
    };
    place("a").distance(place("b"))
}

fn standing(places: &[(&str, f64, f64)]) -> String {
    places.iter().map(|(id, x, y)| format!("{id},0,{x},{y}\n{id},1,{x},{y}\n")).collect()
}

#[test]
fn distances_hold_over_many_latitudes_across_longitude_180_and_at_a_pole() {
    // On the WGS 84 ellipsoid, 0.001° of longitude is 55.80 m at 60° and 106.49 m at 17°.
    for (places, metres) in [
        (vec![("a", 20.0, 60.0), ("b", 20.001, 60.0), ("far", 20.0, 24.0)], 55.80),
        (vec![("a", 20.0, 60.0), ("b", 20.001, 60.0), ("no fix", 0.0, 0.0)], 55.80),
        (vec![("a", 179.9996, -17.0), ("b", -179.9994, -17.0)], 106.49),
        (vec![("a", 0.0, 89.999), ("b", 180.0, 89.999)], 223.39),
        (vec![("a", 0.0, 0.0), ("b", 0.001, 0.0)], 111.32),
    ] {
        let found = apart(&replay(&format!("id,t,lon,lat\n{}", standing(&places)), &[]));
        assert!((found / metres - 1.0).abs() < 0.01, "{found} m in {places:?}");
    }
    let globe = format!("id,t,lon,lat\n{}", standing(&[("a", 10.0, 50.0), ("b", 140.0, -30.0)]));
    assert!(account(&globe, &[]).contains("no flat map keeps distances within 1%"));
}

#[test]
fn what_looks_like_degrees_gets_a_remark_until_the_flag_settles_it() {
    let file = "id,t,x,y\n".to_owned()
        + &grid(2, 9, |id, t| {
            format!("{},{t},{},{}", ["a", "b"][id as usize - 1], 8.0 + t / 1e4, 48.0 + id / 500.0)
        });
    assert!(account(&file, &[]).contains("give --degrees"));
    assert!(!account(&file, &[("degrees", "false")]).contains("degrees"));
    assert!((apart(&replay(&file, &[("degrees", "true")])) - 222.4).abs() < 0.1);
    assert!(!account(CLEAN, &[]).contains("degrees"));
}

#[test]
fn sumos_geo_option_counts_however_it_was_written() {
    let step = |t| {
        format!(
            r#"<timestep time="{t}"><vehicle id="a" x="8" y="48"/><vehicle id="b" x="8" y="48.002"/></timestep>"#
        )
    };
    for (value, metres) in [("true", 222.38), ("1", 222.38), ("True", 222.38), ("false", 0.002)] {
        let option = format!(r#"<output><fcd-output.geo value="{value}"/></output>"#);
        for head in [
            format!("<!-- {option} --><fcd-export>"),
            format!("<fcd-export><metadata>{option}</metadata>"),
        ] {
            let found = apart(&replay(&format!("{head}{}{}</fcd-export>", step(0), step(1)), &[]));
            assert!((found / metres - 1.0).abs() < 1e-3, "{found} under {head}");
        }
    }
}

#[test]
fn a_flat_y_beside_a_moving_z_gets_a_remark_until_the_flag_settles_it() {
    let rows = grid(2, 9, |id, t| {
        format!("{t},{},{t},1.08,{}", ["a", "b"][id as usize - 1], 150.0 * id + t)
    });
    let file = format!("Timestamp,Player,PosX,PosY,PosZ\n{rows}");
    assert!(account(&file, &[]).contains("if `PosY` is the height, give --up y"));
    assert!(!account(&file, &[("up", "z")]).contains("--up"));
    let upright = replay(&file, &[("up", "y")]);
    assert_eq!((apart(&upright), upright.tracks[0].position_3d(0.0).z), (150.0, 1.08));
    assert_eq!(nameless(replay(&rows, &[("columns", "t,id,x,z,y")])), nameless(upright));
    assert!(account(CLEAN, &[("up", "y")]).contains("needs a column of z"));
}

#[test]
fn every_iso_form_of_one_instant_reads_the_same() {
    for form in [
        "2024-03-01T10:30:00Z",
        "2024-03-01 10:30:00",
        "2024-03-01t10:30",
        "20240301T103000Z",
        "20240301T1030",
        "2024-03-01T11:30:00+01:00",
        "2024-03-01T11:30:00+0100",
        "2024-03-01 05:30:00 -05",
        "2024-03-01T10:30:00,000",
        "2024-03-01 10:30:00 UTC",
        "2024-03-01T10.5",
        "2024-061T10:30",
        "2024061T1030Z",
        "2024-W09-5T10:30:00",
        "2024W095T103000",
        "2024-02-29T24:00-10:30",
        "2024-03-01T11:30:00+01:00[Europe/Paris]",
    ] {
        assert_eq!(number::time(form), Some(1_709_289_000.0), "{form}");
    }
    assert_eq!(
        ["2024-03-01", "T10:30", "11:30:00+01:00"].map(number::time),
        [1_709_251_200.0, 37_800.0, 37_800.0].map(Some)
    );
    assert_eq!(
        ["2024-02-30T10:30", "10:30", "2024-03-01T24:01", "T", "Z"].map(number::time),
        [None; 5]
    );
}

#[test]
fn compact_dates_are_dates_and_advice_names_only_a_unit_that_fits() {
    let table = |first: &str, last: &str| format!("id,time,x,y\n1,{first},0,0\n1,{last},9,0");
    for (first, last) in [
        ("20240301105800", "20240301110300"),
        ("202403011058", "202403011103"),
        ("20240301105800250", "20240301110300250"),
    ] {
        assert_eq!(replay(&table(first, last), &[]).duration, 300.0);
    }
    assert!(
        account(&table("1709289000000000", "1709289300000000"), &[])
            .ends_with("--time-scale 0.000001")
    );
    assert!(account(&table("20240301105800", "20240301116300"), &[]).ends_with("as --time-scale"));
}
