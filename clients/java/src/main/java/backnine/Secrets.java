package backnine;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.Base64;

/** What nobody may guess: request ids, nonces, and the key that keeps a bot's name its own. */
final class Secrets {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Secrets() {}

  /** 256 random bits, as tokens are derived from a request id and a UUID has only 122. */
  static String fresh() {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(nonce().toByteArray());
  }

  static ByteString nonce() {
    byte[] bytes = new byte[32];
    RANDOM.nextBytes(bytes);
    return ByteString.copyFrom(bytes);
  }

  static Path keyFile() {
    // Other clients go by $HOME, which Java's user.home ignores.
    String home = Backnine.environment("HOME", System.getProperty("user.home"));
    return Path.of(Backnine.environment("XDG_CONFIG_HOME", home + "/.config"), "backnine", "key");
  }

  /** Reads a key file, and first makes it if there is none. */
  static String savedKey(Path file) {
    try {
      if (!Files.exists(file)) {
        createKey(file);
      }
      String key = Files.readString(file).replace("\ufeff", "").strip();
      if (key.isEmpty()) {
        throw new IOException("the file is empty");
      }
      return key;
    } catch (IOException cause) {
      throw new UncheckedIOException(
          "cannot keep the bot's key in " + file + " (" + cause + "); set BACKNINE_KEY", cause);
    }
  }

  /** Links a finished file into place, so bots that start together agree on one key. */
  private static void createKey(Path file) throws IOException {
    // A temporary file is readable by its owner alone.
    Path draft = Files.createTempFile(Files.createDirectories(file.getParent()), "key-", "");
    try {
      Files.writeString(draft, fresh() + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.createLink(file, draft);
    } catch (FileAlreadyExistsException raced) {
      // The other bot's key serves both.
    } finally {
      Files.delete(draft);
    }
  }
}
