package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A match as one of its players sees it. */
public final class Seat extends RemoteMatch {
  private static final int RECENT_EVENTS = 64;
  private static final Set<ErrorReason> TOO_LATE =
      Set.of(
          ErrorReason.ERROR_REASON_STALE_DECISION,
          ErrorReason.ERROR_REASON_MATCH_OVER,
          ErrorReason.ERROR_REASON_NOT_ALLOWED);

  private final Rules rules;
  private final ByteString commitment;
  private final ByteString nonce;
  private volatile int number;
  // The id of the decision whose latest move was illegal, if there is one.
  private volatile Integer refused;
  // The id of the decision that a stand-in took over, if there is one.
  private volatile Integer takenOver;
  // That of the latest feed of decisions, if it has had one.
  private volatile SeatStream stream;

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
    // The view has no seat while a bot stands in, and an older server sets only the view's.
    boolean reserved = now != null && (now.hasSeat() || now.getView().hasSeat());
    if (reserved) {
      int own = now.hasSeat() ? now.getSeat() : now.getView().getSeat();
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

  /** The seat's place in the playing order, from 0. A start that drops seats changes it. */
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
    boolean withText = includeText;
    Watch watch = updates(0, false, this::watchByStream);
    var decisions =
        new Supplier<List<OpenDecision>>() {
          private final BotDecision.Builder asked = BotDecision.newBuilder().setMatchId(matchId());
          private OpenDecision last;

          @Override
          public List<OpenDecision> get() {
            if (last != null && Objects.equals(refused, last.decisionId())) {
              refused = null;
              return List.of(last);
            }
            if (last != null && Objects.equals(takenOver, last.decisionId())) {
              // It may still be pending when the seat is given back.
              takenOver = null;
              last = null;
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
            if (withText) {
              asked.setText(describe(pending, asked.getEventsList()));
            }
            last = new OpenDecision(asked.setDecision(pending).build(), rules);
            asked.clearEvents();
            return List.of(last);
          }
        };
    return new Feed<>(decisions, watch::close);
  }

  private Watch.Attempt watchByStream(WatchMatchRequest request) {
    if (!SeatStream.isWorthTrying(client.connection)) {
      return watchByCall(request);
    }
    var opened = new SeatStream(client.connection, channel(), request);
    stream = opened;
    return opened;
  }

  /** Puts together the pieces that the server wrote, as it does for a bot. */
  private static String describe(Decision pending, List<SeenEvent> events) {
    String story =
        events.stream()
            .skip(Math.max(events.size() - RECENT_EVENTS, 0))
            .map(event -> event.getText() + "\n")
            .collect(Collectors.joining());
    return "What just happened:\n%s\n%s\n\nYou have seat %s.\n%s\nLegal moves: %s"
        .formatted(
            story,
            pending.getView().getText(),
            pending.getSeat(),
            pending.getText(),
            String.join(", ", pending.getLegalTextsList()));
  }

  /**
   * Answers a decision, with its note. The move is durable once this returns.
   *
   * @throws BacknineException.IllegalMove if the rules refuse it; the decision is still open
   */
  public void move(OpenDecision decision, Move move) {
    submit(answerTo(decision).setMove(move).setBrief(true));
  }

  /** Is {@link #move}, and gives the events that came of it and the seat's next decision. */
  public SubmitMoveResponse submit(OpenDecision decision, Move move) {
    return submit(answerTo(decision).setMove(move));
  }

  /** Is {@link #submit(OpenDecision, Move)} with the move as text, such as "swap 3". */
  public SubmitMoveResponse submit(OpenDecision decision, String move) {
    return submit(answerTo(decision).setMoveText(move));
  }

  /**
   * Is {@link #submit(OpenDecision, Move)} for a decision from a view or an earlier move. The
   * request needs the decision's id, and the move or its text. A missing request id is made up.
   */
  public SubmitMoveResponse submit(SubmitMoveRequest.Builder move) {
    var request =
        SubmitMoveRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .setIncludeText(includeText)
            .mergeFrom(move.build())
            .setMatchId(matchId())
            .build();
    refused = null;
    try {
      return call(
          service -> {
            var made = stream == null ? null : stream.move(request);
            return made == null ? service.submitMove(request) : made;
          });
    } catch (BacknineException.IllegalMove illegal) {
      refused = request.getDecisionId();
      throw illegal;
    } catch (BacknineException.Denied denied) {
      takenOver = request.getDecisionId();
      throw denied;
    }
  }

  private static SubmitMoveRequest.Builder answerTo(OpenDecision decision) {
    return SubmitMoveRequest.newBuilder()
        .setDecisionId(decision.decisionId())
        .setNote(decision.note());
  }

  /**
   * Answers every decision with a strategy, and says how the match ended. A move that comes too
   * late, or after a bot has stood in, is logged; an illegal one is thrown.
   */
  public MatchEnded play(Strategy strategy) {
    try (var decisions = decisions()) {
      for (OpenDecision decision : decisions) {
        Move move = decision.ask(strategy);
        try {
          move(decision, move);
        } catch (BacknineException failure) {
          if (!TOO_LATE.contains(failure.reason())) {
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

  /** Takes the seat out of the match. Before the deal, this frees the seat. */
  public void resign() {
    var request = ResignMatchRequest.newBuilder().setMatchId(matchId()).build();
    call(service -> service.resignMatch(request));
  }

  /** Takes this player's seat in the match that follows. That is dealt once all have asked. */
  public Seat rematch() {
    var request =
        RematchRequest.newBuilder()
            .setMatchId(matchId())
            .setRequestId(Secrets.fresh())
            .setNonce(Secrets.nonce())
            .build();
    var seated = call(service -> service.rematch(request));
    Seat next = client.join(seated.getMatchId(), seated.getSeatToken());
    next.includeText(includeText);
    return next;
  }

  @Override
  void saw(View view) {
    if (view.hasSeat()) {
      number = view.getSeat();
    }
  }
}
