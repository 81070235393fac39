package backnine;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsTest {
  @Test
  void anAddressIsAUrlOrAHostAndPort() {
    assertEquals(new Address("localhost", 1, false), Address.parse("localhost:1", false));
    assertEquals(new Address("localhost", 50051, false), Address.parse("localhost", false));
    assertEquals(
        new Address("127.0.0.1", 2, false), Address.parse(" http://127.0.0.1:2/\n", false));
    assertEquals(
        new Address("golf.example", 443, true), Address.parse("HTTPS://golf.example", false));
    assertEquals(new Address("[::1]", 3, true), Address.parse("https://[::1]:3", false));
    for (var bad :
        List.of(
            "ftp://golf.example",
            "http://",
            "golf.example:port",
            "golf.example:70000",
            "http://golf.example/api")) {
      assertThrows(IllegalArgumentException.class, () -> Address.parse(bad, false), bad);
    }
  }

  @Test
  void certificatesAreNeverIgnored() {
    assertTrue(Address.parse("golf.example:1", true).secure());
    assertThrows(
        IllegalArgumentException.class, () -> Address.parse("http://golf.example:1", true));
  }

  @Test
  void botsWithNoKeyShareOnePrivateFile(@TempDir Path folder) throws Exception {
    var file = folder.resolve("backnine/key");
    var bots =
        Stream.generate(() -> WithServer.meanwhile(() -> Secrets.savedKey(file))).limit(8).toList();
    var keys = bots.stream().map(CompletableFuture::join).distinct().toList();
    assertEquals(List.of(Files.readString(file).strip()), keys);
    assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
    Files.writeString(file, "\ufeffedited\r\n");
    assertEquals("edited", Secrets.savedKey(file));
  }
}
