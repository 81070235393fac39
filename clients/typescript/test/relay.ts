// A TCP relay in front of a server, which loses what a test tells it to.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export class Relay {
  url = "";
  connections = 0;
  /** Answers that hold this text are lost with their connection, once. */
  loseAnswerWith?: string;
  private readonly sockets = new Set<Socket>();
  private readonly listener = createServer((near) => this.carry(near));

  constructor(private readonly target: string) {}

  async start() {
    await once(this.listener.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
    return this;
  }

  cut() {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Open connections stay open, and carry nothing more. */
  freeze() {
    for (const socket of this.sockets) socket.pause();
  }

  stop() {
    this.cut();
    this.listener.close();
  }

  private carry(near: Socket) {
    this.connections++;
    const far = connect(Number(new URL(this.target).port), "127.0.0.1");
    near.on("data", (bytes) => far.write(bytes));
    far.on("data", (bytes) => {
      if (this.loseAnswerWith && bytes.includes(this.loseAnswerWith)) {
        this.loseAnswerWith = undefined;
        near.resetAndDestroy();
      } else {
        near.write(bytes);
      }
    });
    for (const socket of [near, far]) {
      this.sockets.add(socket.setNoDelay());
      socket.on("error", () => {});
      socket.on("close", () => {
        this.sockets.delete(socket);
        near.destroy();
        far.destroy();
      });
    }
  }
}
