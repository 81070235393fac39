package backnine;

import static backnine.Moves.*;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.Move;
import com.google.gson.Gson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import org.junit.jupiter.api.Test;

class MoveTextTest {
  private record Case(List<String> legal, String reply, String move) {}

  @Test
  void repliesAreReadAsInEveryClient() throws IOException {
    var known = new HashMap<String, Move>();
    for (int i = 0; i < 6; i++) {
      List.of(flip(i), drawStock(), takeDiscard(i), swap(i), discardAndFlip(i), discard(), knock())
          .forEach(move -> known.put(text(move), move));
      List.of(passUp(), choose(i / 2, i % 2)).forEach(move -> known.put(text(move), move));
    }
    String cases = Files.readString(Path.of("../move-text-cases.json"));
    for (Case each : new Gson().fromJson(cases, Case[].class)) {
      var legal = each.legal.stream().map(known::get).toList();
      if (each.move != null) {
        assertEquals(each.move, text(parse(each.reply, legal)), each.reply);
      } else {
        var refusal = assertThrows(IllegalArgumentException.class, () -> parse(each.reply, legal));
        assertTrue(refusal.getMessage().endsWith(String.join(", ", each.legal)));
      }
    }
  }
}
