// The player's name. The browser remembers it, and forms read it from there.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { prefer, preference } from "./saved.js";

const MAX_BYTES = 64;

export function ownName(): string {
  return acceptable(preference("name")).trim();
}

export function NameField({ required }: { required: boolean }): JSX.Element {
  const [{ name }, setState] = useState(() => ({ name: ownName() }));
  const type = (text: string): void => {
    prefer("name", acceptable(text));
    setState({ name: acceptable(text) });
  };
  return (
    <label>
      Your name
      <input
        value={name}
        required={required}
        pattern={required ? ".*\\S.*" : undefined}
        onInput={(event) => type(event.currentTarget.value)}
      />
    </label>
  );
}

/** As much of a name as the server takes, which counts bytes. */
function acceptable(text: string): string {
  const plain = text.replace(/\p{Cc}/gu, " ");
  return plain.slice(0, new TextEncoder().encodeInto(plain, new Uint8Array(MAX_BYTES)).read);
}
