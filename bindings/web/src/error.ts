/** Why a call was refused, or a join failed. Its message is fit to show to a player. */
export class NeighbourcastError extends Error {
  override readonly name = "NeighbourcastError";

  /** @param code For the game, such as `input`, `unreachable`, `wrong_secret`, `banned` or `not_owner`. */
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
