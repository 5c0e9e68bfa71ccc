//! What the plugin tells the game. Read each with a `MessageReader`.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use neighbourcast_node::{
    Bytes, Event as RawEvent, JoinError, ListedWorld, MessageId, ObjectError, ObjectId,
    ObjectRefusal, PeerId, PlayerId, Record, RemovalCause, SendFailure, TransactionId, Via,
};

/// Declares a message for each of these events, with the event's fields.
macro_rules! event_messages {
    ($($(#[$doc:meta])* $name:ident from $event:ident {
        $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
    })*) => {
        $(
            $(#[$doc])*
            #[derive(Message, Clone, Debug, PartialEq)]
            #[non_exhaustive]
            pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }
        )*

        pub(crate) fn register(app: &mut App) {
            app.add_message::<NodeEvent>().add_message::<JoinFailed>().add_message::<SyncFailed>();
            $(app.add_message::<$name>();)*
        }

        pub(crate) fn write(world: &mut World, event: RawEvent) {
            match event.clone() {
                $(RawEvent::$event { $($field,)* .. } => {
                    world.write_message($name { $($field,)* });
                })*
                _ => {}
            }
            world.write_message(NodeEvent(event));
        }
    };
}

event_messages! {
    /// A tracker has admitted the player.
    Joined from Joined {
        /// The id by which others know the player.
        id: PeerId,
        /// The player, which is the same each time.
        player: PlayerId,
        /// Whether the tracker has made it a referee.
        is_referee: bool,
    }
    /// The tracker has removed the player, and the connection is gone.
    PlayerRemoved from Removed {
        /// Why, for the game.
        cause: RemovalCause,
        /// Why, for the player.
        reason: String,
    }
    /// A message, cast or publication has arrived.
    Received from Message {
        /// The sender.
        from: PeerId,
        /// What it sent.
        data: Bytes,
        /// How it was addressed.
        via: Via,
        /// When it was sent, on the world's clock.
        sent_at: Duration,
    }
    /// A peer's state has arrived or changed.
    StateChanged from State {
        /// Whose.
        peer: PeerId,
        /// The state.
        data: Bytes,
    }
    /// A reliable message was given up.
    SendFailed from SendFailed {
        /// What the call returned.
        id: MessageId,
        /// The receiver, if it was ever known.
        to: Option<PeerId>,
        /// Why.
        reason: SendFailure,
    }
    /// The answer to a spawn, or to a [`Share`](crate::Share).
    ObjectSpawned from Spawned {
        /// Which.
        object: ObjectId,
        /// Whether the tracker has recorded it.
        result: Result<(), ObjectRefusal>,
    }
    /// The answer to a claim.
    Claimed from Claimed {
        /// Which object.
        object: ObjectId,
        /// Whether we won.
        result: Result<(), ObjectRefusal>,
    }
    /// The answer to a take.
    Taken from Taken {
        /// Which object.
        object: ObjectId,
        /// Its data, if we won.
        result: Result<Bytes, ObjectRefusal>,
    }
    /// The answer to a release.
    ObjectReleased from Released {
        /// Which.
        object: ObjectId,
        /// Whether others may now be given it.
        result: Result<(), ObjectRefusal>,
    }
    /// A message has arrived for an object that we own.
    ObjectMessage from ObjectMessage {
        /// Which.
        object: ObjectId,
        /// The sender.
        from: PeerId,
        /// What it sent.
        data: Bytes,
    }
    /// A change to a persistent object was accepted, and is not known to be stored.
    Unsaved from Unsaved {
        /// Which object.
        object: ObjectId,
    }
    /// The answer to `get` or `watch`, or a change to a watched record.
    RecordRead from Record {
        /// The record's name.
        name: String,
        /// Whose it is, if it was asked for with a player.
        player: Option<PlayerId>,
        /// The record.
        result: Result<Record, ObjectRefusal>,
    }
    /// The answer to `transact` or `put`.
    Transacted from Transacted {
        /// What the call returned; none if an earlier session of this player made it.
        id: Option<TransactionId>,
        /// Its tag.
        tag: Option<String>,
        /// The objects that it spawned, if it was made.
        result: Result<Vec<ObjectId>, ObjectRefusal>,
    }
    /// The answer to `enter_world`. Put the `LocalPlayer` at its new place when this comes.
    WorldEntered from WorldEntered {
        /// The world's name.
        world: String,
        /// Whether the player is there now.
        result: Result<(), ObjectRefusal>,
    }
    /// The answer to `worlds`.
    WorldsListed from Worlds {
        /// The listed worlds, the fullest first.
        result: Result<Vec<ListedWorld>, ObjectRefusal>,
    }
}

/// Every event of the node, in order. Some come only in this way, such as that the tracker is lost.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct NodeEvent(pub RawEvent);

/// A [`Join`](crate::Join) failed. The error's text is fit to show to the player, and is logged.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct JoinFailed(pub JoinError);

impl JoinFailed {
    pub(crate) fn logged(error: JoinError) -> Self {
        tracing::error!("cannot join: {error}");
        Self(error)
    }
}

/// An entity could not be shared or sent, as when its `Transform` is not finite. It is also logged.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SyncFailed {
    /// Which.
    pub entity: Entity,
    /// Why.
    pub error: ObjectError,
}

impl SyncFailed {
    pub(crate) fn logged(entity: Entity, error: ObjectError) -> Self {
        tracing::warn!("cannot send {entity}: {error}");
        Self { entity, error }
    }
}
