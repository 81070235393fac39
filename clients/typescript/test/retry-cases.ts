// The retry cases that all clients share.

import { readFileSync } from "node:fs";
import { Code } from "@connectrpc/connect";

export const retryCases: {
  failures: { code: string; reason: string; gives_up_with: string | null }[];
  pauses: { attempt_ms: number; ceiling_ms: number }[];
} = JSON.parse(readFileSync("../retry-cases.json", "utf8"));

/** Connect writes DATA_LOSS as DataLoss, and CANCELLED as Canceled. */
export function codeNamed(name: string): Code {
  const words = name.replace("CANCELLED", "CANCELED").split("_");
  const key = words.map((word) => word[0] + word.slice(1).toLowerCase()).join("");
  return Code[key as keyof typeof Code];
}
