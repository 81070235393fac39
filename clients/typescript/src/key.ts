// The key that keeps a bot's name its own on a server without API keys.

import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { newSecret } from "./random.js";

/** Reads this user's key, making it on first use. */
export async function savedKey(): Promise<string> {
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "backnine");
  const path = join(folder, "key");
  const text = await readFile(path, "utf8").catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    await makeKey(folder, path);
    return readFile(path, "utf8");
  });
  if (!text.trim()) throw new Error(`${path} is empty; delete it, or set BACKNINE_KEY`);
  return text.trim();
}

// Linking a finished file into place lets bots that start together agree on one whole key.
async function makeKey(folder: string, path: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const draft = `${path}.${newSecret()}`;
  await writeFile(draft, `${newSecret()}\n`, { mode: 0o600 });
  try {
    await link(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft);
  }
}
