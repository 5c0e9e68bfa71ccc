//! The connection's calls that send messages, and that choose which to hear.

use godot::{global::Error, prelude::*};
use neighbourcast_node::{self as node, Disc, MessageId, SendOptions, Sphere, Target};

use crate::{
    connection::Neighbourcast,
    values::{self, Fault},
};

#[godot_api(secondary)]
impl Neighbourcast {
    /// Sends to one peer, and gives the message's id, or -1 if it is refused.
    ///
    /// When not all can go at once, a higher `priority` goes first, and a message waits for at
    /// most `max_age` seconds, if that is not 0.
    #[func]
    fn send(
        &mut self,
        to: GString,
        data: Variant,
        #[opt(default = true)] reliable: bool,
        #[opt(default = 0)] priority: i64,
        #[opt(default = 0.0)] max_age: f64,
    ) -> i64 {
        self.post(|node| {
            let options = options(reliable, priority, max_age)?;
            Ok(node.send_with(values::id(&to)?, values::bytes(&data)?, options)?)
        })
    }

    /// As `send()`, to all who see the player, or to those within `radius` if that is not 0.
    #[func]
    fn cast(
        &mut self,
        data: Variant,
        #[opt(default = true)] reliable: bool,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 0)] priority: i64,
        #[opt(default = 0.0)] max_age: f64,
    ) -> i64 {
        self.post(|node| {
            let options = options(reliable, priority, max_age)?;
            Ok(node.cast_with(values::bytes(&data)?, options, (radius != 0.0).then_some(radius))?)
        })
    }

    /// Sends reliably to a group's members, at any distance. It gives what `send()` gives.
    #[func]
    fn publish_to_group(&mut self, group: GString, data: Variant) -> i64 {
        self.post(|node| Ok(node.publish(Target::Group(group.to_string()), values::bytes(&data)?)?))
    }

    /// Sends reliably to those whose areas meet this one. It gives what `send()` gives.
    #[func]
    fn publish_to_area(&mut self, centre: Variant, radius: f64, data: Variant) -> i64 {
        self.post(|node| {
            let target = match area(&centre, radius)? {
                Area::Disc(disc) => Target::Area(disc),
                Area::Sphere(sphere) => Target::Sphere(sphere),
            };
            Ok(node.publish(target, values::bytes(&data)?)?)
        })
    }

    /// Listens to an area, however far away: a disc about a `Vector2`, or a sphere about a `Vector3`.
    #[func]
    fn subscribe(&mut self, centre: Variant, radius: f64) -> Error {
        self.act(|node| match area(&centre, radius)? {
            Area::Disc(disc) => Ok(node.subscribe(disc)?),
            Area::Sphere(sphere) => Ok(node.subscribe_sphere(sphere)?),
        })
    }

    /// Undoes a `subscribe()` with the same area.
    #[func]
    fn unsubscribe(&mut self, centre: Variant, radius: f64) -> Error {
        self.act(|node| {
            area(&centre, radius).map(|area| match area {
                Area::Disc(disc) => node.unsubscribe(disc),
                Area::Sphere(sphere) => node.unsubscribe_sphere(sphere),
            })
        })
    }

    /// Listens to a group of players, such as a party. It is not one of Godot's groups of nodes.
    #[func]
    fn join_group(&mut self, group: GString) -> Error {
        self.act(|node| Ok(node.join_group(&group.to_string())?))
    }

    /// Undoes `join_group()`.
    #[func]
    fn leave_group(&mut self, group: GString) -> Error {
        self.act(|node| {
            node.leave_group(&group.to_string());
            Ok(())
        })
    }
}

impl Neighbourcast {
    pub(crate) fn post(
        &mut self,
        send: impl FnOnce(&node::Node) -> Result<MessageId, Fault>,
    ) -> i64 {
        self.call(send).map_or(-1, |id| id.0 as i64)
    }
}

enum Area {
    Disc(Disc),
    Sphere(Sphere),
}

fn area(centre: &Variant, radius: f64) -> Result<Area, Fault> {
    let at = values::position("a centre", centre)?;
    Ok(if centre.get_type() == VariantType::VECTOR2 {
        Area::Disc(Disc::new(at.x, at.z, radius))
    } else {
        Area::Sphere(Sphere::new(at, radius))
    })
}

fn options(reliable: bool, priority: i64, max_age: f64) -> Result<SendOptions, Fault> {
    let priority =
        priority.try_into().map_err(|_| Fault::invalid("a priority must be from -128 to 127"))?;
    let options = if reliable { SendOptions::reliable() } else { SendOptions::unreliable() };
    let (options, max_age) = (options.priority(priority), values::seconds("max_age", max_age)?);
    Ok(if max_age.is_zero() { options } else { options.max_age(max_age) })
}
