//! A game's calls about its player, its neighbours and its messages.

use js_sys::{Array, Object, Reflect};
use neighbourcast_node::{Target, core::TrackerState, limits};
use wasm_bindgen::prelude::*;

use crate::{
    arguments::*,
    driver::{Core, now},
    errors::Result,
    records::record,
    rows,
};

/// How far from now a frame is drawn: from -1 to 1 s.
pub fn lead(ahead: &JsValue) -> Result<f64> {
    const FINITE: Kind<f64> = Kind::new("a number", |it| it.as_f64().filter(|it| it.is_finite()));
    FINITE.read("ahead", ahead).map(|ahead| ahead.clamp(-1.0, 1.0))
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = move)]
    pub fn move_to(&mut self, to: &JsValue, options: &JsValue) -> Result<()> {
        let options = Options::of(options, &["velocity", "facing", "pose"])?;
        let (to, velocity) = (PLACE.read("to", to)?, options.get("velocity", VELOCITY)?);
        let (pose, facing) = (options.get("pose", TEXT)?, options.get("facing", QUATERNION)?);
        let (peer, now) = (&mut self.page.peer, now());
        // The move comes last, so that any status which it calls for holds all of these.
        pose.map_or(Ok(()), |pose| peer.set_pose(now, &pose))?;
        facing.map_or(Ok(()), |facing| peer.set_facing(now, facing))?;
        Ok(peer.move_to(now, to, velocity)?)
    }

    pub fn teleport(&mut self, to: &JsValue) -> Result<()> {
        Ok(self.page.peer.teleport(now(), PLACE.read("to", to)?)?)
    }

    #[wasm_bindgen(js_name = setSight)]
    pub fn set_sight(&mut self, radius: &JsValue) -> Result<()> {
        Ok(self.page.peer.set_sight(now(), NUMBER.read("radius", radius)?)?)
    }

    #[wasm_bindgen(js_name = setPresence)]
    pub fn set_presence(&mut self, radius: &JsValue) -> Result<()> {
        Ok(self.page.peer.set_presence(now(), NUMBER.read("radius", radius)?)?)
    }

    #[wasm_bindgen(js_name = setState)]
    pub fn set_state(&mut self, data: &JsValue) -> Result<()> {
        Ok(self.page.peer.set_state(now(), &DATA.read("data", data)?)?)
    }

    #[wasm_bindgen(unchecked_return_type = "api.Neighbour[]")]
    pub fn view(&mut self, ahead: &JsValue) -> Result<Array> {
        self.page.peer.refresh_view(now(), lead(ahead)?, &mut self.view);
        Ok(rows::neighbours(&self.view))
    }

    pub fn time(&self) -> f64 {
        self.page.peer.world_time(now()).as_secs_f64()
    }

    pub fn send(&mut self, to: &JsValue, data: &JsValue, options: &JsValue) -> Result<f64> {
        let how = Options::of(options, &["reliable", "priority", "maxAge"])?.sending()?;
        Ok(self.page.peer.send_with(now(), id(to)?, &DATA.read("data", data)?, how)?.0 as f64)
    }

    pub fn cast(&mut self, data: &JsValue, options: &JsValue) -> Result<f64> {
        let options = Options::of(options, &["reliable", "priority", "maxAge", "radius"])?;
        let (how, radius) = (options.sending()?, options.get("radius", NUMBER)?);
        Ok(self.page.peer.cast(now(), &DATA.read("data", data)?, how, radius)?.0 as f64)
    }

    pub fn publish(&mut self, to: &JsValue, data: &JsValue) -> Result<f64> {
        let target = match Options::among_others(to)?.get("group", TEXT)? {
            Some(group) => Options::of(to, &["group"]).map(|_| Target::Group(group))?,
            None => match area(to)? {
                Area::Disc(disc) => Target::Area(disc),
                Area::Sphere(sphere) => Target::Sphere(sphere),
            },
        };
        Ok(self.page.peer.publish(now(), target, &DATA.read("data", data)?)?.0 as f64)
    }

    pub fn subscribe(&mut self, to: &JsValue) -> Result<()> {
        Ok(match area(to)? {
            Area::Disc(disc) => self.page.peer.subscribe(now(), disc),
            Area::Sphere(sphere) => self.page.peer.subscribe_sphere(now(), sphere),
        }?)
    }

    pub fn unsubscribe(&mut self, from: &JsValue) -> Result<()> {
        area(from).map(|area| match area {
            Area::Disc(disc) => self.page.peer.unsubscribe(now(), disc),
            Area::Sphere(sphere) => self.page.peer.unsubscribe_sphere(now(), sphere),
        })
    }

    #[wasm_bindgen(js_name = joinGroup)]
    pub fn join_group(&mut self, name: &JsValue) -> Result<()> {
        Ok(self.page.peer.join_group(now(), &TEXT.read("name", name)?)?)
    }

    #[wasm_bindgen(js_name = leaveGroup)]
    pub fn leave_group(&mut self, name: &JsValue) -> Result<()> {
        TEXT.read("name", name).map(|name| self.page.peer.leave_group(now(), &name))
    }

    pub fn block(&mut self, peer: &JsValue) -> Result<()> {
        Ok(self.page.peer.block(now(), id(peer)?)?)
    }

    pub fn unblock(&mut self, peer: &JsValue) -> Result<()> {
        id(peer).map(|peer| self.page.peer.unblock(peer))
    }

    #[wasm_bindgen(js_name = setTicket)]
    pub fn set_ticket(&mut self, ticket: &JsValue) -> Result<()> {
        Ok(self.page.peer.set_ticket(&TEXT.read("ticket", ticket)?)?)
    }

    #[wasm_bindgen(unchecked_return_type = "api.Stats")]
    pub fn stats(&self) -> JsValue {
        let stats = self.page.stats();
        record! {
            hasTracker: matches!(self.page.peer.tracker_state(), TrackerState::Joined { .. }),
            population: stats.population,
            contacts: stats.contacts,
            listed: stats.listed,
            links: stats.links,
            waitingBytes: stats.waiting_bytes,
            malformed: stats.malformed as f64,
            overLimit: stats.over_limit as f64,
            bytesSent: stats.bytes_sent as f64,
            bytesReceived: stats.bytes_received as f64,
            castsDropped: stats.casts_dropped as f64,
            uploadLimit: stats.upload_limit.map_or(JsValue::NULL, |it| (it as f64).into()),
        }
    }

    #[wasm_bindgen(unchecked_return_type = "Record<string, number>")]
    pub fn limits() -> Object {
        let all = Object::new();
        for &(name, limit) in limits::BY_NAME {
            let _ = Reflect::set(&all, &name.into(), &limit.into());
        }
        all
    }
}
