package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.function.Supplier;

/** A match as one of its players sees it. */
public final class Seat extends RemoteMatch {
  private final int number;
  private final Rules rules;
  private final ByteString commitment;
  private final ByteString nonce;

  private Seat(RemoteMatch match, int number, GetViewResponse now, ByteString nonce) {
    super(match.client, match.matchId(), match.bearer);
    this.number = number;
    this.rules = now.getMatch().getRules();
    this.commitment = now.getMatch().getCommitment();
    this.nonce = nonce;
  }

  /** Takes the seat of the match's token, or else an open one. */
  static Seat take(RemoteMatch match, JoinMatchRequest options) {
    // The order is the proof: read the commitment, and only then send a nonce.
    GetViewResponse now = null;
    try {
      now = match.view();
    } catch (BacknineException.Denied hidden) {
      // An id alone may be enough to join a match, yet not to look at it.
      if (!match.bearer.equals(match.client.key)) {
        throw hidden;
      }
    }
    boolean reserved = now != null && now.getView().hasSeat();
    if (reserved) {
      int own = now.getView().getSeat();
      if (options.hasSeat() && options.getSeat() != own) {
        throw new IllegalArgumentException(
            "the token is for seat " + own + ", not " + options.getSeat());
      }
      if (!now.getMatch().getPlayers(own).getAwaited()) {
        return new Seat(match, own, now, ByteString.EMPTY);
      }
    }
    var request =
        JoinMatchRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .setNonce(Secrets.nonce())
            .mergeFrom(options)
            .setMatchId(match.matchId())
            .build();
    var joined = match.call(service -> service.joinMatch(request));
    var seated = reserved ? match : match.client.match(match.matchId(), joined.getSeatToken());
    return new Seat(
        seated, joined.getSeat(), now == null ? seated.view() : now, request.getNonce());
  }

  /** The seat's place in the playing order, from 0. */
  public int number() {
    return number;
  }

  /** The secret that gets the seat back through {@link Client#join}. */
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

  /** What joining added to the deals; empty if the match did not await the seat. */
  public ByteString nonce() {
    return nonce;
  }

  /**
   * Each of the seat's decisions, until the match ends. Answer each with {@link #move}. One comes
   * again only if its move was illegal, and the loop went on.
   */
  public Feed<OpenDecision> decisions() {
    Watch watch = updates(0, false);
    var decisions =
        new Supplier<List<OpenDecision>>() {
          private final BotDecision.Builder asked = BotDecision.newBuilder().setMatchId(matchId());
          private OpenDecision last;

          @Override
          public List<OpenDecision> get() {
            if (last != null && last.refused) {
              last.refused = false;
              return List.of(last);
            }
            WatchMatchResponse update = watch.next();
            if (update == null) {
              return null;
            }
            asked.addAllEvents(update.getEventsList());
            Decision pending = update.getDecision();
            if (!update.hasDecision()
                || last != null && last.decisionId() == pending.getDecisionId()) {
              return List.of();
            }
            last = new OpenDecision(asked.setDecision(pending).build(), rules);
            asked.clearEvents();
            return List.of(last);
          }
        };
    return new Feed<>(decisions, watch::close);
  }

  /**
   * Answers a decision, with its note. The move is durable once this returns.
   *
   * @throws BacknineException.IllegalMove if the rules refuse it; the decision is still open
   */
  public void move(OpenDecision decision, Move move) {
    var request =
        SubmitMoveRequest.newBuilder()
            .setMatchId(matchId())
            .setRequestId(Secrets.fresh())
            .setDecisionId(decision.decisionId())
            .setMove(move)
            .setNote(decision.note())
            .setBrief(true)
            .build();
    decision.refused = false;
    try {
      call(service -> service.submitMove(request));
    } catch (BacknineException.IllegalMove illegal) {
      decision.refused = true;
      throw illegal;
    }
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
              Level.WARNING,
              "too late to move in match " + matchId() + ": " + failure.getMessage());
        }
      }
    }
    return result();
  }

  /** Ranks the moves of the pending decision, in a practice match. */
  public GetHintResponse hint() {
    var request = GetHintRequest.newBuilder().setMatchId(matchId()).build();
    return call(service -> service.getHint(request));
  }

  /** Takes the seat out of the match. */
  public void resign() {
    var request = ResignMatchRequest.newBuilder().setMatchId(matchId()).build();
    call(service -> service.resignMatch(request));
  }
}
