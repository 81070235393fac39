package backnine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** {@code backnine serve} on a free loopback port. It stops even if this program is killed. */
public final class PrivateServer implements AutoCloseable {
  private static final String READY = "listening on ";

  private final Process process;
  private final String address;

  private PrivateServer(Process process, String address) {
    this.process = process;
    this.address = address;
  }

  /**
   * Starts {@code $BACKNINE_BIN}, or else {@code backnine} on the PATH, and returns once it listens.
   *
   * @param args further flags for {@code serve}, such as "--test-clock"; without "--store" it
   *     keeps its matches in memory
   * @throws UncheckedIOException if it does not start
   */
  public static PrivateServer start(String... args) {
    return start(Path.of(Backnine.environment("BACKNINE_BIN", "backnine")), args);
  }

  /** Is {@link #start(String...)} with the server's program. */
  public static PrivateServer start(Path binary, String... args) {
    var command = new ArrayList<>(List.of(binary.toString(), "serve", "--listen", "127.0.0.1:0"));
    command.addAll(List.of(args));
    var builder = new ProcessBuilder(command);
    builder.environment().put("BACKNINE_STORE", "memory");
    builder.environment().put("BACKNINE_STOP_WITH_STDIN", "1");
    try {
      // A file, since a pipe that nobody reads would stall the server once it is full.
      Path said = Files.createTempFile("backnine-", ".log");
      try {
        Process process = builder.redirectError(said.toFile()).start();
        var ready = process.inputReader().lines().filter(it -> it.startsWith(READY)).findFirst();
        if (ready.isEmpty()) {
          throw new IOException(Files.readString(said).strip());
        }
        return new PrivateServer(process, ready.get().substring(READY.length()));
      } finally {
        said.toFile().delete();
      }
    } catch (IOException cause) {
      throw new UncheckedIOException(
          binary + " did not start (BACKNINE_BIN names the program): " + cause.getMessage(), cause);
    }
  }

  /** The address for {@link Backnine.Builder#server}. */
  public String address() {
    return address;
  }

  /** Stops the server, and waits until it has ended. It is killed after ten seconds. */
  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join();
    process.destroyForcibly().onExit().join();
  }
}
