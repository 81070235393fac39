package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import io.grpc.Status;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** A match as one of its players sees it. */
public final class Seat extends RemoteMatch {
  private final int number;
  private final Rules rules;
  private final ByteString commitment;

  private Seat(RemoteMatch match, int number, Rules rules, ByteString commitment) {
    super(match.client, match.id(), match.bearer);
    this.number = number;
    this.rules = rules;
    this.commitment = commitment;
  }

  /** The commitment is one that the caller read earlier, or else null. */
  static Seat take(RemoteMatch match, ByteString commitment) {
    GetViewResponse now = match.view();
    if (!now.getView().hasSeat()) {
      throw BacknineException.of(
          Status.PERMISSION_DENIED.withDescription(
              "the token is not a seat's; use one of the match's seat tokens"),
          ErrorReason.ERROR_REASON_NOT_ALLOWED);
    }
    int number = now.getView().getSeat();
    if (now.getMatch().getPlayers(number).getAwaited()) {
      match.checkIn(JoinMatchRequest.newBuilder());
    }
    return new Seat(
        match,
        number,
        now.getMatch().getRules(),
        commitment == null ? now.getMatch().getCommitment() : commitment);
  }

  /** The seat's place in the playing order, from 0. */
  public int number() {
    return number;
  }

  /** The secret that gets the seat back through {@link Backnine#seat}. */
  public String token() {
    return bearer;
  }

  /** The match's rules. */
  public Rules rules() {
    return rules;
  }

  /**
   * The SHA-256 of the server's seed, read before the seat sent its nonce wherever the server shows
   * it that early.
   */
  public ByteString commitment() {
    return commitment;
  }

  /** Each of the seat's decisions once, until the match ends. Answer each with {@link #move}. */
  public Feed<OpenDecision> decisions() {
    var events = new ArrayList<SeenEvent>();
    var lastId = new AtomicLong(Long.MIN_VALUE);
    return updates(0, false)
        .feed(
            update -> {
              events.addAll(update.getEventsList());
              int id = update.getDecision().getDecisionId();
              if (!update.hasDecision() || lastId.getAndSet(id) == id) {
                return List.of();
              }
              var asked =
                  BotDecision.newBuilder()
                      .setMatchId(id())
                      .setDecision(update.getDecision())
                      .addAllEvents(events)
                      .build();
              events.clear();
              return List.of(new OpenDecision(asked, rules));
            });
  }

  /**
   * Answers a decision, with its note. The move is durable once this returns.
   *
   * @throws BacknineException.IllegalMove if the rules refuse it; the decision is still open
   */
  public void move(OpenDecision decision, Move move) {
    var request =
        SubmitMoveRequest.newBuilder()
            .setMatchId(id())
            .setRequestId(Secrets.fresh())
            .setDecisionId(decision.id())
            .setMove(move)
            .setNote(decision.note())
            .setBrief(true)
            .build();
    call(service -> service.submitMove(request));
  }

  /**
   * Answers every decision with a strategy, and says how the match ended. A move that comes too
   * late is logged; an illegal one is thrown.
   */
  public MatchEnded play(Strategy strategy) {
    try (var decisions = decisions()) {
      for (OpenDecision decision : decisions) {
        Move move = decision.ask(strategy);
        try {
          move(decision, move);
        } catch (BacknineException failure) {
          if (!(failure instanceof BacknineException.StaleDecision)
              && failure.reason() != ErrorReason.ERROR_REASON_MATCH_OVER) {
            throw failure;
          }
          Connection.LOG.log(
              Level.WARNING, "too late to move in match " + id() + ": " + failure.getMessage());
        }
      }
    }
    return result();
  }

  /** Ranks the moves of the pending decision, in a practice match. */
  public List<RatedMove> hint() {
    return call(service -> service.getHint(GetHintRequest.newBuilder().setMatchId(id()).build()))
        .getMovesList();
  }

  /** Takes the seat out of the match. */
  public void resign() {
    call(service -> service.resignMatch(ResignMatchRequest.newBuilder().setMatchId(id()).build()));
  }
}
