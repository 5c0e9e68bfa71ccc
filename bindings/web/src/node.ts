import { Core, Filter, Flight } from "../generated/core.js";
import type { Driver } from "./driver.js";
import { NeighbourcastError } from "./error.js";
import { type Answer, Requests } from "./requests.js";
import type { Events, ListedWorld, Node, PerceptionFilter, RecordOptions, SavedRecord } from "./types.js";

type Listeners = Record<keyof Events, Set<(event: never) => void>>;
type Made = Events["transacted_earlier"];

/** The handle on a peer that has joined. */
export function nodeOf(driver: Driver): Node {
  const call = driver.call.bind(driver);
  const [listeners, requests] = [noListeners(), new Requests()];
  const lost = ({ refusal }: Answer) => refusal && { won: false as const, reason: refusal.reason };

  const emit = (name: string, event: unknown): void => {
    for (const listener of [...((listeners as Partial<Listeners>)[name as keyof Events] ?? [])]) {
      try {
        listener(event as never);
      } catch (error) {
        reportError(error);
      }
    }
  };
  const read = async (record: string, options?: RecordOptions): Promise<SavedRecord> =>
    (await requests.success("record_read", `${options?.player?.toLowerCase() ?? ""}:${record}`)) as SavedRecord;
  const transact: Node["transact"] = async (changes, options) => {
    const answer = await requests.answer("transacted", call((core) => core.transact(changes, options)));
    return lost(answer) ?? { won: true, spawned: (answer.value as Made).spawned };
  };

  // Not at once, so that the game can add its listeners before it is told who is there.
  setTimeout(() => {
    driver.listen((name, event) => {
      const wasAwaited = requests.settle(name, event);
      const answer = event as Answer;
      if (name === "record_read" && answer.value) emit("record", answer.value);
      else if (name === "transacted" && !wasAwaited) emit("transacted_earlier", answer.value);
      else if (name === "taken" && !wasAwaited) emit("taken_earlier", { id: answer.id, ...answer.payload });
      else emit(name, event);
    });
  });

  return {
    id: driver.core.id(),
    player: driver.core.player(),
    on(name, listener) {
      if (!Object.hasOwn(listeners, name) || typeof listener !== "function") {
        throw new NeighbourcastError("input", `give a function, and one of the events ${Object.keys(listeners).join(", ")}`);
      }
      listeners[name].add(listener);
      return () => void listeners[name].delete(listener);
    },

    move: (to, options) => call((core) => core.move(to, options)),
    teleport: (to) => call((core) => core.teleport(to)),
    setSight: (radius) => call((core) => core.setSight(radius)),
    setPresence: (radius) => call((core) => core.setPresence(radius)),
    setState: (data) => call((core) => core.setState(data)),
    view: (ahead = 0) => call((core) => core.view(ahead)),
    time: () => driver.core.time(),

    send: (to, data, options) => call((core) => core.send(to, data, options)),
    cast: (data, options) => call((core) => core.cast(data, options)),
    publish: (to, data) => call((core) => core.publish(to, data)),
    subscribe: (area) => call((core) => core.subscribe(area)),
    unsubscribe: (area) => call((core) => core.unsubscribe(area)),
    joinGroup: (name) => call((core) => core.joinGroup(name)),
    leaveGroup: (name) => call((core) => core.leaveGroup(name)),

    objects: (ahead = 0) => call((core) => core.objects(ahead)),
    object: (id) => call((core) => core.object(id)),
    update: (id, changes) => call((core) => core.update(id, changes)),
    despawn: (id) => call((core) => core.despawn(id)),
    sendToObject: (id, data) => call((core) => core.sendToObject(id, data)),
    async spawn(options) {
      const id = call((core) => core.spawn(options));
      await requests.success("spawned", id);
      return id;
    },
    async release(id) {
      call((core) => core.release(id));
      await requests.success("released", id.toLowerCase());
    },
    async claim(id, options) {
      call((core) => core.claim(id, options));
      return lost(await requests.answer("claimed", id.toLowerCase())) ?? { won: true };
    },
    async take(id) {
      call((core) => core.take(id));
      const answer = await requests.answer("taken", id.toLowerCase());
      return lost(answer) ?? { won: true, data: "", bytes: new Uint8Array(), ...answer.payload };
    },

    async get(record, options) {
      call((core) => core.get(record, options));
      return read(record, options);
    },
    async watch(record, options) {
      call((core) => core.watch(record, options));
      return read(record, options);
    },
    unwatch: (record, options) => call((core) => core.unwatch(record, options)),
    put: (record, data, options) => transact([{ ...options, record, data }]),
    transact,
    async enterWorld(world, options) {
      call((core) => core.enterWorld(world, options));
      await requests.success("world_entered");
    },
    async worlds() {
      call((core) => core.worlds());
      return (await requests.success("worlds")) as ListedWorld[];
    },
    kick: (peer, options) => call((core) => core.kick(peer, options)),
    ban: (peer, options) => call((core) => core.ban(peer, options)),

    block: (peer) => call((core) => core.block(peer)),
    unblock: (peer) => call((core) => core.unblock(peer)),
    setTicket: (ticket) => call((core) => core.setTicket(ticket)),
    perceptionFilter: () => perceptionFilter(new Filter(driver.core)),
    stats: () => driver.core.stats(),
    limits: () => Core.limits(),
    leave() {
      call((core) => core.leave());
      return driver.left;
    },
  };
}

function perceptionFilter(filter: Filter): PerceptionFilter {
  return {
    update: (elapsed, local, others) => filter.update(elapsed, local, others),
    offset: (at) => filter.offset(at),
    flight(age) {
      const flight = new Flight(age);
      return { advance: (elapsed, path) => flight.advance(elapsed, filter, path) };
    },
  };
}

function noListeners(): Listeners {
  return {
    entered: new Set(),
    moved: new Set(),
    state: new Set(),
    left: new Set(),
    message: new Set(),
    send_failed: new Set(),
    route: new Set(),
    tracker_lost: new Set(),
    tracker_back: new Set(),
    lagged: new Set(),
    overloaded: new Set(),
    object_entered: new Set(),
    object_changed: new Set(),
    object_left: new Set(),
    owner: new Set(),
    object_message: new Set(),
    unsaved: new Set(),
    record: new Set(),
    transacted_earlier: new Set(),
    taken_earlier: new Set(),
    sight_limited: new Set(),
    removed: new Set(),
  };
}
