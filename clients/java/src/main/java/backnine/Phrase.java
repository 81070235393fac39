package backnine;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A reply or a move, as words. Every client reads them alike: see clients/move-text-cases.json.
 *
 * @param words all but the numbers
 */
record Phrase(List<String> words, Set<String> verbs, Set<String> slots) {
  private static final Pattern WORD_OR_NUMBER = Pattern.compile("[a-z]+|-?[0-9]+(?:\\.[0-9]+)?");
  private static final Set<String> VERBS =
      Set.of("discard", "draw", "flip", "knock", "pass", "swap", "take");

  /** If some number follows "slot", the others are taken for cards. */
  static Phrase read(String text) {
    var words = new ArrayList<String>();
    var numbers = new HashSet<String>();
    var marked = new HashSet<String>();
    String previous = "";
    for (var found = WORD_OR_NUMBER.matcher(text.toLowerCase(Locale.ROOT)); found.find(); ) {
      String word = found.group();
      if (Character.isLetter(word.charAt(0))) {
        words.add(word);
      } else {
        (previous.equals("slot") ? marked : numbers).add(word);
      }
      previous = word;
    }
    var verbs = new HashSet<>(VERBS);
    verbs.retainAll(words);
    return new Phrase(words, verbs, marked.isEmpty() ? numbers : marked);
  }

  /** The moves that this could stand for. */
  List<Phrase> names(List<Phrase> moves) {
    if (words.isEmpty()) {
      return having(moves, own -> !slots.isEmpty());
    }
    if (words.size() == 1 && words.get(0).length() == 1) {
      String start = words.get(0).replace("x", "di");
      return having(moves, own -> own.stream().anyMatch(verb -> verb.startsWith(start)));
    }
    var exact = having(moves, verbs::equals);
    return exact.isEmpty() && !verbs.isEmpty()
        ? having(moves, own -> own.containsAll(verbs))
        : exact;
  }

  private List<Phrase> having(List<Phrase> moves, Predicate<Set<String>> verbsFit) {
    return moves.stream()
        .filter(move -> move.slots.equals(slots) && verbsFit.test(move.verbs))
        .toList();
  }
}
