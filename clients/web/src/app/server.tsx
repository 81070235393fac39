// The page's client, which never stops retrying, and the API key that some servers ask for.

import { type Client, connect, hasReason } from "backnine";
import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "./Dialog.js";
import { noteRetry } from "./outage.js";
import { prefer, preference } from "./saved.js";

/** It sends the API key only if given it, so a key that was revoked spoils nothing else. */
export function client(key?: string): Client {
  return connect({
    server: new URL(".", location.href).href,
    key,
    retryForMs: Number.POSITIVE_INFINITY,
    onRetry: noteRetry,
  });
}

/** Does something that may need an API key, and asks for one until the server takes it. */
export async function withKey<T>(action: (client: Client) => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await action(client(preference("key")));
    } catch (error) {
      if (!hasReason(error, "BAD_CREDENTIALS")) throw error;
      const key = await askForKey(preference("key") !== "");
      prefer("key", key);
      if (!key) throw new Error("This server needs an API key for that. Ask whoever runs it.");
    }
  }
}

function askForKey(refused: boolean): Promise<string> {
  const holder = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    const finish = (key: string): void => {
      render(null, holder);
      holder.remove();
      resolve(key);
    };
    render(<KeyDialog refused={refused} finish={finish} />, holder);
  });
}

function KeyDialog(props: { refused: boolean; finish: (key: string) => void }): JSX.Element {
  const [key, setKey] = useState("");
  return (
    <Dialog title="This server needs an API key" onClose={() => props.finish("")}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          props.finish(key.trim());
        }}
      >
        <p>
          {props.refused && "That key was not accepted. "}
          Ask whoever runs the server for one. It is kept in this browser. Friends whom you invite
          need none.
        </p>
        <label>
          API key
          <input type="password" required onInput={(e) => setKey(e.currentTarget.value)} />
        </label>
        <button type="submit" class="primary">
          Use this key
        </button>
      </form>
    </Dialog>
  );
}
