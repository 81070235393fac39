package backnine;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * Items that come from the server as a loop asks for them. Each is given once, so a second loop
 * goes on where the first stopped. One thread reads a feed; any may close it, which ends the loop.
 * A feed that is read to its end closes itself.
 */
public final class Feed<T> implements Iterable<T>, AutoCloseable {
  /** A page of a list, and the token that asks for the next; empty on the last. */
  record Page<T>(List<T> items, String next) {}

  private final Supplier<List<T>> batches;
  private final Runnable release;
  private final Queue<T> ready = new ArrayDeque<>();
  private volatile boolean closed;

  /** The batches end with null. */
  Feed(Supplier<List<T>> batches, Runnable release) {
    this.batches = batches;
    this.release = release;
  }

  /** The items of a list whose first page has the empty token. */
  static <T> Feed<T> paged(Function<String, Page<T>> fetch) {
    var pages =
        new Supplier<List<T>>() {
          private Page<T> last;

          @Override
          public List<T> get() {
            if (last != null && last.next().isEmpty()) {
              return null;
            }
            last = fetch.apply(last == null ? "" : last.next());
            return last.items();
          }
        };
    return new Feed<>(pages, () -> {});
  }

  @Override
  public Iterator<T> iterator() {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        while (ready.isEmpty() && !closed) {
          List<T> batch = batches.get();
          if (batch == null) {
            close();
          } else {
            ready.addAll(batch);
          }
        }
        return !closed;
      }

      @Override
      public T next() {
        if (ready.isEmpty() && !hasNext()) {
          throw new NoSuchElementException();
        }
        return ready.remove();
      }
    };
  }

  /** The same items as a stream. Closing it closes the feed. */
  public Stream<T> stream() {
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED), false)
        .onClose(this::close);
  }

  @Override
  public void close() {
    closed = true;
    release.run();
  }
}
