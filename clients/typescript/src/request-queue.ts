// What a bot has yet to send on one stream. Whatever is ready together leaves in one message.

import { setImmediate } from "node:timers/promises";
import type { MessageInitShape } from "@bufbuild/protobuf";
import type {
  AcceptanceSchema,
  AnswerSchema,
  DeclineSchema,
  HelloSchema,
  PlayRequestSchema,
} from "./gen/backnine/v1/bot_service_pb.js";

export class RequestQueue {
  #answers: MessageInitShape<typeof AnswerSchema>[] = [];
  #acceptances: MessageInitShape<typeof AcceptanceSchema>[] = [];
  #declines: MessageInitShape<typeof DeclineSchema>[] = [];
  #drain = false;
  #wake = (): void => {};

  answer(answer: MessageInitShape<typeof AnswerSchema>): void {
    this.#answers.push(answer);
    this.#wake();
  }

  accept(acceptance: MessageInitShape<typeof AcceptanceSchema>): void {
    this.#acceptances.push(acceptance);
    this.#wake();
  }

  decline(decline: MessageInitShape<typeof DeclineSchema>): void {
    this.#declines.push(decline);
    this.#wake();
  }

  drain(): void {
    this.#drain = true;
    this.#wake();
  }

  /** The stream's requests, from the hello until `closed` aborts. */
  async *requests(
    hello: MessageInitShape<typeof HelloSchema>,
    closed: AbortSignal | undefined,
  ): AsyncGenerator<MessageInitShape<typeof PlayRequestSchema>> {
    closed?.addEventListener("abort", () => this.#wake());
    yield { hello };
    while (!closed?.aborted) {
      const drain = this.#drain;
      this.#drain = false;
      if (drain || this.#answers.length + this.#acceptances.length + this.#declines.length > 0) {
        yield {
          answers: this.#answers.splice(0),
          acceptances: this.#acceptances.splice(0),
          declines: this.#declines.splice(0),
          drain,
        };
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        await setImmediate();
      }
    }
  }
}
