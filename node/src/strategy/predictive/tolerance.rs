//! How wrong one viewer's picture of us is, against what is allowed at its distance.

use neighbourcast_node::{
    Overlay,
    strategy::{Course, Mover, Time, Told},
};

use super::tuning::{ERROR_LOOKAHEAD, FACING_TOLERANCE, FAR_TOLERANCE, POSE_DELAY};

/// How far apart an estimate and the truth will be within the next `seconds`.
#[inline]
pub fn gap(estimate: &Course, truth: &Course, seconds: f64) -> f64 {
    let offset = estimate.position - truth.position;
    offset.length().max((offset + (estimate.velocity - truth.velocity) * seconds).length())
}

/// What one viewer's picture of us may be off by.
pub struct Tolerance {
    distance: f64,
    /// The least that it can shrink to.
    precision: f64,
    /// The units a second by which that can shrink, as the two close in.
    tightening: f64,
    angle: f64,
    pose_delay: f64,
}

impl Tolerance {
    /// `share` is of the distance between the two. `beyond` is how far they are from needing a link.
    #[inline]
    pub fn new(overlay: &Overlay, me: &Mover, them: &Mover, share: f64, beyond: f64) -> Self {
        let (apart, reach) = (me.distance(them), them.interest.reach(me.interest).max(0.0));
        let precision = overlay.precision(reach);
        let (near, far) = (precision.max(share * apart), FAR_TOLERANCE * beyond);
        let slope = share + if beyond > 0.0 { FAR_TOLERANCE } else { 0.0 };
        // Whoever is out of range, or cannot see us, has no use for our looks until its next status.
        let range = if beyond > 0.0 { f64::INFINITY } else { apart / reach.max(f64::MIN_POSITIVE) };
        Self {
            distance: (near + far).max(f64::MIN_POSITIVE),
            precision,
            tightening: slope * me.course.velocity.distance(them.course.velocity),
            angle: FACING_TOLERANCE.0 + FACING_TOLERANCE.1 * range,
            pose_delay: POSE_DELAY * range,
        }
    }

    /// The error of a viewer who was last `told` this, in tolerances, and the least seconds until
    /// it could reach `limit` of them if we keep our course. Our pose was last changed at `posed`.
    #[inline]
    pub fn error(
        &self,
        overlay: &Overlay,
        me: &Mover,
        told: &Told,
        posed: Time,
        limit: f64,
    ) -> (f64, f64) {
        let (now, looks) = (overlay.now(), overlay.appearance());
        let estimate = told.mover.course.after(now.secs_since(told.at));
        let gap = gap(&estimate, &me.course, ERROR_LOOKAHEAD);
        let growth = estimate.velocity.distance(me.course.velocity).max(f64::MIN_POSITIVE);
        let mut calm = ((limit * self.distance - gap) / (growth + limit * self.tightening))
            .max((limit * self.precision - gap) / growth);
        let mut error =
            (gap / self.distance).max(told.appearance.facing.angle_to(looks.facing) / self.angle);
        if told.appearance.pose != looks.pose {
            let waited = now.secs_since(posed) + ERROR_LOOKAHEAD;
            error = error.max(waited / self.pose_delay.max(f64::MIN_POSITIVE));
            calm = calm.min(limit * self.pose_delay - waited);
        }
        if told.teleports != overlay.teleports() || told.mover.interest != me.interest {
            error = f64::INFINITY;
        }
        (error, if error > limit { 0.0 } else { calm })
    }
}
