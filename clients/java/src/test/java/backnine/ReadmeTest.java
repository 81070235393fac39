package backnine;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ReadmeTest {
  private static String words(String file) throws IOException {
    return Files.readString(Path.of(file)).replaceAll("\\s+", " ");
  }

  @Test
  void theReadmeQuotesTheExamples() throws IOException {
    String examples = words("examples/LowBot.java") + words("examples/PlayMatch.java");
    var blocks = Pattern.compile("```java(.*?)```").matcher(words("README.md")).results().toList();
    assertFalse(blocks.isEmpty());
    blocks.forEach(block -> assertTrue(examples.contains(block.group(1)), block.group(1)));
  }
}
