// A real server on a scratch store, which a test can kill and start again on the same port.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const binary = process.env.BACKNINE_BIN || "backnine";

export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), "backnine-"));
  readonly store = join(this.folder, "test.db");
  url = "http://127.0.0.1:0";
  private child?: ChildProcess;
  private flags: string[] = [];

  /** From then on the server asks for keys. */
  createKey() {
    const command = ["keys", "create", "tester", "--store", this.store];
    return execFileSync(binary, command, { encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** Flags are kept for the next start. */
  async start(...more: string[]) {
    this.flags.push(...more);
    const flags = ["--listen", new URL(this.url).host, "--store", this.store, ...this.flags];
    const child = spawn(binary, ["serve", ...flags], { stdio: ["ignore", "pipe", "pipe"] });
    this.child = child;
    let stderr = "";
    child.stderr.on("data", (text) => {
      stderr += text;
    });
    await once(child, "spawn");
    for await (const line of createInterface(child.stdout)) {
      const url = /^listening on (\S+)/.exec(line)?.[1];
      if (!url) continue;
      this.url = url;
      return this;
    }
    throw new Error(`the server did not start: ${stderr}`);
  }

  async kill() {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
    this.child = undefined;
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }
}
