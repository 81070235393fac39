// Turns whatever a call throws into a BacknineError, and says which are worth another try.

import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorReason } from "./gen/backnine/v1/error_pb.js";
import type { CallFailure } from "./gen/backnine/v1/match_service_pb.js";

/** Why a call failed: a name from error.proto. `UNSPECIFIED` if none that this client knows. */
export type Reason = keyof typeof ErrorReason;

/** A call that failed. The message is the server's own: what was wrong, and what would work. */
export class BacknineError extends Error {
  override readonly name = "BacknineError";
  readonly reason: Reason;
  /** The gRPC status code. */
  readonly code: number;

  constructor(reason: Reason, code: number, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
    this.code = code;
  }
}

/** Whether something thrown is a failed call with one of these reasons. */
export function hasReason(error: unknown, ...reasons: Reason[]): boolean {
  return error instanceof BacknineError && reasons.includes(error.reason);
}

export function toBacknineError(thrown: unknown, server: string): BacknineError {
  if (thrown instanceof BacknineError) return thrown;
  const error = ConnectError.from(thrown);
  const reason = error.metadata.get("backnine-reason");
  if (reason === null && isDropped(error)) {
    const message = `cannot reach ${server}: ${error.rawMessage || "the connection failed"}`;
    return new BacknineError("UNAVAILABLE", Code.Unavailable, message, { cause: thrown });
  }
  const fallback = error.code === Code.Unavailable ? "UNAVAILABLE" : "UNSPECIFIED";
  const known = reason !== null && isReason(reason) ? reason : fallback;
  const message = error.rawMessage || `${server} answered with the status ${Code[error.code]}`;
  return new BacknineError(known, error.code, message, { cause: thrown });
}

/** The error that a call of its own would have had. */
export function fromFailure({ code, reason, message }: CallFailure, server: string): BacknineError {
  const trailers = new Headers({ "grpc-status": String(code) });
  if (reason) trailers.set("backnine-reason", ErrorReason[reason] ?? `REASON_${reason}`);
  return toBacknineError(new ConnectError(message, code, trailers), server);
}

function isReason(word: string): word is Reason {
  return typeof ErrorReason[word as Reason] === "number";
}

// Connect reports a lost connection under many codes: Aborted for a reset, Canceled or Internal
// for a closed session, Unknown for a failed fetch, InvalidArgument for half a message. What they
// share is that no server sent a status, so the test names the failures that are something else.
function isDropped(error: ConnectError): boolean {
  if (error.code === Code.Unavailable) return true;
  // A proxy that loses its connection to the server does send a status.
  if (error.metadata.has("grpc-status")) {
    return [Code.Unknown, Code.Internal, Code.Canceled].includes(error.code);
  }
  if (error.code === Code.ResourceExhausted) return false;
  if (/^(HTTP 4|serialize |parse )/.test(error.rawMessage)) return false;
  return !isTlsFailure(error);
}

function isTlsFailure(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const code = "code" in error ? String(error.code) : "";
  return /CERT|^ERR_(SSL|TLS)_|^UNABLE_TO_/.test(code) || isTlsFailure(error.cause);
}
