// Nonces and request ids. `crypto.randomUUID` is missing from pages served over plain HTTP.

export function newNonce(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(32));
}

export function newSecret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
