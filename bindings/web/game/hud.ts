/** The score, the log and the buttons' faces. */

import { element, make, write } from "./dom.js";
import { coatOf } from "./draw/figures.js";
import type { Game, Player } from "./game.js";
import { BULLET_TIME_RECHARGES } from "./rules.js";

const MAX_LINES = 32;
const log = element("log");

export function note(news: string): void {
  if (log.lastElementChild?.textContent === news) log.lastElementChild.remove();
  append(make("li", "news", news));
}

export function quote({ id, name }: Pick<Player, "id" | "name">, text: string): void {
  const [line, speaker] = [make("li", "chat"), make("bdi", "speaker", name)];
  speaker.style.setProperty("--coat", coatOf(id));
  line.append(speaker, ": ", make("bdi", "", text));
  append(line);
}

function append(line: HTMLElement): void {
  log.append(line);
  if (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}

export function showStatus(game: Game): void {
  write(element("apples"), String(game.pasture.picked));
  write(element("rally"), String(game.catch.rally));
  write(element("best"), String(game.catch.bestRally));
  write(element("company"), String(game.others.size));

  const isHolding = game.catch.ballOf(game.me.id) !== undefined;
  const isInPlay = !isHolding && game.catch.balls.size > 0;
  write(element("ball-action"), isHolding ? "Throw" : isInPlay ? "In play" : "Take ball");
  element("ball").classList.toggle("waiting", isInPlay);

  const wait = game.recharge();
  write(element("slow-action"), wait > 0 && !game.me.inBulletTime ? `${Math.ceil(wait)} s` : "Slow");
  element("slow").classList.toggle("active", game.me.inBulletTime);
  element("slow").style.setProperty("--spent", (wait / BULLET_TIME_RECHARGES).toFixed(2));
}
