package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A seat's pending choice: its view, its legal moves and their setting. */
public final class OpenDecision {
  private static final int MAX_NOTE_BYTES = 1024;

  private final BotDecision asked;
  private final Rules rules;
  private final long arrivedNanos = System.nanoTime();
  private String note = "";

  OpenDecision(BotDecision asked, Rules rules) {
    this.asked = asked;
    this.rules = rules;
  }

  /** The decision's number, which no other in its match has. */
  public int decisionId() {
    return asked.getDecision().getDecisionId();
  }

  /** The match. */
  public String matchId() {
    return asked.getMatchId();
  }

  /** The seat that decides. */
  public int seat() {
    return asked.getDecision().getSeat();
  }

  /** The match's rules. */
  public Rules rules() {
    return rules;
  }

  /** The table as the seat sees it. */
  public View view() {
    return asked.getDecision().getView();
  }

  /** The seat's own grid, row by row. A slot has no card if the seat does not know it. */
  public List<Slot> slots() {
    return view().getGrids(seat()).getSlotsList();
  }

  /** Every move that will be accepted; never empty. */
  public List<Move> legalMoves() {
    return asked.getDecision().getLegalMovesList();
  }

  /** Says whether a move is legal. */
  public boolean allows(Move move) {
    return legalMoves().contains(move);
  }

  /** What just happened, the table and the legal moves, in words. It needs {@code includeText}. */
  public String text() {
    return asked.getText();
  }

  /** The legal move that a reply names; see {@link Moves#parse}. */
  public Move parse(String reply) {
    return Moves.parse(reply, legalMoves());
  }

  /** What happened since the seat's previous decision. */
  public List<SeenEvent> events() {
    return asked.getEventsList();
  }

  /** The time from now until the server moves for the seat; empty in a match with no clock. */
  public Optional<Duration> timeLeft() {
    if (!asked.getDecision().hasTimeLeftMs()) {
      return Optional.empty();
    }
    var given = Duration.ofMillis(Integer.toUnsignedLong(asked.getDecision().getTimeLeftMs()));
    var left = given.minusNanos(System.nanoTime() - arrivedNanos);
    return Optional.of(left.isNegative() ? Duration.ZERO : left);
  }

  /** The seat's observation, for a bot that asks for {@link RemoteBot#observations}. */
  public ByteString observation() {
    return asked.getObservation();
  }

  /** The legal-move mask, for a bot that asks for {@link RemoteBot#observations}. */
  public ByteString actionMask() {
    return asked.getActionMask();
  }

  /** Sets a note that goes in the log with the move. It is cut to 1,024 bytes. */
  public void note(String note) {
    var kept = CharBuffer.wrap(note);
    // The encoder stops before the first character that does not fit.
    StandardCharsets.UTF_8
        .newEncoder()
        .onMalformedInput(CodingErrorAction.REPLACE)
        .encode(kept, ByteBuffer.allocate(MAX_NOTE_BYTES), true);
    this.note = note.substring(0, kept.position());
  }

  String note() {
    return note;
  }

  Move ask(Strategy strategy) {
    return Objects.requireNonNull(
        strategy.choose(this), "the strategy returned no move; return one of legalMoves()");
  }
}
