package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * A connection to a server. Threads may share it, and the matches and seats that come from it. It
 * connects at the first call.
 */
public final class Backnine implements AutoCloseable {
  final Connection connection;
  final String key;

  private Backnine(Connection connection, String key) {
    this.connection = connection;
    this.key = key;
  }

  /** A client of {@code $BACKNINE_SERVER}, or else of 127.0.0.1:50051. */
  public static Backnine connect() {
    return builder().connect();
  }

  /** Settings for a client. */
  public static Builder builder() {
    return new Builder();
  }

  /** Names a game that the server has, such as "play-nine". */
  public static RulesSource game(String name) {
    return RulesSource.newBuilder().setGame(name).build();
  }

  /** The game that the text of a rules file describes. */
  public static RulesSource houseRules(String toml) {
    return RulesSource.newBuilder().setToml(toml).build();
  }

  /** The server's games. */
  public Feed<Rules> games() {
    return Feed.paged(
        token -> {
          var request = ListGamesRequest.newBuilder().setPageToken(token).build();
          var page = connection.retry(() -> gameService().listGames(request));
          return new Feed.Page<>(page.getGamesList(), page.getNextPageToken());
        });
  }

  /** Checks a game's rules, and gives them whole, with a rules sheet. */
  public GetRulesResponse rules(RulesSource game) {
    var request = GetRulesRequest.newBuilder().setRules(game).build();
    return connection.retry(() -> gameService().getRules(request));
  }

  /** Scores a hand such as "7 7 3 12 / 7 7 3 0", and says why. */
  public ScoreHandResponse score(RulesSource game, String hand) {
    var request = ScoreHandRequest.newBuilder().setRules(game).setHand(hand).build();
    return connection.retry(() -> gameService().scoreHand(request));
  }

  /** The bots that can be seated. */
  public Feed<Bot> bots() {
    return Feed.paged(
        token -> {
          var request = ListBotsRequest.newBuilder().setPageToken(token).build();
          var page =
              connection.retry(() -> BotServiceGrpc.newBlockingStub(channel()).listBots(request));
          return new Feed.Page<>(page.getBotsList(), page.getNextPageToken());
        });
  }

  /** The listed matches and the key's own, newest first. */
  public Feed<Match> matches() {
    return matches(ListMatchesRequest.newBuilder());
  }

  /** Those of {@link #matches()} that pass a filter. */
  public Feed<Match> matches(ListMatchesRequest.Builder filter) {
    var request = filter.clone();
    return Feed.paged(
        token -> {
          request.setPageToken(token);
          var page = connection.retry(() -> matchService().listMatches(request.build()));
          return new Feed.Page<>(page.getMatchesList(), page.getNextPageToken());
        });
  }

  /** A request for a match, to add options to and give to {@link #create}. */
  public static CreateMatchRequest.Builder newMatch(RulesSource game, Player... players) {
    return CreateMatchRequest.newBuilder().setRules(game).addAllPlayers(List.of(players));
  }

  /** Starts a match. A request id is made up if the request has none. */
  public HostedMatch create(CreateMatchRequest.Builder match) {
    var request =
        CreateMatchRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .mergeFrom(match.build())
            .build();
    return new HostedMatch(
        this, connection.retry(() -> matchService().createMatch(request)).getTickets());
  }

  /** Refers to a match that is listed, or that the key created. */
  public RemoteMatch match(String id) {
    return match(id, "");
  }

  /** Refers to a match by any of its tokens. */
  public RemoteMatch match(String id, String token) {
    return new RemoteMatch(this, id.strip(), token.isBlank() ? key : token.strip());
  }

  /**
   * Takes the seat that a token belongs to. If the match is waiting for it, the seat checks in with
   * a random nonce.
   */
  public Seat seat(String matchId, String token) {
    return Seat.take(match(matchId, token), null);
  }

  /** Refers to the contents of a log file, plain or gzipped. */
  public MatchLog log(byte[] file) {
    return new MatchLog(
        this, channel(), LogSource.newBuilder().setFile(ByteString.copyFrom(file)).build());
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

  private GameServiceGrpc.GameServiceBlockingStub gameService() {
    return GameServiceGrpc.newBlockingStub(channel());
  }

  private MatchServiceGrpc.MatchServiceBlockingStub matchService() {
    return MatchServiceGrpc.newBlockingStub(channel());
  }

  static String environment(String name, String otherwise) {
    String value = System.getenv(name);
    return value == null || value.isBlank() ? otherwise : value;
  }

  /** How to reach a server. */
  public static final class Builder {
    private String server = environment("BACKNINE_SERVER", "127.0.0.1:50051");
    private String key = environment("BACKNINE_KEY", "");
    private Path trusted;
    private Duration retryFor = Duration.ofMinutes(1);
    // The server sends a heartbeat every 15 seconds, so this is three missed.
    Duration deadAfter = Duration.ofSeconds(45);

    private Builder() {}

    /** Sets "http://host:port", "https://host:port" or "host:port". */
    public Builder server(String server) {
      this.server = server;
      return this;
    }

    /** Sets the API key. The default is {@code $BACKNINE_KEY}. */
    public Builder key(String key) {
      this.key = key;
      return this;
    }

    /** Trusts a PEM file's certificates in place of Java's. A bare "host:port" then means TLS. */
    public Builder trust(Path certificates) {
      this.trusted = certificates;
      return this;
    }

    /** Bounds the retries of one outage. The default is a minute, and zero means no retries. */
    public Builder retryFor(Duration limit) {
      this.retryFor = limit;
      return this;
    }

    /** Makes the client. */
    public Backnine connect() {
      var address = Address.parse(server, trusted != null);
      var transport = address.secure() ? tls() : InsecureChannelCredentials.create();
      return new Backnine(new Connection(address, transport, retryFor, deadAfter), key.strip());
    }

    private ChannelCredentials tls() {
      try {
        return trusted == null
            ? TlsChannelCredentials.create()
            : TlsChannelCredentials.newBuilder().trustManager(trusted.toFile()).build();
      } catch (IOException cause) {
        throw new UncheckedIOException("cannot read the certificates in " + trusted, cause);
      }
    }
  }
}
