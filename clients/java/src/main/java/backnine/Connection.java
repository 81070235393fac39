package backnine;

import backnine.v1.ErrorReason;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.ConnectivityState;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The channel to a server, with retries for its calls. */
final class Connection {
  static final System.Logger LOG = System.getLogger("backnine");

  private static final int MAX_MESSAGE_BYTES = 16 << 20;
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> MATCH =
      Metadata.Key.of("backnine-match", Metadata.ASCII_STRING_MARSHALLER);

  final Address address;
  final Duration retryFor;
  final Duration deadAfter;
  // How long a seat's stream may be silent at first, and the time until which seats open none.
  Duration firstUpdateWait = Duration.ofSeconds(1);
  volatile long callsUntilNanos = System.nanoTime();
  private final ManagedChannel channel;

  Connection(Address address, ChannelCredentials transport, Duration retryFor, Duration deadAfter) {
    this.address = address;
    this.retryFor = retryFor;
    this.deadAfter = deadAfter;
    this.channel =
        Grpc.newChannelBuilder(HostResolver.target(address), transport)
            // The default is 4 MiB.
            .maxInboundMessageSize(MAX_MESSAGE_BYTES)
            // Without pings, a call to a machine that vanished waits for TCP to give up.
            .keepAliveTime(30, TimeUnit.SECONDS)
            .keepAliveTimeout(15, TimeUnit.SECONDS)
            // One layer of retries is enough, and gRPC's keeps a copy of each message for its own.
            .disableRetry()
            .build();
  }

  /** The channel, with a key or token on every call unless it is empty. */
  Channel as(String bearer) {
    return as(bearer, "");
  }

  /** The same, with the header by which a load balancer keeps a match on one server. */
  Channel as(String bearer, String matchId) {
    if (!bearer.matches("[ -~]*")) {
      throw BacknineException.of(
          Status.UNAUTHENTICATED.withDescription("a key or token may hold only printable ASCII"),
          ErrorReason.ERROR_REASON_BAD_CREDENTIALS);
    }
    var headers = new Metadata();
    if (!bearer.isEmpty()) {
      headers.put(AUTHORIZATION, "Bearer " + bearer);
    }
    // What is no id is left for the server to refuse.
    if (matchId.matches("\\p{XDigit}{32}")) {
      headers.put(MATCH, matchId.toLowerCase(Locale.ROOT));
    }
    return ClientInterceptors.intercept(
        channel, MetadataUtils.newAttachHeadersInterceptor(headers));
  }

  /** Runs an attempt until it succeeds, fails for good or runs out of time. */
  <T> T retry(Supplier<T> attempt) {
    return retry(new Backoff(this), attempt);
  }

  <T> T retry(Backoff backoff, Supplier<T> attempt) {
    while (true) {
      try {
        awaitHandshake();
        return attempt.get();
      } catch (StatusRuntimeException failure) {
        backoff.pauseOrThrow(failure);
      }
    }
  }

  /**
   * gRPC holds calls for as long as a handshake takes, and pings only after it. A server that
   * accepts a connection and then says nothing would so hold them for ever.
   */
  private void awaitHandshake() {
    long deadline = System.nanoTime() + deadAfter.toNanos();
    ConnectivityState state;
    while ((state = channel.getState(true)) == ConnectivityState.IDLE
        || state == ConnectivityState.CONNECTING) {
      var changed = new CountDownLatch(1);
      channel.notifyWhenStateChanged(state, changed::countDown);
      try {
        if (!changed.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
          channel.enterIdle();
          throw Status.UNAVAILABLE
              .withDescription("the server did not finish connecting")
              .asRuntimeException();
        }
      } catch (InterruptedException cause) {
        throw interrupted();
      }
    }
  }

  /** gRPC's pause between connection attempts grows to two minutes, and cannot be set. */
  void reconnectNow() {
    channel.resetConnectBackoff();
  }

  boolean isClosed() {
    return channel.isShutdown();
  }

  void close() {
    channel.shutdownNow();
  }

  /** Puts back the thread's flag, and gives the exception to end the call with. */
  static CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("the thread was interrupted");
  }
}
