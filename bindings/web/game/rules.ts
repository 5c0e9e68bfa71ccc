/** The terminal game's numbers, under its names. Times are in seconds. A test holds the two together. */

export const WORLD = "catch";
/** The field reaches this far from the middle, either way. */
export const FIELD = { x: 40, y: 20 };
export const SIGHT = 20;
/** How near a player must be to catch or pick up anything. */
export const REACH = 1.3;
export const EARSHOT = 10;
export const MAX_CHAT = 120;
export const WALKING_SPEED = 14;

/** The radius within which bullet time slows a ball. */
export const BUBBLE = 7;
export const BULLET_TIME = 1.2;
export const BULLET_TIME_LASTS = 4;
export const BULLET_TIME_RECHARGES = 10;
/** How far the ball rolls past its mark. */
export const OVERSHOOT = 8;
/** Bounds how late a ball is drawn, whatever delay is measured. */
export const LONGEST_DELAY = 3;

export const APPLES_GROW = 30;
export const GRAZING_SPEED = 1;
export const FLEEING_SPEED = 7;
/** A sheep runs from a player who is this near. */
export const FRIGHT = 5;
/** How long a grazing sheep keeps to one way, or stands. */
export const WHIM = 3;
