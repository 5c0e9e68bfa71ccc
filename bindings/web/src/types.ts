/** What goes into a node and comes out of it. Distances are in world units, and times in seconds. */

/** A peer's, a player's or an object's id: 32 hexadecimal digits. */
export type Id = string;

export interface Vector {
  x: number;
  y: number;
  z: number;
}

/** A position or a velocity. A missing `z` is 0. */
export type VectorLike = readonly number[] | { x: number; y: number; z?: number };

/** A rotation as x, y, z and w. */
export type Quaternion = readonly [number, number, number, number];

/** A string is sent as UTF-8. */
export type Data = string | ArrayBuffer | ArrayBufferView;

/** Data that has arrived. */
export interface Payload {
  /** The bytes as text. Those that are not UTF-8 are replaced. */
  readonly data: string;
  readonly bytes: Uint8Array;
}

export interface JoinOptions {
  /**
   * The tracker's HTTP address, as `ws://HOST:PORT` or `wss://HOST/PREFIX`, or several of one
   * cluster. `ws://KEY@HOST:PORT` accepts only the tracker with that key. Default: the tracker
   * that serves this page from its `/play/`.
   */
  tracker?: string | readonly string[];
  /** The name that others see. Names are not unique; ids are. */
  name?: string;
  /** One of the tracker's worlds, which never mix. Default: the one with the empty name. */
  world?: string;
  /** Where the player starts. Default: the origin. */
  at?: VectorLike;
  /** How far the player sees. Default: 100. */
  sight?: number;
  /** How far beyond their own sight others see this player. Default: 0. */
  presence?: number;
  /** The error allowed in others' drawing of this player, right beside it. Default: a 2,000th of the sight. */
  precision?: number;
  /** Whether height counts for sight, casts and areas. Default: `flat`. */
  space?: "flat" | "3d";
  /** Which axis is the height. Default: `z`. */
  up?: "z" | "y";
  /** A cap on the upload, in bytes a second; at least 8,000. Default: none. */
  budget?: number;
  /** The secret, for a tracker that has one. Anybody who can read the page can read it too. */
  secret?: Data;
  /** The ticket, for a tracker that demands one. */
  ticket?: string;
  /** Has the tracker relay all traffic, so that no other player learns an address of this one. */
  hideAddress?: boolean;
  /** Has others see this node even if the tracker makes it a referee. */
  seenAsReferee?: boolean;
  /** 32 random bytes from which the node's id follows. Default: a key that lasts as long as the tab, over reloads too. */
  key?: Uint8Array;
  /** STUN and TURN servers, which pages behind different routers need. Default: none is contacted. */
  iceServers?: RTCIceServer[];
  /** How long joining may take. Default: 10. */
  joinTimeout?: number;
}

/** A neighbour or an object as it truly was `delay` before the frame. This is the thing to draw. */
export interface Interpolated extends Vector {
  velocity: Vector;
  facing: Quaternion;
  pose: string;
  delay: number;
}

/** Something that moves and is seen. `x`, `y` and `z` are the best estimate of where it is now. */
export interface Subject extends Vector {
  id: Id;
  velocity: Vector;
  interpolated: Interpolated;
  facing: Quaternion;
  pose: string;
  /** Changes whenever it teleports or snaps. */
  teleports: number;
}

/** A peer in sight. */
export interface Neighbour extends Subject {
  /** It may hold any character, so show it as text and never as HTML. */
  name: string;
  /** The guess at the present, with corrections spread over 0.2 s. */
  smoothed: Vector;
  sight: number;
  presence: number;
  /** How long its messages take to reach us. */
  delay: number;
  /** Whether its traffic passes through the tracker. */
  relayed: boolean;
  /** Its latest state, once that has arrived. */
  state: Payload | null;
  /** The player behind it, which is the same each time that it joins. */
  player: Id;
}

/** Who may own, change, take or remove an object, besides its editors and the referees. */
export type Access = "anyone" | "creator" | "referee";

/** An object that is in sight, or that this node owns. */
export interface SharedObject extends Subject, Payload {
  owner: Id;
  /** Whether this node owns it, and so must simulate it. */
  mine: boolean;
  persistent: boolean;
  tied: boolean;
  locked: boolean;
  /** Rises with each change of its data or its lock. */
  version: number;
  /** The player who spawned it; null if it was imported. */
  creator: Id | null;
  access: Access;
  editors: Id[];
}

export interface MoveOptions {
  /** Holds until the next move. Without one it is estimated. */
  velocity?: VectorLike;
  facing?: Quaternion;
  /** A short string, such as the name of an animation. */
  pose?: string;
}

export interface SendOptions {
  /** A reliable message arrives once and in order, or `send_failed` names it. Default: true. */
  reliable?: boolean;
  /** From -128 to 127. The higher goes first when not all can go at once. Default: 0. */
  priority?: number;
  /** How long it may wait to be sent. Default: 0.15, and no limit if it is reliable. */
  maxAge?: number;
}

export interface CastOptions extends SendOptions {
  /** Only those this near get it. */
  radius?: number;
}

/** A disc on the ground if `at` has two numbers, and a sphere if it has three. */
export interface Area {
  at: readonly number[];
  radius: number;
}

export interface SpawnOptions {
  at: VectorLike;
  data?: Data;
  velocity?: VectorLike;
  facing?: Quaternion;
  /** All who spawn one key in a world get one object. */
  key?: string;
  /** Whether the tracker keeps it while nobody is near. */
  persistent?: boolean;
  /** Whether it stays with this node at any distance, and goes when this node does. */
  tied?: boolean;
  /** Whether it is locked against others' claims and takes. */
  locked?: boolean;
  /** How long after it is taken a persistent object with a key is back. */
  respawn?: number;
  /** Default: `anyone`. */
  access?: Access;
  /** The players who may change it whatever `access` says. */
  editors?: readonly Id[];
}

export interface RecordOptions {
  /** For a referee: the player whose record it is. */
  player?: Id;
}

/** A record as it was read. A missing one has version 0 and no data. */
export type SavedRecord = { record: string; version: number } & RecordOptions & (Payload | { data: null; bytes: null });

/** What a change demands and does. With only `ifVersion`, it changes nothing but must still hold. */
export interface Edit {
  ifVersion?: number;
  data?: Data;
  remove?: boolean;
}

/** One part of a transaction. */
export type Change =
  | ({ record: string } & RecordOptions & Edit)
  | ({ object: Id; access?: Access; editors?: readonly Id[] } & Edit)
  | { spawn: SpawnOptions };

/** How a transaction ended. `reason` says why nothing changed, such as `changed` or `denied`. */
export type Transacted = { won: true; spawned: Id[] } | { won: false; reason: string };

export interface ListedWorld {
  world: string;
  peers: number;
  hasPassword: boolean;
}

/** Changes to an object. What is not given stays as it is. */
export interface UpdateOptions extends MoveOptions {
  at?: VectorLike;
  /** Whether the move to `at` is a jump, which is never drawn as a slide. */
  teleport?: boolean;
  data?: Data;
  locked?: boolean;
}

/** How a claim ended. `reason` says why it was lost, such as `gone` or `locked`. */
export type Claimed = { won: true } | { won: false; reason: string };
/** How a take ended. The one winner gets the object's data. */
export type Taken = ({ won: true } & Payload) | { won: false; reason: string };

export interface Message extends Payload {
  from: Id;
  via: "direct" | "cast" | "group" | "area";
  group?: string;
  area?: Area;
  /** When it was sent, on the world's clock. */
  sentAt: number;
}

/** What a listener is given, by the event's name. */
export interface Events {
  /** A peer came into view. For any one peer, `entered` and `left` alternate. */
  entered: Neighbour;
  /** A peer in view changed its course, facing or pose. */
  moved: Neighbour;
  /** A peer's state: when it enters, and when it changes. */
  state: { id: Id } & Payload;
  left: { id: Id; name: string; reason: string };
  message: Message;
  /** A reliable message was given up. `message` is the number that sending it returned. */
  send_failed: { message: number; to: Id | null; reason: string };
  /** Traffic with a peer began, or ceased, to pass through the tracker. */
  route: { id: Id; relayed: boolean };
  /** The tracker fell silent. Other pages stay in view, and the node rejoins unaided. */
  tracker_lost: undefined;
  tracker_back: undefined;
  /** Some events were skipped, because too many came at once. */
  lagged: undefined;
  /** The uplink or the page cannot keep up, so the node sends less for a while. */
  overloaded: undefined;
  object_entered: SharedObject;
  object_changed: SharedObject;
  /** It has the object's last place and data. */
  object_left: { id: Id; reason: string } & Vector & Payload;
  owner: { id: Id; owner: Id; mine: boolean };
  /** A message for an object that this node owns. */
  object_message: { id: Id; from: Id } & Payload;
  /** A change to a persistent object was accepted, and is not known to be stored. */
  unsaved: { id: Id };
  /** A record was read, or a watched one has changed. */
  record: SavedRecord;
  /** A transaction that an earlier session of this player made, and never heard the end of. */
  transacted_earlier: { spawned: Id[]; tag?: string };
  /** Likewise for a take that it won. */
  taken_earlier: { id: Id } & Payload;
  /** This node's sight is longer than it may use. It sees some things only within `limit`. */
  sight_limited: { limit: number };
  /** The tracker has removed this node, which has left. `reason` is fit to show to the player. */
  removed: { cause: string; reason: string };
}

export interface Stats {
  hasTracker: boolean;
  /** The peers in this world. */
  population: number;
  /** The peers that this node knows of, those that it lists, and its links to other pages. */
  contacts: number;
  listed: number;
  links: number;
  waitingBytes: number;
  malformed: number;
  overLimit: number;
  /** A browser does not tell the size of headers, so these two hold an estimate of it. */
  bytesSent: number;
  bytesReceived: number;
  castsDropped: number;
  /** The bytes a second to which the node holds itself, if it does. */
  uploadLimit: number | null;
}

/** One player in one frame, for a perception filter. */
export interface Perceived {
  at: VectorLike;
  /** Extra delay at the player, which falls evenly to none at `radius`. */
  bulletTime?: { extra: number; radius: number };
}

/** Says how far in the past to draw a passive thing, such as a ball, so that throws and catches line up. */
export interface PerceptionFilter {
  /** Takes a frame: the time since the last one, the local player, and all the others. */
  update(elapsed: number, local: Perceived, others: readonly (Perceived & { id: Id; delay: number })[]): void;
  /** How far in the past to draw something at this place. */
  offset(at: VectorLike): number;
  /** Starts to follow a thing that has been flying for `age`. */
  flight(age: number): Flight;
}

export interface Flight {
  /** Moves on by a frame, and gives the age at which to draw the thing. `path` gives its place at any age. */
  advance(elapsed: number, path: (age: number) => VectorLike): number;
}

/** One player's peer. A call that is refused throws a `NeighbourcastError`, and the node plays on. */
export interface Node {
  /** The id by which others know this node. */
  readonly id: Id;
  /** Its player, which is the same each time for one ticket subject, or else for one key. */
  readonly player: Id;

  /** Calls `listener` for each such event, until the function that this returns is called. */
  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void;

  /** Says where the player is. Call it every frame if you like: only a change of course is sent. */
  move(to: VectorLike, options?: MoveOptions): void;
  /** Puts the player at rest somewhere else. Others never see it slide there. */
  teleport(to: VectorLike): void;
  setSight(radius: number): void;
  setPresence(radius: number): void;
  /** All who see this node get its latest state, newcomers too. */
  setState(data: Data): void;

  /** The peers in sight, as they are to be drawn now, or up to a second `ahead`. */
  view(ahead?: number): Neighbour[];
  /** The world's clock, which all peers of a tracker share: seconds since 1970. */
  time(): number;

  /** Sends to a peer that is in view or was lately in touch. Gives the message's number. */
  send(to: Id, data: Data, options?: SendOptions): number;
  /** Sends to all who see this node. */
  cast(data: Data, options?: CastOptions): number;
  /** Sends reliably to a group's members or an area's subscribers, at any distance. */
  publish(to: { group: string } | Area, data: Data): number;
  subscribe(area: Area): void;
  unsubscribe(area: Area): void;
  joinGroup(name: string): void;
  leaveGroup(name: string): void;

  /** The objects in sight, and any others that this node owns. */
  objects(ahead?: number): SharedObject[];
  object(id: Id): SharedObject | undefined;
  /** Makes an object, and gives its id once the tracker has recorded it. */
  spawn(options: SpawnOptions): Promise<Id>;
  /** Changes an object that this node owns. Call it every frame if you like. */
  update(id: Id, changes: UpdateOptions): void;
  /** Removes an object that this node owns. */
  despawn(id: Id): void;
  /** Asks to own an object. Of those who ask at once, exactly one wins. A referee may `force` it. */
  claim(id: Id, options?: { force?: boolean }): Promise<Claimed>;
  /** Asks to remove an object, whoever owns it. Of all who ask, exactly one wins. */
  take(id: Id): Promise<Taken>;
  /** Hands an object that this node owns to another peer near it. */
  release(id: Id): Promise<void>;
  /** Sends to whoever owns an object, as an `object_message`. */
  sendToObject(id: Id, data: Data): number;

  /** Reads a record, whose name starts with `player/` or `world/`. */
  get(record: string, options?: RecordOptions): Promise<SavedRecord>;
  /** The same, and a `record` event follows each change. */
  watch(record: string, options?: RecordOptions): Promise<SavedRecord>;
  unwatch(record: string, options?: RecordOptions): void;
  /** Replaces a record's data. It is a transaction with one change. */
  put(record: string, data: Data, options?: RecordOptions & { ifVersion?: number }): Promise<Transacted>;
  /** Makes up to 16 changes, all or none. They are stored before the answer comes. */
  transact(changes: readonly Change[], options?: { tag?: string }): Promise<Transacted>;

  /** Goes to another world, with tied objects and parties. */
  enterWorld(world: string, options: { at: VectorLike; password?: string; listed?: boolean }): Promise<void>;
  /** The listed worlds, the fullest first. */
  worlds(): Promise<ListedWorld[]>;
  /** As a referee, removes a peer of this world. It may come back at once. */
  kick(peer: Id, options?: { reason?: string }): void;
  /** The same, and keeps its player out for so many `seconds`, or for good. */
  ban(peer: Id, options?: { reason?: string; seconds?: number }): void;

  /** Lets nothing more pass between this node and a peer. */
  block(peer: Id): void;
  unblock(peer: Id): void;
  /** Replaces the ticket, for the next time that the node must join. */
  setTicket(ticket: string): void;

  /** A new perception filter, in this node's space and axes. */
  perceptionFilter(): PerceptionFilter;
  stats(): Stats;
  /** The most that a message, a name and the like may hold, in bytes, and other limits. */
  limits(): Record<string, number>;
  /** Leaves cleanly, so that others see it at once. Reliable messages get a second to arrive. */
  leave(): Promise<void>;
}
