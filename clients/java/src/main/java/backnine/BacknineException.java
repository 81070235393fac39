package backnine;

import backnine.v1.CallFailure;
import backnine.v1.ErrorReason;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;

/** A failed call. Its class says what kind of failure it is, and {@link #reason} exactly which. */
public class BacknineException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final String PREFIX = "ERROR_REASON_";
  private static final Metadata.Key<String> REASON =
      Metadata.Key.of("backnine-reason", Metadata.ASCII_STRING_MARSHALLER);

  private final Status.Code code;
  private final ErrorReason reason;

  /** Whether the server gave a reason, even one that this client does not know. */
  boolean hasReason;

  private BacknineException(Status status, ErrorReason reason) {
    super(describe(status, reason), status.getCause());
    this.code = status.getCode();
    this.reason = reason;
  }

  /** The gRPC status code. */
  public Status.Code code() {
    return code;
  }

  /** Why the call failed; unspecified if the server gave no reason, or a newer one. */
  public ErrorReason reason() {
    return reason;
  }

  /** Reads the reason from the failure of a generated stub. */
  public static BacknineException from(Throwable failure) {
    if (failure instanceof BacknineException known) {
      return known;
    }
    Metadata trailers = Status.trailersFromThrowable(failure);
    String name = PREFIX + (trailers == null ? "" : trailers.get(REASON));
    var known = ErrorReason.getDescriptor().findValueByName(name);
    var reason = known == null ? ErrorReason.ERROR_REASON_UNSPECIFIED : ErrorReason.valueOf(known);
    var exception = of(Status.fromThrowable(failure), reason);
    exception.hasReason = trailers != null && trailers.containsKey(REASON);
    return exception;
  }

  /** What a call of its own would have thrown. */
  static StatusRuntimeException statusOf(CallFailure failure) {
    var trailers = new Metadata();
    if (failure.getReasonValue() != 0) {
      trailers.put(REASON, failure.getReason().name().replace(PREFIX, ""));
    }
    return Status.fromCodeValue(failure.getCode())
        .withDescription(failure.getMessage())
        .asRuntimeException(trailers);
  }

  static BacknineException of(Status status, ErrorReason reason) {
    return switch (reason) {
      case ERROR_REASON_ILLEGAL_MOVE, ERROR_REASON_INVALID_MOVE -> new IllegalMove(status, reason);
      case ERROR_REASON_STALE_DECISION -> new StaleDecision(status, reason);
      case ERROR_REASON_STREAM_REPLACED -> new StreamReplaced(status, reason);
      default ->
          switch (status.getCode()) {
            case INVALID_ARGUMENT -> new Invalid(status, reason);
            case FAILED_PRECONDITION -> new NotNow(status, reason);
            case NOT_FOUND -> new NotFound(status, reason);
            case UNAUTHENTICATED, PERMISSION_DENIED -> new Denied(status, reason);
            case RESOURCE_EXHAUSTED -> new LimitReached(status, reason);
            case UNAVAILABLE -> new Unavailable(status, reason);
            default -> new BacknineException(status, reason);
          };
    };
  }

  static BacknineException unavailable(String message, Throwable cause) {
    return of(
        Status.UNAVAILABLE.withDescription(message).withCause(cause),
        ErrorReason.ERROR_REASON_UNAVAILABLE);
  }

  private static String describe(Status status, ErrorReason reason) {
    String text = status.getDescription() == null ? "the call failed" : status.getDescription();
    if (reason != ErrorReason.ERROR_REASON_UNSPECIFIED) {
      return text + " (" + reason.name().substring(PREFIX.length()) + ")";
    }
    // grpc-java says only "io exception", and keeps what happened in the cause.
    Throwable cause = status.getCause();
    while (cause != null && cause.getCause() != null) {
      cause = cause.getCause();
    }
    return text + (cause == null ? "" : ": " + cause) + " (" + status.getCode() + ")";
  }

  /** The rules refuse the move. The decision is still open. */
  public static final class IllegalMove extends BacknineException {
    private static final long serialVersionUID = 1;

    private IllegalMove(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** The decision is no longer the seat's pending one. */
  public static final class StaleDecision extends BacknineException {
    private static final long serialVersionUID = 1;

    private StaleDecision(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** Another process took over the bot's name. */
  public static final class StreamReplaced extends BacknineException {
    private static final long serialVersionUID = 1;

    private StreamReplaced(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** The request, rules, hand or log can never be valid. */
  public static final class Invalid extends BacknineException {
    private static final long serialVersionUID = 1;

    private Invalid(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** The match does not allow this as it stands: it is over, say, or the seat is taken. */
  public static final class NotNow extends BacknineException {
    private static final long serialVersionUID = 1;

    private NotNow(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** There is no such game, match or bot. */
  public static final class NotFound extends BacknineException {
    private static final long serialVersionUID = 1;

    private NotFound(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** The key or token is wrong, or does not allow this. */
  public static final class Denied extends BacknineException {
    private static final long serialVersionUID = 1;

    private Denied(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /** One of the server's limits is reached. */
  public static final class LimitReached extends BacknineException {
    private static final long serialVersionUID = 1;

    private LimitReached(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }

  /**
   * The server was out of reach for longer than the retries last. The call may have taken effect.
   */
  public static final class Unavailable extends BacknineException {
    private static final long serialVersionUID = 1;

    private Unavailable(Status status, ErrorReason reason) {
      super(status, reason);
    }
  }
}
