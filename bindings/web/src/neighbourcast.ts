export type * from "./types.js";
import type { JoinOptions, Node } from "./types.js";
export declare class NeighbourcastError extends Error { readonly code: string }
export declare function join(options?: JoinOptions): Promise<Node>;
