package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A seat's pending choice: its view, its legal moves and their setting. */
public final class OpenDecision {
  private final BotDecision asked;
  private final Rules rules;
  private final long arrivedNanos = System.nanoTime();
  private String note = "";

  OpenDecision(BotDecision asked, Rules rules) {
    this.asked = asked;
    this.rules = rules;
  }

  /** The decision's number, which no other in its match has. */
  public int id() {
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

  /** What happened since the seat's decision before. */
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

  /** Sets up to 1,024 bytes that go in the log with the move. */
  public void note(String note) {
    this.note = Objects.requireNonNull(note);
  }

  String note() {
    return note;
  }

  Move ask(Strategy strategy) {
    return Objects.requireNonNull(
        strategy.decide(this), "the strategy returned no move; return one of legalMoves()");
  }
}
