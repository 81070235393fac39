package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/**
 * A connection to a server, from {@link Backnine#connect}. Threads may share it, and the matches
 * and seats that come from it. It connects at the first call.
 */
public final class Client implements AutoCloseable {
  final Connection connection;
  final String key;

  Client(Connection connection, String key) {
    this.connection = connection;
    this.key = key;
  }

  /** The server's games. */
  public Feed<Rules> listGames() {
    return Feed.paged(
        token -> {
          var request = ListGamesRequest.newBuilder().setPageToken(token).build();
          var page = connection.retry(() -> gameService().listGames(request));
          return new Feed.Page<>(page.getGamesList(), page.getNextPageToken());
        });
  }

  /** Checks a game's rules, and gives them whole, with a rules sheet. */
  public GetRulesResponse getRules(RulesSource game) {
    var request = GetRulesRequest.newBuilder().setRules(game).build();
    return connection.retry(() -> gameService().getRules(request));
  }

  /** Scores a hand such as "7 7 3 12 / 7 7 ? 0", where "?" is an unknown card, and says why. */
  public ScoreHandResponse scoreHand(RulesSource game, String hand) {
    var request = ScoreHandRequest.newBuilder().setRules(game).setHand(hand).build();
    return connection.retry(() -> gameService().scoreHand(request));
  }

  /** The bots that can be seated. */
  public Feed<Bot> listBots() {
    return Feed.paged(
        token -> {
          var request = ListBotsRequest.newBuilder().setPageToken(token).build();
          var page =
              connection.retry(() -> BotServiceGrpc.newBlockingStub(channel()).listBots(request));
          return new Feed.Page<>(page.getBotsList(), page.getNextPageToken());
        });
  }

  /** The listed matches and the key's own, newest first. */
  public Feed<Match> listMatches() {
    return listMatches(ListMatchesRequest.newBuilder());
  }

  /** Those of {@link #listMatches()} that pass a filter. */
  public Feed<Match> listMatches(ListMatchesRequest.Builder filter) {
    var request = filter.clone();
    return Feed.paged(
        token -> {
          request.setPageToken(token);
          var page = connection.retry(() -> matchService().listMatches(request.build()));
          return new Feed.Page<>(page.getMatchesList(), page.getNextPageToken());
        });
  }

  /**
   * The account's feed, in pages of changed matches and deleted ids, from a cursor or with "" from
   * the beginning. Save a page's cursor to go on from there. With {@code follow} it waits for more
   * until it is closed.
   */
  public Feed<ListChangesResponse> changes(String cursor, boolean follow) {
    var changes = new Changes(connection, matchService(), cursor, follow);
    return new Feed<>(changes::next, changes::close);
  }

  /** Starts a match. A request id is made up if the request has none. */
  public HostedMatch createMatch(CreateMatchRequest.Builder match) {
    var request =
        CreateMatchRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .mergeFrom(match.build())
            .build();
    return new HostedMatch(
        this, connection.retry(() -> matchService().createMatch(request)).getTickets());
  }

  /** Refers to a match that is listed, or that the key created. */
  public RemoteMatch match(String matchId) {
    return match(matchId, "");
  }

  /** Refers to a match by any of its tokens. */
  public RemoteMatch match(String matchId, String token) {
    return new RemoteMatch(this, matchId.strip(), token.isBlank() ? key : token.strip());
  }

  /**
   * With a seat's token, takes that seat or comes back to it. With any other token, or "", takes an
   * open seat. A seat that the match awaits adds a random nonce to the deals.
   */
  public Seat join(String matchId, String token) {
    return join(matchId, token, JoinMatchRequest.newBuilder());
  }

  /** Is {@link #join(String, String)} with the options' name, user id, seat or nonce. */
  public Seat join(String matchId, String token, JoinMatchRequest.Builder options) {
    return Seat.take(match(matchId, token), options.build());
  }

  /**
   * Takes an open seat among strangers who asked for the same template in the same pool. A request
   * id is made up if the request has none.
   */
  public Seat joinOrCreate(JoinOrCreateRequest.Builder options) {
    var request =
        JoinOrCreateRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .mergeFrom(options.build())
            .build();
    var seated = connection.retry(() -> matchService().joinOrCreate(request));
    return join(seated.getMatchId(), seated.getSeatToken());
  }

  /** Moves the clock of a server that has {@code --test-clock}. Due timeouts happen at once. */
  public void advanceClock(Duration by) {
    var request =
        AdvanceClockRequest.newBuilder().setRequestId(Secrets.fresh()).setMs(millis(by)).build();
    connection.retry(() -> matchService().advanceClock(request));
  }

  /** Plays built-in and connected bots against each other. It needs rules, bots and matches. */
  public ArenaReport runArena(RunArenaRequest.Builder arena) {
    return runArena(arena, update -> {});
  }

  /**
   * The same, with a listener for the results so far and any new logs. A lost stream is not
   * retried: the server drops the arena with it.
   */
  public ArenaReport runArena(RunArenaRequest.Builder arena, Consumer<RunArenaResponse> onUpdate) {
    var method = ArenaServiceGrpc.getRunArenaMethod();
    try (var call = new Call<>(channel(), method, arena.build(), connection.deadAfter)) {
      RunArenaResponse update;
      do {
        update = call.readMore();
        onUpdate.accept(update);
      } while (!update.getEnded());
      return update.getReport();
    } catch (StatusRuntimeException failure) {
      throw connection.isClosed()
          ? new CancellationException("the client was closed")
          : BacknineException.from(failure);
    }
  }

  /** Refers to the contents of a log file, plain or gzipped. */
  public Log log(byte[] file) {
    return new Log(this, key, LogSource.newBuilder().setFile(ByteString.copyFrom(file)).build());
  }

  /** Stores a finished match from its log file, under a new id. Anyone may export a listed one. */
  public HostedMatch importLog(byte[] file, boolean listed) {
    var request =
        ImportLogRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .setFile(ByteString.copyFrom(file))
            .setListed(listed)
            .build();
    var imported =
        connection.retry(() -> ReplayServiceGrpc.newBlockingStub(channel()).importLog(request));
    return new HostedMatch(this, imported.getTickets());
  }

  /** The channel for generated stubs. Its calls carry the key, and are not retried. */
  public Channel channel() {
    return connection.as(key);
  }

  /** Ends the client's calls and streams, with a {@code CancellationException}. */
  @Override
  public void close() {
    connection.close();
  }

  /** A duration as the protocol's unsigned milliseconds. */
  static int millis(Duration time) {
    long ms = time.toMillis();
    if (ms < 1 || ms > 0xFFFF_FFFFL) {
      throw new IllegalArgumentException("a clock changes by 1 ms to 49 days, not " + time);
    }
    return (int) ms;
  }

  private GameServiceGrpc.GameServiceBlockingStub gameService() {
    return GameServiceGrpc.newBlockingStub(channel());
  }

  private MatchServiceGrpc.MatchServiceBlockingStub matchService() {
    return MatchServiceGrpc.newBlockingStub(channel());
  }
}
