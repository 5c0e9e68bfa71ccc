//! The report on a phone, and in the dark.

use serde_json::json;

use super::Report;

const BUSY: &str = "--strategies basic,log-ttl,probabilistic,predictive,mesh --duration 4 \
                    --sweep latency=1,200 --fault tracker-down@1..2";

/// WCAG's contrast of two CSS colours.
fn contrast(a: &str, b: &str) -> f64 {
    let luminance = |colour: &str| {
        let parts = colour.trim_start_matches("rgb(").trim_end_matches(')').split(", ");
        let linear = parts.map(|part| match part.parse::<f64>().unwrap() / 255.0 {
            dim if dim <= 0.04045 => dim / 12.92,
            bright => ((bright + 0.055) / 1.055).powf(2.4),
        });
        linear.zip([0.2126, 0.7152, 0.0722]).map(|(part, weight)| part * weight).sum::<f64>() + 0.05
    };
    (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
}

#[test]
fn text_is_legible_and_the_scrubber_is_wide_in_any_window() {
    let Some(mut report) = Report::of(BUSY) else { return };
    for width in [390, 560, 768, 1280] {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": true});
        report.page.call("Emulation.setDeviceMetricsOverride", screen);
        assert_eq!(report.page.eval("document.documentElement.scrollWidth"), width);
        let shown = "all(document, 'figure svg').filter((it) => it.checkVisibility())";
        assert_eq!(
            report.page.eval(&format!("{shown}.length")),
            report.page.eval("all(document, 'figure').length")
        );
        let texts: Vec<(String, f64, bool)> = report.get(&format!(
            "{shown}.flatMap((svg) => all(svg, 'text').map((text) => {{
                const [own, frame] = [text, svg].map((it) => it.getBoundingClientRect());
                return [text.textContent, parseFloat(style(text).fontSize) * svg.getScreenCTM().a,
                    own.left >= frame.left && own.right <= frame.right
                        && own.top >= frame.top && own.bottom <= frame.bottom];
            }}))"
        ));
        let poor = texts.iter().find(|(_, pixels, is_inside)| *pixels < 11.0 || !is_inside);
        assert_eq!(poor, None, "at {width} px");
        assert!(report.get::<f64>("time.getBoundingClientRect().width") > 300.0, "at {width} px");
    }
}

#[test]
fn every_curve_and_label_stands_out_in_the_light_and_in_the_dark() {
    // Ten lines of one strategy use up every colour.
    let flags = "--strategy mesh --duration 2 --sweep latency=1,2,3,4,5,6,7,8,9,10";
    let Some(mut report) = Report::of(flags) else { return };
    let papers = ["light", "dark"].map(|scheme| {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        report.page.call("Emulation.setEmulatedMedia", features);
        let paper: String = report.get("style(plot('cost').firstChild).fill");
        for (selector, paint, count, least) in
            [("svg .line, svg .marker", "stroke", 10, 3.0), ("svg text", "fill", 2, 4.5)]
        {
            let colours: Vec<String> = report.get(&format!(
                "[...new Set(all(document, '{selector}').map((it) => style(it).{paint}))]"
            ));
            assert_eq!(colours.len(), count);
            for colour in colours {
                assert!(contrast(&colour, &paper) >= least, "{colour} on {paper}");
            }
        }
        paper
    });
    assert!(contrast(&papers[0], &papers[1]) > 10.0, "{papers:?}");
}

#[test]
fn a_phone_keeps_the_labels_in_sight_and_paper_has_every_column() {
    let Some(mut report) = Report::of(&format!("{BUSY} --seeds 2")) else { return };
    report.page.resize(390, 800);
    report.page.eval("document.querySelector('.sheet').scrollLeft = 300");
    report.page.wait_for(
        "((sheet) => sheet.scrollLeft > 200 && all(sheet, 'td.label').every((cell) =>
            cell.getBoundingClientRect().left >= sheet.getBoundingClientRect().left)
        )(document.querySelector('.sheet'))",
    );

    // The width of A4 within a browser's usual margins.
    report.page.resize(718, 1000);
    report.page.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
    let printed = "all(document, 'th').filter((it) => it.checkVisibility())";
    let right = format!("Math.max(...{printed}.map((it) => it.getBoundingClientRect().right))");
    assert!(report.get::<f64>(&right) <= 718.0);
    let printed: Vec<String> = report.get(&format!("{printed}.map((it) => it.textContent)"));
    let shown: Vec<String> = report.get("texts(document, 'section > .sheet th')");
    assert!(shown.len() > 10 && shown.iter().all(|it| printed.contains(it)), "{printed:?}");
}
