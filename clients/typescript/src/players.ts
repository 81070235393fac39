// The three ways to fill a seat.

import { create } from "@bufbuild/protobuf";
import { type Player, PlayerKind, PlayerSchema } from "./gen/backnine/v1/match_pb.js";

/** Says who plays a seat of a new match or a fork. */
export const players = {
  /** Whoever is given this seat's token from the tickets. `userId` is your own id for them. */
  reserved: (name = "", userId = ""): Player =>
    create(PlayerSchema, { kind: PlayerKind.RESERVED, name, userId }),
  /** Whoever joins first. */
  open: (): Player => create(PlayerSchema, { kind: PlayerKind.OPEN }),
  /** A built-in or remote bot, such as "greedy". */
  bot: (name: string): Player => create(PlayerSchema, { kind: PlayerKind.BOT, name }),
};
