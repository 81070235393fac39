package backnine;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** One stream, read with a limit on silence. Any thread may send on it or close it. */
final class Call<Q, R> implements AutoCloseable {
  private record Arrival<R>(R message, Status status, Metadata trailers) {}

  private final ClientCall<Q, R> call;
  private final Duration deadAfter;
  // Holds at most a message and the status, as the next message is asked for when one is taken.
  private final BlockingQueue<Arrival<R>> arrivals = new LinkedBlockingQueue<>();
  private volatile boolean closed;

  Call(Channel channel, MethodDescriptor<Q, R> method, Q first, Duration deadAfter) {
    this.deadAfter = deadAfter;
    // The listener only queues, so it needs no thread of its own.
    call = channel.newCall(method, CallOptions.DEFAULT.withExecutor(Runnable::run));
    call.start(
        new ClientCall.Listener<R>() {
          @Override
          public void onMessage(R message) {
            arrivals.add(new Arrival<>(message, null, null));
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            arrivals.add(new Arrival<>(null, status, trailers));
          }
        },
        new Metadata());
    call.request(1);
    call.sendMessage(first);
    if (method.getType().clientSendsOneMessage()) {
      call.halfClose();
    }
  }

  /** The next message, or null at the end. Only the wait is timed, so a reader may be slow. */
  R read() {
    return read(deadAfter);
  }

  R read(Duration limit) {
    Arrival<R> arrival;
    try {
      arrival = arrivals.poll(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException cause) {
      throw Connection.interrupted();
    }
    if (arrival == null) {
      throw Status.UNAVAILABLE
          .withDescription("the stream was silent for " + limit.toSeconds() + " s")
          .asRuntimeException();
    }
    if (arrival.message() != null) {
      call.request(1);
    } else if (!arrival.status().isOk()) {
      throw arrival.status().asRuntimeException(arrival.trailers());
    }
    return arrival.message();
  }

  /** The next message of a stream whose end would be a failure. */
  R readMore() {
    R message = read();
    if (message == null) {
      throw endedEarly();
    }
    return message;
  }

  static RuntimeException endedEarly() {
    return Status.UNAVAILABLE.withDescription("the server ended the stream").asRuntimeException();
  }

  /** Leaves a failure to the reader, which gets the stream's status. */
  synchronized void send(Q message) {
    if (!closed) {
      call.sendMessage(message);
    }
  }

  /** Says that nothing more will be sent. */
  synchronized void halfClose() {
    if (!closed) {
      closed = true;
      call.halfClose();
    }
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public synchronized void close() {
    closed = true;
    call.cancel("the client closed the stream", null);
  }
}
