package backnine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real server, which a test may kill and start again. */
final class Server implements AutoCloseable {
  static final String BINARY = Backnine.environment("BACKNINE_BIN", "backnine");

  final List<String> flags = new ArrayList<>();
  String url = "http://127.0.0.1:0";
  private volatile Process process;

  Server(Path folder, String... moreFlags) {
    flags.addAll(List.of("--store", folder.resolve("store.db").toString()));
    flags.addAll(List.of(moreFlags));
    start();
  }

  void start() {
    var command = new ArrayList<>(List.of(BINARY, "serve", "--listen", url.split("://")[1]));
    command.addAll(flags);
    try {
      process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
      String line = process.inputReader().readLine();
      if (line == null || !line.startsWith("listening on ")) {
        throw new IOException("the server printed " + line);
      }
      url = line.substring("listening on ".length());
    } catch (IOException cause) {
      throw new UncheckedIOException(
          "cannot start the server; set BACKNINE_BIN to its path", cause);
    }
  }

  /** Sends SIGKILL. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  Backnine.Builder client() {
    return Backnine.builder().server(url).key("");
  }

  @Override
  public void close() {
    kill();
  }
}
