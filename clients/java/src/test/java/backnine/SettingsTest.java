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
